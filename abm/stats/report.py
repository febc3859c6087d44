"""What the result of every tool can do: give a table, print itself and plot."""

from __future__ import annotations

import html
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Report(ABC):
    """A subclass that is a dataclass must say `repr=False`, or it prints as its fields."""

    _figure: ClassVar[str]  # "module:function" in abm.visualizations.stats, which loads only if a figure is wanted
    notes: Sequence[str]  # what a reader must know before trusting the numbers

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """The numbers, as a table."""

    @abstractmethod
    def _heading(self) -> str:
        """One line that says what was done."""

    def _printed_table(self) -> pd.DataFrame:
        """For a result whose summary is too wide to read."""
        return self.summary()

    def plot(self, **options: Any) -> Figure:
        figure: Figure = pkgutil.resolve_name(f"abm.visualizations.stats.{self._figure}")(self, **options)
        return figure

    def __repr__(self) -> str:
        table = self._printed_table().to_string(float_format=_rounded, max_rows=_MOST_ROWS)
        return "\n".join([self._heading(), table, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        table = self._printed_table().to_html(float_format=_rounded, max_rows=_MOST_ROWS)
        notes = "".join(f"<p>Note: {html.escape(note)}</p>" for note in self.notes)
        return f"<p>{html.escape(self._heading())}</p>{table}{notes}"


_MOST_ROWS = 60


def _rounded(number: float) -> str:
    return f"{number:.5g}"
