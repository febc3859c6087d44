"""Which of a file's columns are the ones that a caller names."""

import difflib
import functools
import re
from collections.abc import Sequence

from abm.errors import InputError

_NAMES_LISTED = 12


@functools.lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.lstrip("#").strip().casefold())


def distinct_names(header: Sequence[str]) -> list[str]:
    """The header, with a second `x` as `x.1`, and a nameless third column as `column 3`."""
    names: dict[str, None] = {}
    for i, cell in enumerate(header):
        name = stem = cell or f"column {i + 1}"
        copies = 0
        while name in names or (copies and name in header):
            copies += 1
            name = f"{stem}.{copies}"
        names[name] = None
    return list(names)


def find_columns(header: Sequence[str], required: Sequence[str], optional: Sequence[str]) -> dict[str, list[int]]:
    """For each name that is found, the positions that have it. An exact spelling excludes all others."""
    asked = [*required, *optional]
    found = {}
    for name in asked:
        exact = [i for i, cell in enumerate(header) if cell == name.strip()]
        loose = [i for i, cell in enumerate(header) if name_key(cell) == name_key(name) and cell not in asked]
        if exact or loose:
            found[name] = exact or loose
    if lacking := [name for name in required if name not in found]:
        others = [cell for cell in header if cell and cell not in asked]
        close = difflib.get_close_matches(lacking[0], others, n=1) if len(lacking) == 1 else []
        listed = ", ".join(repr(cell[:40]) for cell in header[:_NAMES_LISTED])
        rest = f" and {len(header) - _NAMES_LISTED} more" if len(header) > _NAMES_LISTED else ""
        hint = f"is {close[0]!r} meant?" if close else f"its columns are {listed}{rest}"
        raise InputError(f"has no column {', '.join(map(repr, lacking))}; {hint}")
    return found
