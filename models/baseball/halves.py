"""What the readers of both kinds of play-by-play file share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.tables import row_error


def whole_numbers(table: pd.DataFrame, name: str, highest: int, lowest: int = 0) -> NDArray[np.int64]:
    values = table[name].to_numpy()
    require(table, name, (values >= lowest) & (values <= highest) & (values == values.round()), lowest, highest)
    return values.astype(np.int64)


def require(table: pd.DataFrame, name: str, allowed: Any, lowest: int | str, highest: int | str) -> None:
    """Refuse the first row that is not `allowed`."""
    if not allowed.all():
        place = int(np.argmin(allowed))
        value = table[name].iloc[place]
        wanted = f"{lowest} or {highest}" if isinstance(lowest, str) else f"a whole number from {lowest} to {highest}"
        fault = "has no value" if pd.isna(value) or value == "" else f"is {str(value)[:40]}, not {wanted}"
        raise row_error(table, table.index[place], f"{name} {fault}")


def run_starts(*keys: Any) -> NDArray[np.bool_]:
    """Which rows differ from the one before in any of these columns."""
    starts = np.ones(len(keys[0]), bool)
    starts[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return starts


class Halves:
    """The half-innings of rows that are in order of play."""

    def __init__(self, *keys: Any) -> None:
        starts = run_starts(*keys)
        self.of_row = np.cumsum(starts) - 1
        self.first = np.flatnonzero(starts)
        self.last = np.append(self.first[1:], len(starts)) - 1
        self.is_last = np.roll(starts, -1)

    def any(self, flags: Any) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(flags, self.first)

    def sift(self, faults: Mapping[str, Any], left_out: dict[str, int]) -> NDArray[np.bool_]:
        """The rows of half-innings with none of these faults. The others are counted under their first."""
        kept = np.ones(len(self.first), bool)
        for reason, faulty in faults.items():
            left_out[reason] = int(np.count_nonzero(kept & faulty))
            kept &= ~faulty
        return kept[self.of_row]
