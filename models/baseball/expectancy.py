"""What each base-out state, and each ball-strike count, is worth in runs."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import abm
from abm.models.baseball.plays import read_plays
from abm.models.baseball.states import BASES, OVER, STATES, count_bit, state_of
from abm.models.baseball.transitions import transition_chain

Plays = pd.DataFrame | str | os.PathLike[str]


def run_expectancy(plays: Plays) -> pd.DataFrame:
    """The mean runs from each state to the end of the half-inning: as seen in `n` plays, and in the fitted chain.

    A state that was never seen has `n` 0, and NaN for both.
    """
    table = _as_plays(plays)
    seen, empirical = _empirical(table)
    markov = np.where(seen > 0, transition_chain(table).expected_reward().to_numpy()[:OVER], np.nan)
    bases, outs = np.divmod(np.arange(OVER), 3)
    order = state_of(bases, outs)
    columns = {"n": seen[order], "empirical": empirical[order], "markov": markov[order]}
    return pd.DataFrame({"bases": np.array(BASES)[bases], "outs": outs, **columns})


def count_values(plays: Plays) -> pd.DataFrame:
    """For each `count`, the mean `value` of the `n` plate appearances that passed through it.

    A plate appearance's value is the runs on its last play, plus the change in run expectancy.
    """
    table = _as_plays(plays)
    counts = table["counts"].to_numpy()
    if not counts.any():
        raise abm.InputError("these plays have no pitches: PITCH_SEQ_TX and BAT_EVENT_FL, or balls and strikes")
    expected = np.append(_empirical(table)[1], np.zeros(len(STATES) - OVER))
    values = expected[table["after"]] - expected[table["before"]] + table["runs"].to_numpy()
    rows = []
    for balls, strikes in np.ndindex(4, 3):
        passed = values[counts & count_bit(balls, strikes) != 0]
        rows.append((f"{balls}-{strikes}", balls, strikes, len(passed), passed.mean() if len(passed) else np.nan))
    return pd.DataFrame(rows, columns=["count", "balls", "strikes", "n", "value"])


def _as_plays(plays: Any) -> pd.DataFrame:
    if isinstance(plays, str | os.PathLike):
        return read_plays(plays)
    if not isinstance(plays, pd.DataFrame) or not {"before", "after", "runs", "runs_to_end"} <= set(plays.columns):
        raise abm.InputError("plays must be a play-by-play file, or rows of what read_plays returns")
    return plays


def _empirical(plays: pd.DataFrame) -> tuple[NDArray[Any], NDArray[Any]]:
    seen = np.bincount(plays["before"], minlength=OVER)
    return seen, np.bincount(plays["before"], plays["runs_to_end"], OVER) / np.where(seen > 0, seen, np.nan)
