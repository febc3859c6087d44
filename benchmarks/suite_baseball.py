"""Half-innings beside plain Mesa, and reading a season beside pandas.

The season is retrosheet_2019.csv.gz, in the folder that ABM_TEST_DATA names.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from mesa_baseball import MesaBaseballModel, moves_by_state
from timing import Result, medians, shown, speedup

from abm.models.baseball import STATES, BaseballModel, read_plays, retrosheet, run_expectancy, transition_counts

ABOUT_AS_LONG = 1.25


def innings(count: int, required: float | None) -> Result:
    moves = moves_by_state(transition_counts(), STATES)
    peer, ours = medians(
        (lambda seed: MesaBaseballModel(count, moves, seed).run_model(), 1),
        (lambda seed: BaseballModel(innings=count, rng=seed, engine="compiled", collect_every=None).run(), 10),
    )
    return speedup(f"baseball, {count:,} innings", ours, "Mesa", peer, required)


def results() -> Iterator[Result]:
    yield innings(10_000, 100)
    yield innings(100_000, 100)

    season = Path(os.environ.get("ABM_TEST_DATA", "."), "retrosheet_2019.csv.gz")
    if not season.is_file():
        yield Result("a season read and solved", "", "", "needs ABM_TEST_DATA", "", True)
        return
    pa.set_cpu_count(1)  # as pandas has
    needed = [*retrosheet.REQUIRED, *retrosheet.OPTIONAL]
    peer, ours = medians(
        (lambda _: pd.read_csv(season, usecols=needed), 1), (lambda _: run_expectancy(read_plays(season)), 1)
    )
    figure, limit = f"{ours / peer:.2f} of its time", f"{ABOUT_AS_LONG}"
    yield Result(
        "a season read and solved", shown(ours), f"pandas {shown(peer)}", figure, limit, ours <= ABOUT_AS_LONG * peer
    )
