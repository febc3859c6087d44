"""Telling a modeller's own code from the framework's and other libraries'."""

import functools
import sysconfig
from pathlib import Path

import abm

_FRAMEWORK = Path(abm.__file__).resolve().parent
_STANDARD = Path(sysconfig.get_path("stdlib")).resolve()
_INSTALLED = [Path(sysconfig.get_path(kind)).resolve() for kind in ("purelib", "platlib")]


@functools.cache
def is_framework(filename: str) -> bool:
    """Whether this is abm's, Mesa's or Python's own code. The shipped models count as a modeller's."""
    if filename.startswith("<"):
        return filename.startswith("<frozen")
    path = Path(filename).resolve()
    if path.is_relative_to(_FRAMEWORK):
        return not path.is_relative_to(_FRAMEWORK / "models")
    if any(map(path.is_relative_to, _INSTALLED)):
        return any(path.is_relative_to(folder / "mesa") for folder in _INSTALLED)
    # In a checkout, the figures' folder lies beside the package.
    return path.is_relative_to(_STANDARD) or path.is_relative_to(_FRAMEWORK.with_name("visualizations"))


@functools.cache
def is_library(filename: str) -> bool:
    """Whether a message should point past this file: it is the framework's, or another installed package's."""
    if is_framework(filename) or filename.endswith(".pyx"):
        return True
    path = Path(filename).resolve()
    return not path.is_relative_to(_FRAMEWORK) and any(map(path.is_relative_to, _INSTALLED))
