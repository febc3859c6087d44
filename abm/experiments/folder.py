"""Reading a folder of results. docs/result-format.md describes it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from abm.errors import InputError

FORMAT = 1
MANIFEST, RUNS, SERIES = "manifest.json", "runs", "series"
_ENTRIES = {"model": str, "seed": int, "columns": list, "identity": dict, "files": dict, "sessions": list}


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} holds no experiment: {cause}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    version = manifest.get("format") if isinstance(manifest, dict) else None
    if isinstance(version, int) and version > FORMAT and "identity" in manifest:
        raise InputError(f"{folder} is in format {version}, and this abm reads up to {FORMAT}; upgrade abm")
    if version != FORMAT or not all(isinstance(manifest.get(name), kind) for name, kind in _ENTRIES.items()):
        raise InputError(f"{path} is not the manifest of an abm experiment")
    return dict(manifest)


def part_names(folder: Path) -> list[str]:
    """The parts that are complete, oldest first. A part's runs are written after its series."""
    return sorted(path.name for path in (folder / RUNS).glob("[0-9]*.parquet") if path.stem.isdecimal())


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with path.open("rb") as file:
            yield pq.ParquetFile(file, page_checksum_verification=True)
    except (OSError, pa.ArrowInvalid) as error:
        cause = getattr(error, "strerror", None) or "it is damaged"
        mend = f"delete {Path(RUNS, path.name)} there, and repeat the experiment to make its runs again"
        raise InputError(f"cannot read {path}: {cause}; {mend}") from error


def read_part(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """The part, or whichever of these columns it has."""
    with _opened(path) as file:
        return file.read(columns and [name for name in columns if name in file.schema_arrow.names], use_threads=False)
