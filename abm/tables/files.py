"""A user's file as bytes, and its bytes as numbered lines."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from abm.errors import InputError

MAX_BYTES = 10**9
_LARGEST_PIECE = 2**28

FilePath = str | PathLike[str]


@dataclass(frozen=True)
class Lines:
    """Lines of text in an Arrow array, each with its number in the file."""

    texts: Any
    numbers: NDArray[Any]
    unit: str = "line"

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        for start in range(0, len(self), 1024):
            batch = slice(start, start + 1024)
            yield from zip(self.numbers[batch].tolist(), self.texts[batch].to_pylist(), strict=True)

    def __getitem__(self, chosen: slice | NDArray[Any]) -> "Lines":
        if isinstance(chosen, slice):
            return Lines(self.texts[chosen], self.numbers[chosen], self.unit)
        return self if chosen.all() else Lines(self.texts.filter(chosen), self.numbers[chosen], self.unit)


def matches(texts: Any, pattern: str) -> NDArray[np.bool_]:
    """Which strings of an Arrow array begin with the pattern. Nulls do not."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})").fill_null(False))


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name before each refusal, so that no other code needs to know it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Refuse a damaged file. The libraries that parse these formats raise all sorts of exceptions."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and attributes that we do not use
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"cannot be read as {kind} ({' '.join(str(error).split())[:120]})") from None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"holds more than the limit of {MAX_BYTES / 1e6:,g} MB, unpacked; split it")


def read_bytes(path: FilePath) -> bytes:
    """The file's contents, unpacked if it is gzipped."""
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError("is a folder, not a file")
    try:
        check_size(file.stat().st_size)
        with file.open("rb") as stream:
            data = stream.read() if file.is_file() else stream.read(MAX_BYTES + 1)  # a pipe has no size
    except FileNotFoundError:
        raise InputError("no such file") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    check_size(len(data))
    return _unpacked(data) if data.startswith(b"\x1f\x8b") else data


def _unpacked(packed: bytes) -> bytes:
    # A gzip file ends with its size. If that is true, one read does it all, with no copying.
    piece = min(max(int.from_bytes(packed[-4:], "little"), 2**22), _LARGEST_PIECE)
    stream = pa.CompressedInputStream(pa.BufferReader(packed), "gzip")
    pieces: list[bytes] = []
    try:
        while read := stream.read(piece):
            pieces.append(read)
            check_size(sum(map(len, pieces)))
    except OSError:
        raise InputError("the gzip file is damaged or cut short") from None
    return b"".join(pieces)


def decode(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
    else:
        if "\0" not in text:
            return text
        line = text.count("\n", 0, text.index("\0")) + 1
    raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8 (in Excel: CSV UTF-8 or .xlsx)")


def text_lines(data: bytes) -> Lines:
    if not data.isascii() or b"\0" in data:
        data = decode(data).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    span = np.array([0, len(data) - data.endswith(b"\n")], np.int64)
    whole = pa.LargeStringArray.from_buffers(1, pa.py_buffer(span), pa.py_buffer(data))
    texts = pc.split_pattern(whole, "\n").values
    return Lines(texts, np.arange(1, len(texts) + 1))


def sheet_lines(data: bytes, sheet: str | None) -> Lines:
    """A worksheet's rows as lines of CSV, so that one set of rules finds every table."""
    import openpyxl  # slow to import, and seldom needed

    with parsing("an Excel workbook (.xlsx)"):
        check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        if sheet is not None and sheet not in book.sheetnames:
            raise InputError(f"has no sheet {sheet!r}, only {', '.join(map(repr, book.sheetnames))}")
        filled = {}
        for page in book.worksheets:
            if page.title == sheet or (sheet is None and page.sheet_state == "visible"):
                page.reset_dimensions()  # some programs record them wrongly
                rows = list(page.values)
                if any(cell is not None for row in rows for cell in row):
                    filled[page.title] = rows
    filled = {name: rows for name, rows in filled.items() if not _is_notes(rows)} or filled
    if len(filled) > 1:
        names = ", ".join(map(repr, filled))
        raise InputError(f"has several sheets ({names}); keep or unhide only one, or name it with sheet=")
    rows = next(iter(filled.values()), [])
    width = max(map(len, rows), default=0)
    texts = [_csv_line([*row, *[None] * (width - len(row))]) for row in rows]
    return Lines(pa.array(texts, pa.large_string()), np.arange(1, len(texts) + 1), "row")


def _is_notes(rows: list[Any]) -> bool:
    """Whether a sheet has only lines of text, as a 'Read me' does."""
    kinds = ([type(cell) for cell in row if cell is not None] for row in rows)
    return all(row in ([], [str]) for row in kinds)


def _csv_line(cells: list[Any]) -> str:
    if all(cell is None for cell in cells):
        return ""
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")
