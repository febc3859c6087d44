"""How often each kind of 95% bootstrap interval holds the truth. Prints the table of docs/resampling.md.

python benchmarks/bootstrap_coverage.py [SAMPLES]
"""

import math
import sys

import numpy as np
from scipy import stats

import abm

METHODS = "normal", "basic", "percentile", "bca", "studentised"
POPULATIONS = {"normal": stats.norm(), "log-normal": stats.lognorm(1)}
RESAMPLES = 1999


def coverage(population: str, statistic: str, n: int, method: str, samples: int) -> float:
    source, rng = POPULATIONS[population], np.random.default_rng(1)
    truth = getattr(source, statistic)()
    fits = (
        abm.stats.bootstrap(sample, statistic, method=method, resamples=RESAMPLES, rng=rng)
        for sample in source.rvs((samples, n), random_state=rng)
    )
    return float(np.mean([fit.low <= truth <= fit.high for fit in fits]))


def main(samples: int = 2000) -> None:
    print(f"{samples:,} samples each; Monte Carlo error at 95%: {100 * math.sqrt(0.95 * 0.05 / samples):.1f} points\n")
    print(f"| statistic | data | n | {' | '.join(METHODS)} |\n{'|---' * (3 + len(METHODS))}|")
    for statistic in "mean", "median":
        # A studentised median needs a bootstrap within each resample, which is too slow to repeat so often.
        methods = METHODS if statistic == "mean" else METHODS[:-1]
        for population in POPULATIONS:
            for n in 10, 30, 100:
                shares = [f"{100 * coverage(population, statistic, n, method, samples):.1f}" for method in methods]
                cells = [statistic, population, str(n), *shares, *[""] * (len(METHODS) - len(methods))]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
