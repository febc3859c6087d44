"""Files that commands write: checked before the work starts, and written whole or not at all."""

from __future__ import annotations

import io
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from abm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

TABLE_SUFFIXES = (".csv", ".parquet")
VIDEO_SUFFIXES = (".gif", ".mp4")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


class Output:
    """A file that can be written. `inputs` are texts that may name files which it must not replace."""

    def __init__(self, given: str, option: str, suffixes: Sequence[str], inputs: Iterable[str] = ()) -> None:
        self.given = given
        self.suffix = Path(given).suffix.lower()
        self.path = Path(os.path.expanduser(given)).resolve()
        if self.suffix not in suffixes:
            raise InputError(f"{option} takes a file that ends in {' or '.join(suffixes)}, not {given!r}")
        with self._explained():
            if not self.path.parent.is_dir():
                raise self._refusal(f"there is no folder {Path(given).parent}")
            if self.path.exists():
                if not self.path.is_file():
                    raise self._refusal("it is a folder" if self.path.is_dir() else "it is not a plain file")
                if not os.access(self.path, os.W_OK):
                    raise self._refusal("it is read-only")
                if any(os.path.isfile(text) and self.path.samefile(text) for text in inputs):
                    raise self._refusal("it is also an input")
            tempfile.TemporaryFile(dir=self.path.parent).close()

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"cannot write {self.given}: {reason}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._refusal(error.strerror or str(error)) from error

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A file that takes this one's place only once it is complete."""
        draft = self.path.with_name(f".abm-{secrets.token_hex(6)}.part")
        with self._explained():
            try:
                with draft.open("xb") as file:
                    if self.path.exists():
                        draft.chmod(self.path.stat().st_mode)
                    yield file
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)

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
