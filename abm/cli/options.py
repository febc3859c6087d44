"""Arguments and options that several commands share."""

import enum
from typing import Annotated

import typer

from abm.errors import InputError


class EngineName(enum.StrEnum):
    auto = "auto"
    compiled = "compiled"
    python = "python"


ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="A name from `abm list`, or FILE.py:Class.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter. May be repeated.")
]
Until = Annotated[float | None, typer.Option(metavar="T", help="Run to this time. By default, to the model's horizon.")]
Seed = Annotated[int | None, typer.Option(metavar="S", help="The seed. By default a new one, which is shown.")]
Engine = Annotated[EngineName | None, typer.Option(help="By default auto, which compiles if it can.")]
Workers = Annotated[int | None, typer.Option(metavar="W", help="Processes. By default, one for each core.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")]
Traceback = Annotated[bool, typer.Option("--traceback", help="On an error, show Python's whole traceback.")]


def split_settings(settings: list[str] | None, option: str = "--set", example: str = "size=50") -> dict[str, str]:
    """The text for each name. The later of two wins, so that a command can be amended at its end."""
    texts = {}
    for setting in settings or ():
        name, equals, text = setting.partition("=")
        if not equals or not name.strip():
            raise InputError(f"{option} takes NAME=VALUE, as in {option} {example}; not {setting!r}")
        texts[name.strip()] = text
    return texts
