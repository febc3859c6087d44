"""Telling a modeller's own code from the framework's and other libraries'."""

import functools
import sysconfig
from pathlib import Path

import abm

_FRAMEWORK = Path(abm.__file__).resolve().parent
_LIBRARIES = [_FRAMEWORK, *(Path(sysconfig.get_path(k)).resolve() for k in ("stdlib", "purelib", "platlib"))]


@functools.cache
def is_library(filename: str) -> bool:
    """The shipped models count as a modeller's own."""
    if filename.startswith("<"):
        return filename.startswith("<frozen")
    path = Path(filename).resolve()
    return not path.is_relative_to(_FRAMEWORK / "models") and any(map(path.is_relative_to, _LIBRARIES))
