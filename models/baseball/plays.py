"""Reading a play-by-play file of either kind."""

from __future__ import annotations

import os

import pandas as pd

import abm
from abm.models.baseball import retrosheet, statcast

_KINDS = (retrosheet, statcast)
COLUMNS = [name for kind in _KINDS for name in (*kind.REQUIRED, *kind.OPTIONAL)]
NUMBERS = [name for kind in _KINDS for name in kind.NUMBERS]
TEXT = [name for kind in _KINDS for name in kind.TEXT]


def read_plays(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The plays of the complete half-innings in a Retrosheet (`cwevent -n`) or Statcast file, in order.

    The columns are `game`, `inning`, `home`; the states `before` and `after`, as positions in `STATES`; `runs` on
    the play and `runs_to_end` of the half, the play's included; and `counts`, a bit for each ball-strike count
    that the batter passed through. `attrs["left_out"]` counts what was not used, by reason.
    """
    return plays_in(abm.read_table(path, optional=COLUMNS, numbers=NUMBERS, text=TEXT))


def plays_in(table: pd.DataFrame) -> pd.DataFrame:
    path = table.attrs["path"]
    lacking = {kind: [name for name in kind.REQUIRED if name not in table] for kind in _KINDS}
    kind = min(_KINDS, key=lambda kind: len(lacking[kind]))
    if lacking[kind]:
        likely = [kind] if 2 * len(lacking[kind]) < len(kind.REQUIRED) else _KINDS
        lacks = "; ".join(f"as {each.NAME} it lacks {', '.join(lacking[each])}" for each in likely)
        raise abm.InputError(f"{path}: is not a play-by-play file with the columns needed: {lacks}")
    if table.empty:
        raise abm.InputError(f"{path}: has a header but no plays")
    left_out: dict[str, int] = {}
    plays: pd.DataFrame = kind.plays_of(table, left_out)
    left_out = {reason: count for reason, count in left_out.items() if count}
    if plays.empty:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        raise abm.InputError(f"{path}: has no complete half-inning ({reasons}); export whole games")
    plays.attrs = {"path": path, "source": kind.NAME, "rows": len(table), "left_out": left_out}
    return plays
