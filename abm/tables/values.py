"""Cells as numbers, text and missing values."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abm.errors import InputError
from abm.tables.files import matches

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL")

_SAMPLE = 2000
_MINUS = "\N{MINUS SIGN}"
_GROUP_MARKS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"


def _number_pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_GROUP_MARKS}][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]+|\.)?|[{decimal}][0-9]+)"
    return rf"[-+{_MINUS}]?(?:{digits}(?:[eE][-+]?[0-9]+)?|[iI]nf)$"


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN = {".": r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$", ",": "-?[0-9]+$"}  # what Arrow reads as it is
_ANY_NUMBER = re.compile("|".join(_NUMBER.values()))
# Codes such as 007, and identifiers too long for a float to hold.
_CODE = "0[0-9]+$|[0-9]{19,}$"


def is_number(cell: str) -> bool:
    return bool(_ANY_NUMBER.match(cell))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove: 1,5 proves a comma, and 1,500 nothing."""
    fits = ([mark for mark, pattern in _NUMBER.items() if re.match(pattern, cell)] for cell in cells)
    return {marks[0] for marks in fits if len(marks) == 1}


def with_nulls(cells: Any) -> Any:
    if pc.all(pc.ascii_is_decimal(cells)).as_py():  # far quicker to tell
        return cells
    return pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)


class CellError(InputError):
    """A refusal of one cell of a column, which the caller can place in the file."""

    def __init__(self, cells: Any, wrong: Any, fault: str) -> None:
        self.position = int(np.argmax(wrong))
        super().__init__(f"is {cells[self.position].as_py()[:40]!r}, {fault}")


def as_numbers(cells: Any, decimal: str | None, usual: str) -> Any:
    """Integers or floats. Without `decimal`, a column that fits both marks must use only the `usual` one."""
    if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
        return _cast(cells)
    plain = [mark for mark in decimal or ".," if _all_match(cells, _PLAIN[mark])]
    marks = [mark for mark in decimal or ".," if mark in plain or _all_match(cells, _NUMBER[mark])]
    if not marks:
        fitting = (matches(cells, _NUMBER[mark]) | np.asarray(cells.is_null()) for mark in decimal or ".,")
        raise CellError(cells, ~max(fitting, key=np.count_nonzero), "which is not a number")
    if len(marks) > 1 and not usual and (unclear := matches(cells, ".*[.,]")).any():
        raise CellError(cells, unclear, "where the mark may be decimal or for thousands; give decimal=")
    mark = marks[0] if len(marks) == 1 else usual or "."
    if mark not in plain:
        cells = pc.replace_substring_regex(cells, f"[{'.,'.replace(mark, '')}{_GROUP_MARKS}+]", "")
        cells = pc.replace_substring(pc.replace_substring(cells, _MINUS, "-"), ",", ".")
    return _cast(cells)


def _all_match(cells: Any, pattern: str) -> bool:
    """Whether each cell that is not null does. Most columns that fail do so in the first few."""
    return all(matches(part.drop_null(), pattern).all() for part in (cells[:100], cells))


def _cast(cells: Any) -> Any:
    try:
        cells[:100].cast(pa.int64())  # failing is slow, so fail on a few
        return cells.cast(pa.int64())
    except pa.ArrowInvalid:
        return cells.cast(pa.float64())


def looks_numeric(cells: Any) -> bool:
    """Whether a column holds only numbers, and would lose nothing by being read as such."""
    has_repeats = len(cells[:_SAMPLE].unique()) < _SAMPLE / 2  # without which, dropping them only costs time
    present = cells.unique() if has_repeats else cells
    if not _all_match(present, _ANY_NUMBER.pattern):
        return False
    digits = present.filter(pc.ascii_is_decimal(present))
    return not matches(digits, f"{_CODE}|[0-9]{{16,}}$" if cells.null_count else _CODE).any()
