"""Where the table is in a file's first lines: its delimiter, its width and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from abm.errors import InputError
from abm.tables.columns import name_key
from abm.tables.files import Lines
from abm.tables.splitting import EMPTY, REMARK, Row, evenly_delimited, rows_of
from abm.tables.values import decimal_marks, is_number

_SAMPLE_LINES = 200
_NO_DELIMITER = "\x1f"
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])(?:"[^"]*+")++(?![^\s,;|])')  # which may run over several lines


@dataclass(frozen=True)
class Layout:
    delimiter: str
    first: Row  # the header, if there is one
    title: list[Row]
    decimal: str  # the mark to assume in 1,234 or 1.234; empty if nothing tells
    marked_header: bool  # the first row is like #from,to and has numbers below it


def find_layout(lines: Lines, header: bool, wanted: Sequence[str]) -> Layout:
    sample: list[tuple[int, str]] = []
    remarks = {}
    for number, text in lines:
        if re.match(REMARK, text):
            remarks[number] = text.lstrip("#% \t")
        elif not re.match(EMPTY, text):
            sample.append((number, text))
            if len(sample) == _SAMPLE_LINES:
                break
    if not sample:
        raise InputError("is empty, or has only comments")
    above = remarks.get(sample[0][0] - 1, "")
    delimiter = "," if lines.unit == "row" else _delimiter([text for _, text in sample], header, above)
    head = evenly_delimited(lines[: sample[-1][0]], delimiter)
    rows = [row for row in rows_of(head, delimiter) if row.filled]
    # Above the table, '#note' is a comment unless it is as wide as the table.
    width = _commonest([len(row.cells) for row in [row for row in rows if not row.marked] or rows])
    rows = [row for row in rows if len(row.cells) == width or not row.marked]
    if not rows:
        raise InputError("is empty, or has only comments")
    start = _below_title(rows, width)
    candidates = (i for i, row in enumerate(rows) if len(row.cells) == width and (i == start or row.is_words))
    if (named := _named_header(rows, candidates, wanted)) is not None:
        start = named
    elif header:
        if start and _is_header_less_a_name(*rows[start - 1 :], unit=lines.unit):
            start -= 1
        if start == 0 and not rows[0].is_words:
            commented = Row(rows[0].line - 1, _cells(above, delimiter))  # as numpy.savetxt writes it
            if commented.filled == width and commented.is_words:
                rows.insert(0, commented)
        start += _header_offset(rows[start:], lines.unit)
    first, *below = rows[start:]
    marked_header = first.marked and first.is_words and all(is_number(row.cells[0]) for row in below)
    return Layout(delimiter, first, rows[:start], _decimal(below, delimiter), marked_header)


def _cells(text: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return re.findall(r'"[^"]*"|\{.*\}$|\S+', text)
    reader = csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
    return list(map(str.strip, next(reader)))


def _commonest(widths: list[int]) -> int:
    """On a tie the later wins, because titles come first."""
    return Counter(reversed(widths)).most_common(1)[0][0] if widths else 0


def _delimiter(texts: list[str], header: bool, comment_above: str) -> str:
    """The delimiter that gives the most lines the same width. Spaces also occur in cells, so come last."""
    texts = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), "\n".join(texts)).split("\n")
    texts = [re.sub(r" \{.*\}$", " 0", text) for text in texts if text[0] not in "#%"] or texts
    split = {mark: [_cells(text, mark) for text in texts] for mark in "\t; ,|"}

    def support(rows: list[list[str]]) -> int:
        widths = [len(row) for row in rows if len(row) > 1]
        return widths.count(_commonest(widths))

    scores = {mark: support(rows) for mark, rows in split.items()}
    spaced, scores[" "] = scores[" "], support([row for row in split[" "] if all(map(is_number, row))])
    if header and all(is_number(text.strip()) for text in [comment_above, *texts] if "," in text):
        scores[","] = 0  # one column, with decimal commas
    best = max(scores, key=scores.__getitem__)
    has_numbers = any(is_number(cell) for row in split[" "] for cell in row)
    if 2 * scores[best] >= len(texts):
        return best
    if 2 * spaced > len(texts) and (has_numbers or not header):
        return best if scores[best] >= spaced else " "
    # A header with delimiters over rows without them is a fault to report, not a single column.
    return best if scores[best] and not header else _NO_DELIMITER


def _named_header(rows: list[Row], candidates: Iterable[int], wanted: Sequence[str]) -> int | None:
    """The first candidate that has the most of the wanted names, if any has one."""
    keys = set(map(name_key, wanted))
    best, most = None, 0
    for i in candidates:
        if most == len(keys):
            break
        if (count := len(keys.intersection(map(name_key, rows[i].cells)))) > most:
            best, most = i, count
    return best


def _below_title(rows: list[Row], width: int) -> int:
    """How many rows are a title: lone cells of text, or any short rows above a full row of words."""
    reach = _commonest([row.reach for row in rows if len(row.cells) == width])
    full = next(i for i, row in enumerate(rows) if len(row.cells) == width and row.reach >= reach)
    if rows[full].is_words and not all(row.is_words for row in rows[full:]):
        return full
    for i, row in enumerate(rows[:full]):
        is_prose = row.filled == 1 or len(row.cells) > width
        if not is_prose or all(map(is_number, [cell for cell in row.cells if cell][:2])):
            return i
    return full


def _is_header_less_a_name(above: Row, full: Row, *below: Row, unit: str) -> bool:
    """Whether a row that was taken for a title is a header whose last name is empty. If either may be, refuse."""
    fits = len(above.cells) == len(full.cells) and above.filled == above.reach == full.reach - 1
    if not (fits and above.is_words and above.line + 1 == full.line):
        return False
    is_prose = above.cells[0].endswith(":") or (above.filled == 1 and " " in above.cells[0])
    if not is_prose or all(map(is_number, full.cells[: above.reach])):
        return True
    if full.is_words and any(_numeric_columns(below)[: above.reach]):
        return False  # as data, the full row would put a word in a named column of numbers
    raise _two_headers(above, full, unit)


def _numeric_columns(rows: Sequence[Row]) -> list[bool]:
    return [all(map(is_number, cells)) for cells in zip(*(row.cells for row in rows), strict=False)]


def _two_headers(first: Row, second: Row, unit: str) -> InputError:
    advice = "remove the other" if first.filled >= second.filled else "remove a title, or name every column"
    return InputError(f"either {unit} {first.line} or {second.line} may be the header; {advice}")


def _header_offset(rows: list[Row], unit: str) -> int:
    """Nothing names the header, so it must not look like data, nor the next row like a header."""
    first = rows[0]
    if all(is_number(cell) for cell in first.cells if cell):
        raise InputError(f"{unit} {first.line} holds numbers, not a header; add a row of column names")
    words = next((i for i, row in enumerate(rows) if not row.is_words), 0)
    if words < 2 or rows[words - 1].filled < first.filled:
        return 0
    last = rows[words - 1]
    if not any(_numeric_columns(rows[words:])):
        return 0
    if last.line > rows[words - 2].line + 1:  # an empty line sets the title apart
        return words - 1
    raise _two_headers(first, last, unit)


def _decimal(rows: list[Row], delimiter: str) -> str:
    cells = {cell for cell in set().union(*(row.cells for row in rows)) if "." in cell or "," in cell}
    marks = decimal_marks(cells)
    if len(marks) == 1:
        return marks.pop()
    if marks:
        return ""
    # Semicolons go with decimal commas, and all else with points, but only if the other mark is absent.
    usual, other = ",." if delimiter == ";" else ".,"
    return "" if any(other in cell and is_number(cell) for cell in cells) else usual
