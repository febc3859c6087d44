"""Libraries that come with one of the package's extras."""

import shlex
import sys
from importlib import import_module
from typing import Any

from abm.errors import InputError


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        advice = f"run: {install_command(extra)}"
        raise InputError(f"this needs {module.partition('.')[0]}, from the {extra} extra; {advice}") from error


def install_command(extra: str) -> str:
    """It names the extra's packages, so it works however abm came: from a folder, a wheel or a git URL."""
    from importlib.metadata import requires

    listed = (line.partition(";") for line in requires("abm-sim") or ())
    wanted = [package.strip() for package, _, marker in listed if f'extra == "{extra}"' in marker]
    return shlex.join([sys.executable, "-m", "pip", "install", *wanted])
