"""Lines as cells: by Arrow where every line is regular, and otherwise by the slower csv module."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from abm.errors import InputError
from abm.tables.files import Lines, matches
from abm.tables.values import MISSING, is_number

EMPTY = r'[\s,;|]*$|""(?:[\t,;|]"")+$'  # a lone "" is a missing value in a single column
REMARK = r" *[#%](?:[ #%]|$)"
_SKIPPED = re.compile(f"{EMPTY}|{REMARK}")
_MARKED = r" *[#%]"
_BATCH_LINES = 16384  # so that the copies made for Arrow reuse their memory
EXCEL_ERROR = r"#(?:N/A|[A-Z/0]+[!?])"


class Row(NamedTuple):
    line: int
    cells: list[str]
    marked: bool = False  # begins like #this, so may be a comment
    unclosed: bool = False

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        """The number of cells up to the last that is filled."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)

    @property
    def is_words(self) -> bool:
        return not any(is_number(cell) or cell in MISSING[1:] for cell in self.cells)


def evenly_delimited(lines: Lines, delimiter: str) -> Lines:
    """Whitespace-separated lines with exactly one delimiter between cells."""
    texts = lines.texts
    if delimiter == " ":
        texts = pc.ascii_trim_whitespace(texts)
        if matches(texts, r".*(?:\t|  )").any():
            texts = pc.replace_substring_regex(texts, r'("[^"]*"|[^\s"]+)\s+', r"\1 ")
        if matches(texts, r".* \{.*\}$").any():  # networkx writes an edge's attributes as a dict
            texts = pc.replace_substring_regex(texts, r' (\{[^"]*\})$', r' "\1"')
    elif delimiter == "\t" and (spaced := matches(texts, r"[-.0-9]+(?: +[-.0-9]+)+ *$")).any():
        # Published edge lists have the odd line of numbers with spaces for tabs.
        tabbed = pc.replace_substring_regex(texts.filter(spaced), " +", "\t")
        texts = pc.replace_with_mask(texts, spaced, tabbed)
    return Lines(texts, lines.numbers, lines.unit)


def rows_of(lines: Lines, delimiter: str) -> Iterator[Row]:
    """The rows, without empty ones and comments. The last may end inside a quoted cell."""
    start, marked, unclosed = 0, False, False

    def feed() -> Iterator[str]:
        nonlocal start, marked, unclosed
        for number, text in lines:
            if not start:  # not inside a quoted cell
                if _SKIPPED.match(text):
                    continue
                start, marked = number, text.lstrip(" ")[0] in "#%" and not re.match(EXCEL_ERROR, text)
            yield text + "\n"
        unclosed = True

    try:
        for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
            yield Row(start, list(map(str.strip, cells)), marked, unclosed)
            start = 0
    except csv.Error:
        raise InputError(f"{lines.unit} {start} has a quote that is never closed, or a huge cell") from None


def split(lines: Lines, delimiter: str, width: int, positions: Sequence[int]) -> tuple[NDArray[Any], list[Any]]:
    """The rows' line numbers, and the cells at these positions as Arrow columns of text."""
    lines = evenly_delimited(lines, delimiter)
    unusual = matches(lines.texts, f"{EMPTY}|{_MARKED}")
    rows = lines[~unusual]
    if matches(lines[unusual].texts, _SKIPPED.pattern).all() and (
        cells := _split_regular(rows, delimiter, width, positions)
    ):
        return rows.numbers, cells
    return _split_irregular(lines, delimiter, width, positions)


def _split_regular(rows: Lines, delimiter: str, width: int, positions: Sequence[int]) -> list[Any] | None:
    """None unless each line is one full row."""
    batches = []
    for start in range(0, max(len(rows), 1), _BATCH_LINES):
        if (batch := _split_batch(rows[start : start + _BATCH_LINES], delimiter, width, positions)) is None:
            return None
        batches.append(batch)
    return [pa.concat_arrays(parts) for parts in zip(*batches, strict=True)]


def _split_batch(rows: Lines, delimiter: str, width: int, positions: Sequence[int]) -> list[Any] | None:
    # A quote that is never closed swallows this extra row, and so shows in the count.
    texts = pa.concat_arrays([rows.texts, pa.array([delimiter.join("0" * width)], pa.large_string())])
    together = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    text = pc.binary_join(together, pa.scalar("\n", pa.large_string()))[0].as_buffer()
    names = [str(position) for position in positions]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=[str(i) for i in range(width)]),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != len(texts):
        return None
    columns = [table[name].combine_chunks()[:-1] for name in names]
    for i, column in enumerate(columns):
        # As signed bytes, those of every kind of space are at most 32.
        if np.frombuffer(column.buffers()[2], np.int8).min(initial=127) <= ord(" "):
            if b' "' in column.buffers()[2].to_pybytes() and pc.any(pc.match_substring(column, ' "')).as_py():
                return None  # Arrow overlooks a quote that follows a space
            columns[i] = pc.utf8_trim_whitespace(column)
    return columns


def _split_irregular(
    lines: Lines, delimiter: str, width: int, positions: Sequence[int]
) -> tuple[NDArray[Any], list[Any]]:
    numbers = []
    columns: list[list[str]] = [[] for _ in positions]
    for number, cells, marked, unclosed in rows_of(lines, delimiter):
        if unclosed:
            raise InputError(f"{lines.unit} {number} has a quote that is never closed")
        fits = len(cells) >= width and not any(cells[width:])
        if marked and fits:
            raise InputError(
                f"{lines.unit} {number} may be a comment or a row; "
                f"put a space after the {cells[0][0]} of a comment, or quotes around a cell"
            )
        if marked or (width > 1 and not any(cells)):
            continue
        if not fits:
            count = "only one cell" if len(cells) == 1 else f"{len(cells)} cells"
            raise InputError(f"{lines.unit} {number} has {count}, where the table's first row has {width}")
        numbers.append(number)
        for column, position in zip(columns, positions, strict=True):
            column.append(cells[position])
    return np.array(numbers, np.int64), [pa.array(column, pa.string()) for column in columns]
