"""A Statcast export, a row for each pitch, as plays: one for each plate appearance, from its last pitch."""

from __future__ import annotations

import numpy as np
import pandas as pd

from abm.models.baseball.halves import Halves, require, run_starts, whole_numbers
from abm.models.baseball.states import FIRST, OVER, SECOND, THIRD, count_bit, runners_on, state_of

NAME = "Statcast"
_RUNNERS = {"on_1b": FIRST, "on_2b": SECOND, "on_3b": THIRD}
_NUMBERED = ("game_pk", "inning", "at_bat_number", "pitch_number", "outs_when_up", "bat_score", "fld_score")
REQUIRED = (*_NUMBERED, "inning_topbot", *_RUNNERS)
OPTIONAL = ("balls", "strikes", "events")
NUMBERS = (*_NUMBERED, *_RUNNERS, "balls", "strikes")
TEXT = ("inning_topbot",)

_LAST_INNING = 8  # later ones can end on a run
_LONGEST_STEP = 2  # between plate appearances: an intentional walk has no pitch, and so may have no row
_RUNNERS_EVENT = r"caught_stealing|pickoff|other_out|stolen_base|wild_pitch|passed_ball|truncated_pa"


def plays_of(table: pd.DataFrame, left_out: dict[str, int]) -> pd.DataFrame:
    side = table["inning_topbot"].str.lower()
    require(table, "inning_topbot", side.isin(["top", "bot", "bottom"]), "Top", "Bot")
    highest = {"game_pk": 2**53, "at_bat_number": 999, "pitch_number": 999, "inning": 99, "outs_when_up": 2}
    pitches = pd.DataFrame({name: whole_numbers(table, name, highest.get(name, 999)) for name in _NUMBERED})
    pitches["home"] = (side != "top").to_numpy()
    pitches["bases"] = np.sum([base * (table[name] > 0).to_numpy() for name, base in _RUNNERS.items()], axis=0)
    pitches["counts"], pitches["batted"] = 0, True
    if "balls" in table and "strikes" in table:
        balls, strikes = whole_numbers(table, "balls", 4), whole_numbers(table, "strikes", 3)
        pitches["counts"] = np.where((balls < 4) & (strikes < 3), count_bit(balls, strikes), 0)  # or an umpire's slip
    if "events" in table:
        events = table["events"]
        pitches["batted"] = (events.notna() & ~events.astype(str).str.match(_RUNNERS_EVENT, na=False)).to_numpy()
    keys = ["game_pk", "at_bat_number", "pitch_number"]
    pitches = pitches.drop_duplicates(keys).sort_values(keys)
    left_out["repeated rows"] = len(table) - len(pitches)

    first_pitch = np.flatnonzero(run_starts(pitches["game_pk"].to_numpy(), pitches["at_bat_number"].to_numpy()))
    last = pitches.iloc[np.append(first_pitch[1:], len(pitches)) - 1]
    game, inning, number, _, outs, score, fielders_score = (last[name].to_numpy() for name in _NUMBERED)
    home, bases = last["home"].to_numpy(), last["bases"].to_numpy()
    halves = Halves(game, inning, home)

    # The score after a play can be stale, so each is read from the next plate appearance.
    score_after = np.where(halves.is_last, np.roll(fielders_score, -1), np.roll(score, -1))
    runs, before = score_after - score, state_of(bases, outs)
    left_on = np.clip(runners_on(bases) + 1 - (3 - outs) - runs, 0, 3)
    turn = 2 * inning + home
    follows = (np.roll(number, -1) - number <= _LONGEST_STEP) & (np.roll(turn, -1) - turn == halves.is_last)
    backwards = (runs < 0) | (~halves.is_last & (np.roll(outs, -1) < outs))
    faults = {
        "half-innings after the eighth": inning[halves.first] > _LAST_INNING,
        "half-innings that end a game": np.roll(run_starts(game), -1)[halves.last],
        "half-innings with gaps": (outs[halves.first] != 0) | halves.any(~follows | backwards),
    }
    columns = {
        "game": game,
        "inning": inning,
        "home": home,
        "before": before,
        "after": np.where(halves.is_last, OVER + left_on, np.roll(before, -1)),
        "runs": runs,
        "runs_to_end": score_after[halves.last][halves.of_row] - score,
        "counts": np.bitwise_or.reduceat(pitches["counts"].to_numpy(), first_pitch) * last["batted"].to_numpy(),
    }
    return pd.DataFrame(columns)[halves.sift(faults, left_out)].reset_index(drop=True)
