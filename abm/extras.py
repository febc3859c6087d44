"""Libraries that come with one of the package's extras."""

from importlib import import_module
from typing import Any

from abm.errors import InputError


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        advice = f"""in abm's folder, run: pip install ".[{extra}]\""""
        raise InputError(f"this needs {module.partition('.')[0]}, from the {extra} extra; {advice}") from error
