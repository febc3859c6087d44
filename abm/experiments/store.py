"""Writing a folder of results, so that a stop at any moment leaves only whole runs."""

from __future__ import annotations

import json
import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Self

import filelock
import pyarrow.parquet as pq

from abm.errors import InputError
from abm.experiments.columns import stacked
from abm.experiments.folder import FORMAT, MANIFEST, RUNS, SERIES, part_names, read_manifest
from abm.experiments.simulation import MOST_ROWS, Rows

_LOCK, _DRAFT = ".lock", ".draft"
_SECONDS_BETWEEN_PARTS = 1.0


class Store:
    """The one writer of a folder. `manifest` is None until an experiment has begun there."""

    def __init__(self, folder: Path, durable: bool = True) -> None:
        self.folder, self._durable = folder, durable
        self.manifest: dict[str, Any] | None = None
        self._lock = filelock.FileLock(folder / _LOCK, timeout=0)
        self._waiting: list[Rows] = []
        self._written_at = -float("inf")
        self._next_part = 0

    def __enter__(self) -> Self:
        with self._explained():
            if self.folder.exists() and not self.folder.is_dir():
                raise InputError(f"{self.folder} is a file, and results need a folder")
            self.folder.mkdir(parents=True, exist_ok=True)
            if (self.folder / MANIFEST).exists():
                read_manifest(self.folder)  # before the lock is left in what may be someone else's folder
            elif any(not path.name.startswith(".") for path in self.folder.iterdir()):
                raise InputError(f"{self.folder} has other files in it; give a new or empty folder")
            try:
                self._lock.acquire()
            except filelock.Timeout:
                raise InputError(f"another experiment is writing to {self.folder}") from None
        self.manifest = read_manifest(self.folder) if (self.folder / MANIFEST).exists() else None
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.flush()
        finally:
            self._lock.release()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kept = "; the stored runs are safe, and the same command finishes the rest" if self.manifest else ""
            raise InputError(f"cannot write to {self.folder}: {error.strerror or error}{kept}") from error

    def begin(self, manifest: dict[str, Any], session: dict[str, Any]) -> int:
        """Start or take up this experiment, or refuse to. Returns the session's number."""
        sessions = []
        if self.manifest is not None:
            self._refuse_another(self.manifest, manifest, session)
            sessions = list(self.manifest["sessions"])
            manifest = self.manifest | {"files": self.manifest["files"] | manifest["files"]}
        if sessions[-1:] != [session]:
            sessions.append(session)
        manifest = {"format": FORMAT} | manifest | {"sessions": sessions}
        with self._explained():
            if manifest != self.manifest:
                text = json.dumps(manifest, indent=1, allow_nan=False) + "\n"
                self._write(self.folder / MANIFEST, lambda file: file.write(text.encode()))
            self.manifest = manifest
            for name in (RUNS, SERIES):
                (self.folder / name).mkdir(exist_ok=True)
            complete = set(part_names(self.folder))
            for path in (self.folder / SERIES).glob("[0-9]*.parquet"):
                if path.name not in complete and path.stem.isdecimal():
                    path.unlink()
        self._next_part = max((int(Path(name).stem) + 1 for name in complete), default=0)
        return len(sessions) - 1

    def _refuse_another(self, old: dict[str, Any], new: dict[str, Any], session: dict[str, Any]) -> None:
        def refusal(cause: str) -> InputError:
            return InputError(f"{self.folder} holds {cause}; give another folder")

        for name in ("model", "seed"):
            if old[name] != new[name]:
                raise refusal(f"a different experiment: its {name} is {old[name]}, not {new[name]}")
        before, now = old["sessions"][-1]["versions"], session["versions"]
        for name, value in json.loads(json.dumps(new["identity"])).items():
            if (stored := old["identity"].get(name)) == value:
                continue
            if name != "code":
                raise refusal(f"a different experiment: {_difference(name, stored, value)}")
            if before["python"].split(".")[:2] != now["python"].split(".")[:2]:
                raise refusal(f"runs made on Python {before['python']}, whose code this Python cannot compare")
            raise refusal(f"runs of {old['model']} from before its code, or a global that it uses, was changed")
        for path, digest in new["files"].items():
            if old["files"].get(path, digest) != digest:
                raise refusal(f"runs from before {path} was changed")
        if changed := [f"{name} {was}" for name, was in before.items() if now.get(name) != was]:
            message = f"the stored runs were made with {', '.join(changed)}; other versions may draw other numbers"
            warnings.warn(message, stacklevel=1)

    def add(self, rows: Rows) -> None:
        self._waiting.append(rows)

    def flush_if_due(self) -> None:
        large = sum(len(rows.series) for rows in self._waiting) >= MOST_ROWS
        if large or time.monotonic() - self._written_at >= _SECONDS_BETWEEN_PARTS:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        name = f"{self._next_part:08d}.parquet"
        self._next_part += 1
        with self._explained():
            self._write_part(self.folder / SERIES / name, [rows.series for rows in waiting])
            self._write_part(self.folder / RUNS / name, [rows.runs for rows in waiting])
        self._written_at = time.monotonic()

    def _write_part(self, path: Path, tables: list[Any]) -> None:
        self._write(path, lambda file: pq.write_table(stacked(tables), file, write_page_checksum=True))

    def _write(self, path: Path, write: Callable[[BinaryIO], object]) -> None:
        draft = self.folder / _DRAFT
        try:
            with draft.open("wb") as file:
                write(file)
                file.flush()
                if self._durable:
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _difference(name: str, stored: Any, given: Any) -> str:
    if isinstance(stored, dict) and isinstance(given, dict):
        inner = next(key for key in (*stored, *given) if stored.get(key, ...) != given.get(key, ...))
        if (name, inner) == ("design", "points"):
            return "its sample has other points"
        return _difference(f"{name} {inner}", stored.get(inner), given.get(inner))
    stored, given = ("unset" if value is None else json.dumps(value) for value in (stored, given))
    return f"{name} is {stored} there, and {given} here"
