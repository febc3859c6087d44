"""A table to which rules add a row for each event."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm import kinds
from abm.engine.markers import Component, Static, interpreted, unchecked
from abm.errors import DefinitionError, FieldError
from abm.memory import require_memory
from abm.population import Column

if TYPE_CHECKING:
    from abm.model import Model

# Full pages are set aside, never copied, so memory follows the rows.
_FIRST_PAGE, _LARGEST_PAGE, _GROWTH = 256, 2**19, 8


@dataclass(frozen=True)
class Heading(Static):
    hints: tuple[tuple[str, Any], ...]


@functools.lru_cache(maxsize=64)
def kinds_under(heading: Heading) -> dict[str, kinds.Kind]:
    found = {name: kinds.kind_of(hint) for name, hint in heading.hints}
    for name, kind in found.items():
        if not isinstance(kind, kinds.Number | kinds.Text | kinds.Choice):
            raise DefinitionError(f"the column {name!r} must hold a bool, number, str or enum (an agent's unique_id)")
    return found


class EventLog(Component):
    """Columns are declared by type, as fields are: `EventLog(model, time=float, buyer=int)`."""

    def __init__(self, model: Model, /, **columns: Any) -> None:
        if not columns:
            raise DefinitionError("an EventLog needs columns, as in abm.EventLog(self, time=float, buyer=int)")
        self._population = model._population
        self._heading = Heading(tuple(columns.items()))
        self._full: list[list[NDArray[Any]]] = []
        self._set_aside = 0
        self._start_page(_FIRST_PAGE)

    def _start_page(self, length: int) -> None:
        self._page = tuple(Column(kind, length) for kind in kinds_under(self._heading).values())
        self._length, self._used = length, 0

    def _filled(self) -> list[NDArray[Any]]:
        return [np.asarray(column.values)[: self._used] for column in self._page]

    @interpreted
    def _turn_page(self) -> None:
        self._full.append(self._filled())
        self._set_aside += self._used
        # Stop while there is still room to copy the rows into a table.
        require_memory(self._set_aside, "rows of an event log", sum(part.itemsize for part in self._full[-1]))
        self._start_page(min(_GROWTH * self._length, _LARGEST_PAGE))

    @unchecked
    def _new_row(self) -> int:
        if self._used == self._length:
            self._turn_page()
        self._used += 1
        return self._used - 1

    def add(self, /, **values: Any) -> None:
        """Add a row, with a value for every column. Each is checked as a field's would be."""
        columns = kinds_under(self._heading)
        if values.keys() != columns.keys():
            raise FieldError(f"a row of this log has {', '.join(columns)}; not {', '.join(values) or 'nothing'}")
        codes = [kind.encode(kind.fit(values[name], name), self._population) for name, kind in columns.items()]
        row = self._new_row()
        for column, code in zip(self._page, codes, strict=True):
            column.values[row] = code

    def __len__(self) -> int:
        return self._set_aside + self._used

    def table(self) -> pd.DataFrame:
        """A copy of the rows, in the order they were added. An enum's column is as `Model.column` gives it."""
        pieces = zip(*self._full, self._filled(), strict=True)
        columns = {
            name: kind.decode_many(np.concatenate(parts), self._population)
            for (name, kind), parts in zip(kinds_under(self._heading).items(), pieces, strict=True)
        }
        return pd.DataFrame(columns, copy=False)
