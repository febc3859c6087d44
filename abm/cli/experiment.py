"""`abm experiment`: many runs of a model over a design, with error bars."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Annotated, Any

import typer

from abm.cli import options
from abm.cli.console import print_rows, stderr, stdout
from abm.cli.failures import FAILED, explained_failures
from abm.cli.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, Output
from abm.cli.requests import Request, read_request
from abm.errors import InputError
from abm.loading import load_model

if TYPE_CHECKING:
    import pandas as pd

    from abm.experiments import Results

_MOST_ROWS = 60


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def run_experiment(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A name from `abm list`, FILE.py:Class, or an experiment's .toml.")
    ],
    vary: Annotated[
        list[str] | None,
        _option("NAME=A,B,C", "Values to try, or FIRST:LAST:STEP; with --sample, LOW:HIGH. May be repeated."),
    ] = None,
    settings: options.Settings = None,
    scenarios: Annotated[str | None, _option("FILE", "A table with a row for each setting.")] = None,
    sample: Annotated[str | None, _option("KIND", "latin or sobol; for sensitivity, saltelli or morris.")] = None,
    points: Annotated[int | None, _option("N", "The size of the sample.")] = None,
    until: options.Until = None,
    every: Annotated[float | None, _option("T", "Time between records for --out and --bands. By default 1.")] = None,
    no_series: Annotated[bool, typer.Option("--no-series", help="Record only the first and last state.")] = False,
    replicates: Annotated[int | None, _option("N", "Runs at each setting. By default 1.")] = None,
    precision: Annotated[
        list[str] | None, _option("REPORTER=H", "Add replicates until the 95% interval is the mean ± H.")
    ] = None,
    max_replicates: Annotated[int | None, _option("N", "Where --precision gives up. By default 10,000.")] = None,
    seed: options.Seed = None,
    engine: options.Engine = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    out: Annotated[str | None, _option("DIR", "Store runs here as they come, or finish those that are there.")] = None,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Do stored runs that failed again.")] = False,
    summary: Annotated[str | None, _option("FILE", "Write the summary to .csv or .parquet.")] = None,
    plot: Annotated[str | None, _option("FILE", "Draw the summary to .png, .svg or .pdf.")] = None,
    bands: Annotated[str | None, _option("FILE", "Draw bands over time to .png, .svg or .pdf.")] = None,
    traceback: options.Traceback = False,
) -> None:
    """Run a model many times over a design, and print means with their errors."""
    with explained_failures(traceback):
        request = read_request(model) if model.lower().endswith(".toml") else Request(model)
        request.amend(
            vary=options.split_settings(vary, "--vary", "size=20,50"),
            set=options.split_settings(settings),
            precision=options.split_settings(precision, "--precision", "share=0.01"),
            scenarios=scenarios,
            sample=sample,
            points=points,
            until=until,
            every=every,
            no_series=no_series,
            replicates=replicates,
            max_replicates=max_replicates,
            seed=seed,
            engine=engine.value if engine else None,
            workers=workers,
            cluster=cluster,
            out=out,
            retry_failed=retry_failed,
            summary=summary,
            plot=plot,
            bands=bands,
        )
        failed = _carry_out(request, traceback)
    if failed:
        raise typer.Exit(FAILED)


def _carry_out(request: Request, whole_traceback: bool) -> bool:
    """Returns whether any run failed."""
    inputs = [str(text) for text in (request.scenarios, *request.set.values())]
    inputs += [text for values in request.vary.values() for text in str(values).split(",")]
    wanted = {"summary": TABLE_SUFFIXES, "plot": FIGURE_SUFFIXES, "bands": FIGURE_SUFFIXES}
    files = {
        name: Output(given, f"--{name}", suffixes, inputs)
        for name, suffixes in wanted.items()
        if (given := getattr(request, name)) is not None
    }
    if len({file.path for file in files.values()}) < len(files):
        raise InputError("--plot and --bands name the same file")
    cls = load_model(request.model)

    from abm.experiments.sensitivity import MEASURES
    from abm.experiments.study import FailedRunsWarning, experiment
    from abm.running import Constructor

    warnings.simplefilter("ignore", FailedRunsWarning)
    try:
        results = experiment(cls, **request.arguments(Constructor(cls)))
    except KeyboardInterrupt:
        if request.out is not None:
            stderr.print(f"The finished runs are in {request.out}, and the same command does the rest.")
        raise
    _print_heading(results, request.out)
    if len(results.failures):
        _print_failure(results, whole_traceback)
    if len(results.failures) == len(results):
        return True
    analysed = request.sample in MEASURES and not len(results.failures)
    table = results.sensitivity() if analysed else results.summary()
    _print_table(table, len(results.parameters))
    for name, file in files.items():
        if name == "summary":
            file.write_table(table)
        else:
            from abm.visualizations import experiments as figures

            of_summary = figures.plot_sensitivity if analysed else figures.plot_summary
            file.write_figure(figures.plot_bands(results) if name == "bands" else of_summary(results))
        stdout.print(f"Wrote {file.given}", soft_wrap=True)
    return len(results.failures) > 0


def _print_heading(results: Results, out: str | None) -> None:
    ends = ", ".join(f"{count:,} {status}" for status, count in results.runs["status"].value_counts().items())
    rows = [
        ("model", results.manifest["model"]),
        ("seed", str(results.seed)),
        ("settings", f"{len(results.settings):,}"),
        ("runs", f"{len(results):,} ({ends})"),
        ("stored", "nowhere; --out DIR keeps the runs" if out is None else f"in {out}"),
    ]
    print_rows(rows)


def _print_table(table: pd.DataFrame, parameters: int) -> None:
    """Plain text, because Rich would fold the numbers of a wide table."""
    labels = dict.fromkeys(table.columns[:parameters], str) if "mean" in table else {}
    unused = [name for name in ("stopped", "failed", "missing") if name in table and not table[name].any()]
    shown = table.drop(columns=[*unused, "sd", "5%", "50%", "95%"], errors="ignore").head(_MOST_ROWS)
    if "point" in labels:
        labels = {}
    print(file=stdout.file)
    print(shown.to_string(index=False, float_format="{:.5g}".format, formatters=labels), file=stdout.file)
    if len(table) > _MOST_ROWS:
        stdout.print(f"... and {len(table) - _MOST_ROWS:,} more rows, which --summary FILE writes")


def _print_failure(results: Results, whole_traceback: bool) -> None:
    first = results.failures.to_dict("records")[0]
    error, text = first.pop("error"), first.pop("traceback")
    where = ", ".join(f"{name} {value}" for name, value in first.items())
    stderr.print(f"Error: {len(results.failures):,} of {len(results):,} runs failed. The first was at {where}:")
    stderr.print(text.rstrip() if whole_traceback and text else f"  {error}\nAdd --traceback to see how it got there.")
