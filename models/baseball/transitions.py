"""Tables of how often each play was seen, and the Markov chain that they give."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import abm
from abm.models.baseball import plays as play_files
from abm.models.baseball.halves import require, whole_numbers
from abm.models.baseball.states import OVER, STATES

SEASON_2019 = Path(__file__).with_name("transitions_2019.csv")
_COLUMNS = ["from", "to", "runs", "count"]
_MOST_RUNS = 99


def transition_counts(plays: Any = None) -> pd.DataFrame:
    """How often each (`from`, `to`, `runs`) was seen, as `count`; by default in the 2019 season.

    `plays` is a play-by-play file, the result of `read_plays`, or a table or file like the one returned.
    """
    table = SEASON_2019 if plays is None else plays
    if isinstance(table, str | os.PathLike):
        columns, numbers = [*play_files.COLUMNS, *_COLUMNS], [*play_files.NUMBERS, "runs", "count"]
        table = abm.read_table(table, optional=columns, numbers=numbers, text=play_files.TEXT)
        table = table if set(_COLUMNS) <= set(table.columns) else play_files.plays_in(table)
    if isinstance(table, pd.DataFrame) and set(_COLUMNS) <= set(table.columns):
        return _checked(table)
    if not isinstance(table, pd.DataFrame) or not {"before", "after", "runs"} <= set(table.columns):
        raise abm.ParameterError("plays must be a file, the result of read_plays, or a table of from, to, runs, count")
    seen = table.groupby(["before", "after", "runs"]).size().reset_index()
    counts = seen.set_axis(_COLUMNS, axis=1)
    return counts.assign(**{name: np.array(STATES)[counts[name]] for name in ("from", "to")})


def _checked(given: pd.DataFrame) -> pd.DataFrame:
    table: pd.DataFrame = given[_COLUMNS].rename_axis(str(given.index.name or "row"))
    table.attrs = {"path": given.attrs.get("path", "the table of transitions")}
    for name, states in ("from", STATES[:OVER]), ("to", STATES):
        require(table, name, table[name].isin(states), f"a state like {states[0]!r}", repr(states[-1]))
    require(table, "count", np.isfinite(table["count"]) & (table["count"] >= 0), "0", "more")
    return table.assign(runs=whole_numbers(table, "runs", _MOST_RUNS)).reset_index(drop=True)


def transition_chain(plays: Any = None) -> abm.AbsorbingChain:
    """The chain over `STATES` whose rewards are runs. A state that was never seen absorbs."""
    if plays is None:
        return _chain_2019()
    counts = transition_counts(plays)
    if not counts["count"].any():
        raise abm.InputError("there are no plays to count")
    origins, targets, runs, times = (counts[name] for name in _COLUMNS)
    chain = abm.AbsorbingChain.from_counts(origins, targets, times, rewards=runs, states=STATES)
    for state in targets[times > 0].unique():
        if (position := STATES.index(state)) < OVER and chain.absorbs(position):
            raise abm.InputError(f"plays lead to {state!r}, but none leads on from there")
    return chain


@functools.cache
def _chain_2019() -> abm.AbsorbingChain:
    return transition_chain(SEASON_2019)
