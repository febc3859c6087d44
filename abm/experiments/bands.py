"""Every run's value at shared times, read from the stored series in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Parts = Iterable[tuple[NDArray[np.intp], pa.Table]]
_MOST_TIMES = 1001
_MOST_CELLS = 4_000_000
_CELLS_AT_ONCE = 100_000  # to summarise, which takes several times their memory


def shared_times(parts: Parts, ends: NDArray[np.float64]) -> NDArray[np.float64]:
    """The times of the regular records, and the latest end. Each run's own last moment would swamp them."""
    latest = np.nanmax(ends)
    times = np.array([0.0, latest])
    for rows, table in parts:
        recorded = table["time"].to_numpy()
        times = np.union1d(times, recorded[recorded < ends[rows]])
        if len(times) > _MOST_TIMES:
            return np.linspace(0, latest, _MOST_TIMES)
    return times if latest else times[:1]


def values_at(
    times: NDArray[np.float64], read: Callable[[], Parts], ends: NDArray[np.float64], carried: NDArray[np.bool_]
) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """Some of the times, and for each a row of every run's latest record by then.

    After its end a run has NaN, unless it is `carried`.
    """
    width, step = (max(1, cells // len(ends)) for cells in (_MOST_CELLS, _CELLS_AT_ONCE))
    for start in range(0, len(times), width):
        block = times[start : start + width]
        values = np.full((len(block), len(ends)), np.nan)
        for rows, table in read():
            runs, places = np.unique(rows, return_inverse=True)
            latest = np.full((len(block) + 1, len(runs)), -1)
            np.maximum.at(latest, (np.searchsorted(block, table["time"].to_numpy()), places), np.arange(len(rows)))
            recorded = np.append(table.column(1).cast(pa.float64(), safe=False).to_numpy(), np.nan)
            values[:, runs] = recorded[np.maximum.accumulate(latest[:-1])]
        for first in range(0, len(block), step):
            some = slice(first, first + step)
            yield block[some], np.where(carried | (ends >= block[some, None]), values[some], np.nan)
