"""The tables and figures that commands write."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abm.errors import InputError
from abm.whole_files import WholeFile

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

TABLE_SUFFIXES = (".csv", ".parquet")
VIDEO_SUFFIXES = (".gif", ".mp4")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


class Output(WholeFile):
    """The file that an option names."""

    def __init__(self, given: str, option: str, suffixes: Sequence[str], inputs: Iterable[str] = ()) -> None:
        self.suffix = Path(given).suffix.lower()
        if self.suffix not in suffixes:
            raise InputError(f"{option} takes a file that ends in {' or '.join(suffixes)}, not {given!r}")
        super().__init__(given, inputs)

    def write_figure(self, figure: Figure) -> None:
        with self.open() as file:
            figure.savefig(file, format=self.suffix[1:])

    def write_table(self, table: pd.DataFrame) -> None:
        """Write the columns, without the index."""
        from abm.tables.writing import csv_bytes, member_names

        with self.open() as file:
            if self.suffix == ".csv":
                file.write(csv_bytes(table))
                return
            table = table.rename(columns=str)
            for name in [name for name in table if table[name].dtype.kind not in "biuf"]:
                table[name] = _arrow_column(member_names(table[name]))
            table.to_parquet(file, index=False)


def _arrow_column(column: pd.Series[Any]) -> pd.Series[Any]:
    """The column as it is if Parquet can hold it, or else as text."""
    try:
        column.to_frame().to_parquet(io.BytesIO())
    except (ValueError, TypeError, NotImplementedError, OverflowError):
        return column.map(str, na_action="ignore")
    return column
