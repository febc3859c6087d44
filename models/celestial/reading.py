"""Bodies from a user's file or DataFrame."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pandas as pd

import abm
from abm.models.celestial.systems import COLUMNS
from abm.tables import row_error

MOST_BODIES = 50_000
_LARGEST = 1e50  # whose powers still fit a float
_NUMBERS = COLUMNS[1:]
_THIRD_DIMENSION = ("z", "vz")
_OTHER_NAMES = {"body": "name", "mass_msun": "mass"}


def read_bodies(source: str | os.PathLike[str] | pd.DataFrame) -> pd.DataFrame:
    """A checked table of name, mass, x, y, z, vx, vy and vz. Bodies in a plane may leave out z and vz."""
    if isinstance(source, pd.DataFrame):
        table = source.copy().rename_axis("row")
        table.attrs = {"path": "bodies"}
    else:
        optional = ["name", "mass", *_OTHER_NAMES, *_THIRD_DIMENSION]
        table = abm.read_table(
            source, ["x", "y", "vx", "vy"], optional=optional, numbers=[*_NUMBERS, "mass_msun"], text=["name", "body"]
        )
    table = _with_all_columns(table)
    if not 1 <= len(table) <= MOST_BODIES:
        raise abm.InputError(f"{table.attrs['path']}: there must be 1 to {MOST_BODIES:,} bodies, not {len(table):,}")

    def refuse_first(faulty: Any, fault: str, shown: Any) -> None:
        for i in np.flatnonzero(faulty)[:1]:
            raise row_error(table, table.index[i], fault.format(np.asarray(shown, object)[i]))

    names = table["name"].astype(str).str.strip()
    refuse_first(table["name"].isna() | (names == ""), "name has no value", names)
    bodies = {"name": names.to_numpy(object)}
    for name in _NUMBERS:
        values = bodies[name] = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
        refuse_first(table[name].isna(), f"{name} has no value", values)
        refuse_first(
            ~(abs(values) <= _LARGEST), f"{name} must be a number of size at most 1e50, not {{!r}}", table[name]
        )
    refuse_first(bodies["mass"] < 0, "mass is negative ({})", bodies["mass"])

    first_there: dict[tuple[float, ...], int] = {}
    for i, place in enumerate(zip(*(bodies[axis].tolist() for axis in "xyz"), strict=True)):
        if (first := first_there.setdefault(place, i)) != i:
            other = f"{bodies['name'][first]!r} ({table.index.name} {table.index[first]})"
            raise row_error(table, table.index[i], f"{bodies['name'][i]!r} is in the same place as {other}")
    return pd.DataFrame(bodies)


def _with_all_columns(table: pd.DataFrame) -> pd.DataFrame:
    table = table.rename(columns={other: name for other, name in _OTHER_NAMES.items() if name not in table})
    if not any(name in table for name in _THIRD_DIMENSION):
        table = table.assign(z=0.0, vz=0.0)
    for name in COLUMNS:
        if (count := list(table.columns).count(name)) != 1:
            fault = "more than one column" if count else "no column"
            raise abm.InputError(f"{table.attrs['path']}: there is {fault} {name!r}; bodies have {', '.join(COLUMNS)}")
    return table
