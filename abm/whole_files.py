"""A file that is checked before the work starts, and written whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from abm.errors import InputError
from abm.supervision import remove_at_end


class WholeFile:
    """`inputs` are texts that may name files which it must not replace."""

    def __init__(self, given: str | os.PathLike[str], inputs: Iterable[str] = ()) -> None:
        self.given = given
        self.path = Path(os.path.expanduser(given)).resolve()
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
            remove_at_end(draft)
            try:
                with draft.open("xb") as file:
                    if self.path.exists():
                        draft.chmod(self.path.stat().st_mode)
                    yield file
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)
