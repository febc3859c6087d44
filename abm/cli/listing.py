"""`abm list`: the shipped models, or one model's parameters."""

import inspect
from typing import Annotated, Any

import typer

from abm.cli import options
from abm.cli.console import print_rows, stdout
from abm.cli.failures import explained_failures
from abm.explanations import as_typed, first_line
from abm.loading import load_model, shipped_models


def list_models(
    model: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="A shipped model's name, or FILE.py:Class.")
    ] = None,
    traceback: options.Traceback = False,
) -> None:
    """List the shipped models, or one model's parameters."""
    with explained_failures(traceback):
        if model is not None:
            describe(load_model(model))
            return
        print_rows((name, description) for name, (_, _, description) in shipped_models().items())
        stdout.print(
            "\n`abm list MODEL` shows a model's parameters, `abm run MODEL` runs it, and `abm serve` plays it."
        )


def describe(cls: type) -> None:
    from abm.model import Model
    from abm.running import parameters_of

    stdout.print(": ".join(filter(None, [cls.__name__, first_line(cls)])), end="\n\n")
    rows = [
        (name, _default(parameter.default), "; ".join(filter(None, [parameter.help, parameter.limits])))
        for name, parameter in parameters_of(cls).items()
    ]
    if rows:
        print_rows(rows, ("parameter", "default", "meaning"))
    else:
        stdout.print("It has no parameters.")
    if issubclass(cls, Model) and cls.reporters:
        stdout.print()
        print_rows(((name, first_line(getattr(cls, name))) for name in cls.reporters), ("reporter", "meaning"))


def _default(value: Any) -> str:
    return "(required)" if value is inspect.Parameter.empty else as_typed(value)
