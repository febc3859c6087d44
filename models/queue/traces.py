"""Reading observed customers, and samples of observed times."""

from __future__ import annotations

import math
import os
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import abm
from abm.tables import row_error

_OPTIONAL = ("service", "patience", "priority")
_LATEST_START = 1e8  # a later one is a count of seconds since 1970, and the run would crawl up to it
_SPREADSHEET_DAYS = (32_874, 55_153)  # 1990 to 2050
_MOST_LIKELY_LOAD = 200  # busy servers; minutes taken for days give 1,440 times the true load
_CLOCK = r"\d{1,2}:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_MINUTE = pd.Timedelta(minutes=1)


def read_trace(source: str | os.PathLike[str] | pd.DataFrame) -> pd.DataFrame:
    """Customers in order of `arrival`, with `service`, `patience` and `priority` where the table has them.

    Clock times and ISO date-times become minutes from the first day's midnight, and h:mm:ss durations minutes.
    `attrs["opening"]` is then the first arrival, and otherwise 0.
    """
    if isinstance(source, pd.DataFrame):
        if "arrival" not in source:
            raise abm.InputError("trace: has no column 'arrival'")
        table = source[[name for name in ("arrival", *_OPTIONAL) if name in source]].reset_index(drop=True)
        table.index = pd.RangeIndex(1, len(table) + 1, name="row")
        table.attrs = {"path": "trace"}
    elif isinstance(source, str | os.PathLike):
        table = abm.read_table(source, ["arrival"], optional=_OPTIONAL)
    else:
        raise abm.ParameterError(f"trace must be a file or a DataFrame, not {type(source).__name__}")
    if table.empty:
        raise abm.InputError(f"{table.attrs['path']}: has no customers")
    trace = pd.DataFrame({name: _checked(table, name) for name in table.columns})
    if trace["arrival"].min() > _LATEST_START:
        raise row_error(table, table.index[0], "arrival looks like a timestamp; count time from the opening")
    by_the_clock = _is_clock(table["arrival"])
    if not by_the_clock and _counts_days(trace, table):
        raise row_error(
            table, table.index[0], "arrival looks like a spreadsheet's date; save it as one, or count from the opening"
        )
    trace.attrs["opening"] = float(trace["arrival"].min()) if by_the_clock else 0.0
    return trace.sort_values("arrival", kind="stable", ignore_index=True)


def _is_clock(column: Any) -> bool:
    return column.dtype.kind not in "iuf" and ":" in str(column.iloc[0])


def _counts_days(trace: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Whether arrivals are in the range of a spreadsheet's dates, beside services that cannot be in days."""
    arrivals = trace["arrival"]
    if "service" not in trace or not arrivals.between(*_SPREADSHEET_DAYS).all():
        return False
    span = arrivals.max() - arrivals.min()
    return _is_clock(table["service"]) or bool(0 < span < trace["service"].sum() / _MOST_LIKELY_LOAD)


def read_times(path: str | os.PathLike[str], name: str) -> NDArray[np.float64]:
    """The column of this name, or else the file's only column."""
    table = abm.read_table(path, optional=[name], others=True)
    table = table.set_axis([name], axis=1) if table.shape[1] == 1 else abm.read_table(path, [name])
    if table.empty:
        raise abm.InputError(f"{path}: has no times")
    return _checked(table, name)


def _checked(table: pd.DataFrame, name: str) -> NDArray[np.float64]:
    column = table[name]
    values: NDArray[np.float64] = _as_minutes(column, name == "arrival")
    if name == "patience":
        values = np.where(column.isna(), math.inf, values)
    allowed = ~np.isnan(values) if name == "patience" else np.isfinite(values)
    if name != "priority":
        allowed &= values >= 0
    if not allowed.all():
        line = table.index[int(np.argmin(allowed))]
        if pd.isna(column[line]):
            raise row_error(table, line, f"{name} has no value")
        forms = "a clock time or an ISO date-time" if name == "arrival" else "h:mm:ss"
        wanted = "a number" if name == "priority" else f"a number from 0 up, or {forms} in every row"
        raise row_error(table, line, f"{name} is {str(column[line])[:40]!r}; it must be {wanted}")
    return values


def _as_minutes(column: Any, is_moment: bool) -> Any:
    """Numbers as they are, and times as minutes. The first value says which; what does not fit is NaN."""
    if column.dtype.kind == "m":
        return (column / _MINUTE).to_numpy(float)
    if column.dtype.kind in "iuf" or column.isna().all():
        return column.to_numpy(float, na_value=math.nan)
    texts = column.astype(str)
    first = texts[column.notna()].iloc[0]
    if is_moment and first[:4].isdigit() and first[4:5] == "-":
        moments = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        opening = pd.to_datetime(texts[moments == moments.min()].head(1), format="ISO8601").dt.normalize()
        return ((moments - pd.to_datetime(opening, utc=True).min()) / _MINUTE).to_numpy(float, na_value=math.nan)
    if ":" not in first:
        plain = texts.mask(texts.str.match(r"0\d", na=False))  # 0830 is more likely a time of day than a number
        return pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=math.nan)
    short = texts.str.count(":") == 1
    # As a duration, 2:30 may be minutes or hours.
    clocks = texts.mask(short, texts + ":00").where(texts.str.fullmatch(_CLOCK, na=False) & (~short | is_moment))
    return (pd.to_timedelta(clocks) / _MINUTE).to_numpy(float, na_value=math.nan)
