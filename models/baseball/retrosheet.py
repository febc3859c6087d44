"""Retrosheet's events, as Chadwick's `cwevent -n` writes them, as plays."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.models.baseball.halves import Halves, require, run_starts, whole_numbers
from abm.models.baseball.states import FIRST, OVER, SECOND, THIRD, count_bit, runners_on, state_of

NAME = "Retrosheet"
_RUNNERS = {"BASE1_RUN_ID": FIRST, "BASE2_RUN_ID": SECOND, "BASE3_RUN_ID": THIRD}
_DESTINATIONS = ("BAT_DEST_ID", "RUN1_DEST_ID", "RUN2_DEST_ID", "RUN3_DEST_ID")
_NUMBERED = ("INN_CT", "BAT_HOME_ID", "OUTS_CT", "EVENT_OUTS_CT", *_DESTINATIONS)
REQUIRED = ("GAME_ID", *_RUNNERS, *_NUMBERED)
OPTIONAL = ("EVENT_ID", "BAT_EVENT_FL", "PITCH_SEQ_TX")
NUMBERS = (*_NUMBERED, "EVENT_ID")
TEXT = ("GAME_ID", "BAT_EVENT_FL", "PITCH_SEQ_TX")

_BASE_AT = np.array([0, FIRST, SECOND, THIRD, 0, 0, 0, 0])  # from 4 up, a destination is a run
_BALLS, _STRIKES, _FOULS, _UNKNOWN = b"BIPV", b"ACKLMOQST", b"FR", b"U?"
_LONGEST_SEQUENCE = 200


def plays_of(table: pd.DataFrame, left_out: dict[str, int]) -> pd.DataFrame:
    require(table, "GAME_ID", table["GAME_ID"] != "", "text", "a number")
    game, games = pd.factorize(table["GAME_ID"], sort=True)
    inning, home = whole_numbers(table, "INN_CT", 99, 1), whole_numbers(table, "BAT_HOME_ID", 1)
    event = whole_numbers(table, "EVENT_ID", 9999) if "EVENT_ID" in table else np.arange(len(table))
    place = ((game * 100 + inning) * 2 + home) * (event.max() + 1) + event
    order = np.argsort(place, kind="stable")
    order = order[run_starts(place[order])]
    left_out["repeated rows"] = len(table) - len(order)
    game, inning, home = game[order], inning[order], home[order]

    outs = whole_numbers(table, "OUTS_CT", 2)[order]
    outs_after = outs + whole_numbers(table, "EVENT_OUTS_CT", 3)[order]
    bases = np.sum([base * table[name].notna().to_numpy() for name, base in _RUNNERS.items()], axis=0)[order]
    reached = np.array([whole_numbers(table, name, 7)[order] for name in _DESTINATIONS])
    bases_after, runs = np.bitwise_or.reduce(_BASE_AT[reached]), (reached >= 4).sum(axis=0)
    before = state_of(bases, outs)
    after = np.where(outs_after >= 3, OVER + runners_on(bases_after), state_of(bases_after, outs_after))

    halves = Halves(game, inning, home)
    broken = (outs[halves.first] != 0) | halves.any(~halves.is_last & (after != np.roll(before, -1)))
    faults = {"half-innings without three outs": outs_after[halves.last] != 3, "half-innings with gaps": broken}
    complete = halves.sift(faults, left_out)
    changes = (before != after) | (runs > 0)
    left_out["events that change nothing"] = int(np.count_nonzero(complete & ~changes))
    scored = np.cumsum(runs)
    columns = {
        "game": pd.Categorical.from_codes(game, games),
        "inning": inning,
        "home": home == 1,
        "before": before,
        "after": after,
        "runs": runs,
        "runs_to_end": scored[halves.last][halves.of_row] - scored + runs,
        "counts": _counts_passed(table)[order],
    }
    return pd.DataFrame({name: values[complete & changes] for name, values in columns.items()}, copy=False)


def _counts_passed(table: pd.DataFrame) -> NDArray[Any]:
    """For each event that ends a plate appearance whose pitches are known, a bit for each count on the way."""
    if "PITCH_SEQ_TX" not in table or "BAT_EVENT_FL" not in table:
        return np.zeros(len(table), np.int64)
    codes, flags = pd.factorize(table["BAT_EVENT_FL"])
    ends, goes_on = (flags.str.upper().isin(words)[codes] for words in (["T", "TRUE", "1"], ["F", "FALSE", "0"]))
    require(table, "BAT_EVENT_FL", ends | goes_on, "T", "F")
    codes, sequences = pd.factorize(table["PITCH_SEQ_TX"])
    letters = np.array(sequences.str.slice(0, _LONGEST_SEQUENCE).to_numpy(object), str)
    pitches = letters.view(np.uint32).reshape(len(letters), -1).clip(max=255).astype(np.uint8)

    # A small machine, whose states are the 12 counts and one for the end, reads all the sequences at once.
    balls, strikes = np.divmod(np.arange(12), 3)
    following = np.repeat(np.arange(13)[:, None], 256, axis=1)
    following[:12, list(_BALLS)] = np.where(balls < 3, 3 * balls + strikes + 3, 12)[:, None]
    following[:12, list(_STRIKES)] = np.where(strikes < 2, 3 * balls + strikes + 1, 12)[:, None]
    following[:12, list(_FOULS)] = (3 * balls + np.minimum(strikes + 1, 2))[:, None]
    bits = np.append(count_bit(balls, strikes), 0)
    count = np.zeros(len(letters), np.int64)
    passed = bits[count]
    for pitch in pitches.T:
        count = following[count, pitch]
        passed |= bits[count]
    passed[(pitches[:, 0] == 0) | np.isin(pitches, list(_UNKNOWN)).any(axis=1)] = 0
    return np.where(ends, passed[codes], 0)
