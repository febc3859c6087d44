"""The `abm` command. Commands import Mesa, NumPy and the like only when they run, so that help is quick."""

from typing import Annotated

import typer

from abm.cli.bootstrap import bootstrap_file
from abm.cli.calibrate import calibrate_model
from abm.cli.expectancy import show_run_expectancy
from abm.cli.experiment import run_experiment
from abm.cli.listing import list_models
from abm.cli.run import run_model
from abm.cli.serve import serve_models

# Plain help and usage errors: Rich would read brackets in them as markup.
app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("list")(list_models)
app.command("run")(run_model)
app.command("experiment")(run_experiment)
app.command("calibrate")(calibrate_model)
app.command("bootstrap")(bootstrap_file)
app.command("run-expectancy")(show_run_expectancy)
app.command("serve")(serve_models)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"abm {version('abm-sim')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Run agent-based models: the shipped ones, or your own."""


def main() -> None:
    app(prog_name="abm")
