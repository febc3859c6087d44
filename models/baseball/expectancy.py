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
_NEEDED = {"game", "before", "after", "runs", "runs_to_end"}


def run_expectancy(plays: Plays, *, resamples: int = 999, level: float = 0.95, rng: Any = 0) -> pd.DataFrame:
    """The mean runs from each state to the end of the half-inning: as seen in `n` plays, and in the fitted chain.

    `se`, `low` and `high` are the standard error and BCa interval of `empirical`, from resampling whole games,
    because the plays of a game are not independent. They are NaN for a state seen in fewer than two `games`.
    A state that was never seen has `n` 0, and NaN for both means.
    """
    table = _as_plays(plays)
    seen, empirical = _empirical(table)
    markov = np.where(seen > 0, transition_chain(table).expected_reward().to_numpy()[:OVER], np.nan)
    bases, outs = np.divmod(np.arange(OVER), 3)
    columns = {"n": seen, "empirical": empirical, "markov": markov, **_intervals(table, resamples, level, rng)}
    ordered = {name: column[state_of(bases, outs)] for name, column in columns.items()}
    return pd.DataFrame({"bases": np.array(BASES)[bases], "outs": outs, **ordered})


def _intervals(plays: pd.DataFrame, resamples: int, level: float, rng: Any) -> dict[str, NDArray[Any]]:
    game, names = pd.factorize(plays["game"], sort=True)
    cells, count = game * OVER + plays["before"].to_numpy(), len(names)
    seen, runs = (np.bincount(cells, each, count * OVER).reshape(count, OVER) for each in (None, plays["runs_to_end"]))
    games = np.count_nonzero(seen, axis=0)
    enough = games > 1
    totals = np.hstack([runs[:, enough], seen[:, enough]]).astype(np.float32)  # quicker, and exact to 16 million plays

    def means(drawn: NDArray[Any], axis: int = -1) -> Any:
        """For each row of games: how often each was drawn, times what each holds."""
        times = np.array([np.bincount(row, minlength=count) for row in np.atleast_2d(drawn)], np.float32)
        return np.divide(*np.split((times @ totals).T, 2), dtype=float).reshape(-1, *drawn.shape[:-1])

    found = {name: np.full(OVER, np.nan) for name in ("se", "low", "high")}
    if enough.any():
        fit = abm.stats.bootstrap(np.arange(count), means, resamples=resamples, level=level, rng=rng)
        for name, column in found.items():
            column[enough] = getattr(fit, name)
    return {**found, "games": games}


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
    if not isinstance(plays, pd.DataFrame) or not set(plays.columns) >= _NEEDED:
        raise abm.InputError("plays must be a play-by-play file, or rows of what read_plays returns")
    return plays


def _empirical(plays: pd.DataFrame) -> tuple[NDArray[Any], NDArray[Any]]:
    seen = np.bincount(plays["before"], minlength=OVER)
    return seen, np.bincount(plays["before"], plays["runs_to_end"], OVER) / np.where(seen > 0, seen, np.nan)
