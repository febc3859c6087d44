"""`abm calibrate`: fit a model's parameters to data."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Annotated, Any

import typer

from abm.cli import options
from abm.cli.console import stderr, stdout
from abm.cli.failures import FAILED, explained_failures
from abm.cli.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, Output
from abm.cli.priors import parse_prior
from abm.errors import InputError
from abm.loading import load_model

if TYPE_CHECKING:
    from abm.calibration.fitting import Calibration


def calibrate_model(
    model: options.ModelName,
    data: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="A table with a time column and a column for each reporter.")
    ] = None,
    prior: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=PRIOR",
            help="A parameter to fit: LOW:HIGH, or SciPy's 'lognorm(0.5, scale=2)'. May be repeated.",
        ),
    ] = None,
    observed: Annotated[
        list[str] | None,
        typer.Option(metavar="REPORTER=VALUE", help="In place of FILE, a value at the end of a run. May be repeated."),
    ] = None,
    settings: options.Settings = None,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The file's column of times. By default, time.")
    ] = None,
    match: Annotated[
        list[str] | None,
        typer.Option(metavar="REPORTER=COLUMN", help="Fit only these columns, whatever their names. May be repeated."),
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The file's decimal mark, if it does not show which.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The worksheet, if there are several.")] = None,
    until: options.Until = None,
    budget: Annotated[int, typer.Option(metavar="N", help="Runs of the model, in all.")] = 10_000,
    distance: Annotated[
        str | None, typer.Option(metavar="KIND", help="learned (the default), scaled or euclidean.")
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(metavar="D", help="Accept runs within this distance; 0 for exact matches.")
    ] = None,
    draws: Annotated[
        int | None, typer.Option(metavar="N", help="Accept the nearest runs that are worth N independent draws.")
    ] = None,
    method: Annotated[str, typer.Option(metavar="KIND", help="smc or rejection.")] = "smc",
    level: Annotated[float, typer.Option(metavar="P", help="The probability in each interval.")] = 0.9,
    seed: options.Seed = None,
    engine: options.Engine = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the draws and their weights to .csv or .parquet.")
    ] = None,
    summary: Annotated[str | None, typer.Option(metavar="FILE", help="Write the summary to .csv or .parquet.")] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the posterior and predictions to .png, .svg or .pdf.")
    ] = None,
    traceback: options.Traceback = False,
) -> None:
    """Fit a model's parameters to data, and print their posterior."""
    with explained_failures(traceback):
        priors = options.split_settings(prior, "--prior", "bite=0:1")
        finals = options.split_settings(observed, "--observed", "zombies=120")
        columns = options.split_settings(match, "--match", "infected=in_bed")
        fixed = options.split_settings(settings)
        if not priors:
            raise InputError("name a parameter to fit, as in --prior bite=0:1")
        if (data is None) == (not finals):
            raise InputError("give a file of observations or --observed REPORTER=VALUE; one, not both")
        if data is None and (time or columns or decimal or sheet):
            raise InputError("--time, --match, --decimal and --sheet describe a file, and there is none")
        files = _outputs({"out": out, "summary": summary, "plot": plot}, [data or "", *fixed.values()])
        cls = load_model(model)

        from abm.calibration.fitting import calibrate
        from abm.calibration.observations import read_observations
        from abm.running import Constructor, parse_parameters
        from abm.stats.approximate.runs import FailedSimulationsWarning

        warnings.simplefilter("ignore", FailedSimulationsWarning)  # it is a note too
        mark: Any = decimal
        fit = calibrate(
            cls,
            {name: parse_prior(Constructor(cls).parameter(name), text) for name, text in priors.items()},
            finals if data is None else read_observations(data, time, columns, decimal=mark, sheet=sheet),
            parse_parameters(cls, fixed),
            budget=budget,
            until=until,
            distance=distance,
            tolerance=tolerance,
            draws=draws,
            method=method,
            level=level,
            rng=seed,
            engine=engine.value if engine else None,
            workers=workers,
            executor=cluster,
        )
        print(repr(fit), file=stdout.file)
        if traceback and len(fit.failures):
            stderr.print(fit.failures["traceback"].iloc[0].rstrip())
        if len(fit.draws):
            _write(fit, files)
    if len(fit.failures) or not len(fit.draws):
        raise typer.Exit(FAILED)


def _outputs(given: dict[str, str | None], inputs: list[str]) -> dict[str, Output]:
    files = {
        name: Output(path, f"--{name}", FIGURE_SUFFIXES if name == "plot" else TABLE_SUFFIXES, inputs)
        for name, path in given.items()
        if path is not None
    }
    if len({file.path for file in files.values()}) < len(files):
        raise InputError("--out and --summary name the same file")
    return files


def _write(fit: Calibration, files: dict[str, Output]) -> None:
    for name, file in files.items():
        if name == "out":
            draws = fit.draws.rename(columns={"weight": "weight (parameter)"})
            file.write_table(draws.assign(weight=fit.weights))
        elif name == "summary":
            file.write_table(fit.summary().reset_index())
        else:
            file.write_figure(fit.plot())
        stdout.print(f"Wrote {file.given}", soft_wrap=True)
