"""A file of any format as a DataFrame of the columns that a caller asks for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from abm.errors import InputError
from abm.tables.columns import distinct_names, find_columns
from abm.tables.files import (
    FilePath,
    Lines,
    check_size,
    matches,
    naming,
    parsing,
    read_bytes,
    sheet_lines,
    text_lines,
)
from abm.tables.layout import find_layout
from abm.tables.splitting import EMPTY, split
from abm.tables.values import CellError, as_numbers, looks_numeric, with_nulls

_TOTAL = r'(?i)[\s,;|"]*(?:(?:grand )?totals?|sum):?"?(?: *[\t,;|]| +[-0-9])[^\pL]*$'


def read_table(
    path: FilePath,
    columns: Sequence[str] | None = None,
    *,
    optional: Sequence[str] = (),
    others: bool = False,
    numbers: Sequence[str] = (),
    text: Sequence[str] = (),
    filled: Sequence[str] = (),
    header: bool = True,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read delimited text, Excel or Parquet, gzipped or not. The index is each row's line in the file.

    `columns` must be there and `optional` may be; they come back under the caller's spelling. With neither,
    or with `others`, all columns are read. Those in `numbers` must hold numbers, those in `text` stay as written, and
    those in `filled` may have no missing value. With `header=False`, all cells are text, in columns 0, 1 and so on.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}")
    everything = others or (columns is None and not optional)
    required = [columns] if isinstance(columns, str) else list(columns or ())
    required = list(dict.fromkeys([*required, *(n for n in (*numbers, *text, *filled) if n not in optional)]))
    if not header and (required or optional):
        raise InputError("columns can be named only in a table with a header")
    with naming(path):
        source = _open(read_bytes(path), header, [*required, *optional], sheet)
        if header:
            index, cells = _select(source, required, optional, everything)
            for name, column in cells.items():
                try:
                    cells[name] = _typed(column, name in numbers, name in text, decimal, source.decimal)
                except CellError as error:
                    raise InputError(f"{index.name} {index[error.position]}: {name} {error}") from None
                if name in filled and (gaps := _gaps(cells[name])).any():
                    raise InputError(f"{index.name} {index[gaps][0]}: {name} has no value")
            table: pd.DataFrame = pa.table(cells).to_pandas() if cells else pd.DataFrame(index=index)
        else:
            index, every = source.read(range(len(source.names)))
            table = pd.DataFrame({i: _as_text(column).to_pandas() for i, column in enumerate(every)})
    table.index = index
    table.attrs = {"path": str(path)}
    table.attrs.update(source.notes)
    return table


def row_error(table: pd.DataFrame, line: Any, fault: str) -> InputError:
    """The refusal of the row with this index, in a table from `read_table`."""
    return InputError(f"{table.attrs['path']}: {table.index.name} {line}: {fault}")


class _Delimited:
    def __init__(self, lines: Lines, header: bool, wanted: Sequence[str]) -> None:
        layout = find_layout(lines, header, wanted)
        first = layout.first
        self.delimiter = layout.delimiter
        self.decimal = layout.decimal
        self.names = first.cells
        # A quoted name may hold line breaks, but in a worksheet those start no new row.
        header_lines = 1 + ("".join(first.cells).count("\n") if lines.unit == "line" else 0)
        is_header = header or layout.marked_header
        self.body = lines[first.line - 1 + (header_lines if is_header else 0) :]
        self.notes: dict[str, Any] = {"title": {row.line: row.cells for row in layout.title}}
        if is_header and not header:
            self.notes["names"] = first.cells
        if len(self.names) == 1:  # here an empty line may stand for a missing value
            empty = matches(self.body.texts, EMPTY)
            inner = empty & (np.cumsum(~empty) > 0) & (np.cumsum(~empty[::-1])[::-1] > 0)
            self.notes["empty_lines"] = int(inner.sum())

    def read(self, positions: Sequence[int]) -> tuple[pd.Index[int], list[Any]]:
        numbers, columns = split(self.body, self.delimiter, len(self.names), positions)
        if len(self.names) > 1 and len(numbers) > 1 and self._is_only_total(numbers[-1]):
            raise InputError(f"{self.body.unit} {numbers[-1]} looks like a total of the others; remove it")
        return pd.Index(numbers, name=self.body.unit), columns

    def _is_only_total(self, number: int) -> bool:
        line = self.body[self.body.numbers == number]
        return bool(matches(line.texts, _TOTAL).any() and matches(self.body.texts, _TOTAL).sum() == 1)


class _Parquet:
    decimal = ""

    def __init__(self, data: bytes) -> None:
        with parsing("Parquet"):
            self.file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
            self.fields = [name for name in self.file.schema_arrow.names if not name.startswith("__index_")]
        self.names = [name.strip() for name in self.fields]
        self.notes: dict[str, Any] = {"names": self.names}

    def read(self, positions: Sequence[int]) -> tuple[pd.Index[int], list[Any]]:
        about = self.file.metadata
        check_size(8 * about.num_rows * len(positions))
        fields = [self.fields[position] for position in positions]
        with parsing("Parquet"):
            table = self.file.read(fields)
            columns = [table[field].combine_chunks() for field in fields]
        return pd.RangeIndex(1, about.num_rows + 1, name="row"), columns


def _open(data: bytes, header: bool, wanted: Sequence[str], sheet: str | None) -> _Delimited | _Parquet:
    if data.startswith(b"PAR1") and b"\0" in data:
        return _Parquet(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old (.xls) or encrypted workbook; save it as .xlsx or CSV")
    lines = sheet_lines(data, sheet) if data.startswith(b"PK\x03\x04") else text_lines(data)
    return _Delimited(lines, header, wanted)


def _select(
    source: _Delimited | _Parquet, required: Sequence[str], optional: Sequence[str], everything: bool
) -> tuple[pd.Index[int], dict[str, Any]]:
    header = source.names
    found = find_columns(header, required, optional)
    positions = range(len(header)) if everything else sorted({i for places in found.values() for i in places})
    index, columns = source.read(positions or [0])
    cells = dict(zip(positions, columns, strict=False))
    for name, (first, *others) in found.items():
        for other in others:
            if not cells[first].equals(cells[other]):
                both = f"{first + 1} ({header[first]!r}) and {other + 1} ({header[other]!r})"
                raise InputError(f"columns {both} differ, and either may be {name!r}; rename one")
    chosen = {name: places[0] for name, places in found.items()}
    if everything:
        asked = {position: name for name, position in chosen.items()}
        names = distinct_names([asked.get(i, name) for i, name in enumerate(header)])
        chosen = {name: i for i, name in enumerate(names) if header[i] or not _gaps(cells[i]).all()}
    # Files that were joined end to end repeat their header.
    if isinstance(source, _Delimited) and len(cells) > 1:
        repeats = np.ones(len(index), bool)
        for i, column in cells.items():
            repeats &= repeats.any() and np.asarray(pc.equal(column, header[i]))
        if repeats.any():
            index, cells = index[~repeats], {i: column.filter(~repeats) for i, column in cells.items()}
    return index, {name: cells[position] for name, position in chosen.items()}


def _typed(column: Any, is_numbers: bool, is_text: bool, decimal: str | None, usual: str) -> Any:
    if is_text:
        return _as_text(column)
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        if not is_numbers or pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return column
        column, decimal = _as_text(column), "."
    column = with_nulls(column)
    return as_numbers(column, decimal, usual) if is_numbers or looks_numeric(column) else column


def _as_text(column: Any) -> Any:
    with parsing("text"):
        return column.cast(pa.string()).fill_null("")


def _gaps(column: Any) -> Any:
    if pa.types.is_string(column.type):
        return np.asarray(pc.equal(column, "").fill_null(True))
    return np.asarray(column.is_null(nan_is_null=True))
