"""How often calibration's intervals hold the truth, when the truth is drawn from the prior.

python benchmarks/calibration_coverage.py [TRIALS [BUDGET]]
"""

import sys
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import abm


class Case(NamedTuple):
    model: str
    parameter: str
    prior: Any
    fixed: dict[str, Any]
    reporters: list[str]
    times: list[int]


CASES = [
    Case(
        "zombie",
        "bite",
        stats.uniform(0, 1),
        {"size": 20, "initial_zombies": 20, "refuge": 2},
        ["zombies"],
        [2, 5, 10],
    ),
    Case(
        "voter",
        "conversion",
        stats.uniform(0, 1),
        {"size": 20, "prophets": 40, "spread": 0.5},
        ["prophet"],
        [1, 2, 4],
    ),
    Case(
        "queue",
        "service_rate",
        stats.uniform(0.8, 2.2),
        {"customers": None, "keep_records": False},
        ["mean_wait", "utilization"],
        [200],
    ),
]


def trial(case: Case, number: int, budget: int) -> dict[str, float]:
    """Simulates data from a value drawn from the prior, fits them, and says how the fit did."""
    cls, rng = abm.load_model(case.model), np.random.default_rng(number)
    truth = case.prior.rvs(random_state=rng)
    model = cls(**case.fixed, **{case.parameter: truth}, rng=rng, collect_every=None)
    observed = pd.DataFrame(index=case.times, columns=case.reporters, dtype=float)
    for time in case.times:
        model.run_until(time)
        observed.loc[time] = [getattr(model, reporter)() for reporter in case.reporters]
    prior = {case.parameter: case.prior}
    fit = abm.calibrate(cls, prior, observed, case.fixed, budget=budget, rng=rng, workers=1, progress=False)
    lowest, low, high, highest = fit.quantile([0.05, 0.25, 0.75, 0.95])[case.parameter]
    return {
        "90% held": lowest <= truth <= highest,
        "50% held": low <= truth <= high,
        "squared error / variance": ((fit.mean - truth) / fit.sd).item() ** 2,
        "width / prior's": (highest - lowest) / np.ptp(case.prior.interval(0.9)),
        "called out of reach": not fit.reaches_data,
    }


def trials(case: Case, count: int, budget: int) -> pd.DataFrame:
    return pd.DataFrame([trial(case, number, budget) for number in range(count)], dtype=float)


def main(count: int = 100, budget: int = 1000) -> None:
    for case in CASES:
        table = trials(case, count, budget)
        print(f"{case.model} {case.parameter}: {count} trials of {budget} runs")
        print(table.agg(["mean", "sem"]).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
