"""Tables as CSV that is safe to open in a spreadsheet."""

import enum
import numbers
from typing import Any

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t")


def member_names(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return column.map(lambda value: value.name if isinstance(value, enum.Enum) else value)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """The columns, without the index."""
    table = table.rename(columns=lambda name: _spreadsheet_cell(str(name)))
    for name in [name for name in table if table[name].dtype.kind not in "biuf"]:
        table[name] = member_names(table[name]).map(_spreadsheet_cell, na_action="ignore")
    return table.to_csv(index=False).encode()


def _spreadsheet_cell(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(value, numbers.Number):
        return value
    # Python 3.11 does not quote a carriage return, so what follows one would start a row of its own.
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.lstrip(" \n").startswith(_FORMULA_STARTS) else text
