"""The bulk of a networkx graph, which is far too slow to copy or digest an object at a time."""

import gc
from typing import Any

import numpy as np

_PLAIN = {type(None), bool, int, float, str, np.int64, np.float64, tuple, list, dict}
_DEEPEST = 8  # which also ends the search in a list that holds itself


def plain_tables(value: Any) -> dict[str, dict[Any, Any]]:
    """If it is a graph, those of its dicts that `repr` shows in full and `pickle` copies, by attribute."""
    if not any(cls.__module__ == "networkx.classes.graph" for cls in type(value).__mro__):
        return {}
    return {name: part for name, part in vars(value).items() if type(part) is dict and _is_plain(part)}


def _is_plain(table: dict[Any, Any]) -> bool:
    level = [table]
    for _ in range(_DEEPEST):
        if not _PLAIN.issuperset(map(type, level)):
            return False
        level = gc.get_referents(*level)
    return not level
