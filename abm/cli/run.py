"""`abm run`: one run of a model, with a summary, a table and a figure."""

from __future__ import annotations

import enum
import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from abm.cli import options
from abm.cli.console import print_rows, progress_bar, stdout
from abm.cli.failures import explained_failures
from abm.cli.listing import describe
from abm.cli.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, VIDEO_SUFFIXES, Output
from abm.errors import InputError
from abm.loading import load_model

if TYPE_CHECKING:
    import pandas as pd

    from abm.running import Run


def run_model(
    model: options.ModelName,
    settings: options.Settings = None,
    until: options.Until = None,
    seed: options.Seed = None,
    engine: options.Engine = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write time and the reporters to .csv or .parquet.")
    ] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the space and the curves to .png, .svg or .pdf.")
    ] = None,
    video: Annotated[str | None, typer.Option(metavar="FILE", help="Film the space to .gif or .mp4.")] = None,
    frames: Annotated[
        int | None, typer.Option(metavar="N", help="Frames in --video after the first. By default up to 100.")
    ] = None,
    zoom: Annotated[str | None, typer.Option(metavar="VIEW", help="For orbits in --video: outer or inner.")] = None,
    every: Annotated[
        float | None,
        typer.Option(metavar="T", help="Time between records for --out and --plot. By default 1."),
    ] = None,
    color_by: Annotated[
        str | None,
        typer.Option(metavar="FIELD", help="Colour agents in --plot and --video by this field, or agent_class."),
    ] = None,
    params: Annotated[bool, typer.Option("--params", help="List the model's parameters, and do not run.")] = False,
    traceback: options.Traceback = False,
) -> None:
    """Run a model, and print a summary."""
    with explained_failures(traceback):
        if params:
            describe(load_model(model))
            return
        texts = options.split_settings(settings)
        if until is not None and not until >= 0:
            raise InputError(f"--until must be 0 or more, not {until:g}")
        if every is not None and not every > 0:
            raise InputError(f"--every must be above 0, not {every:g}")
        for name in {"seed", "rng"}.intersection(texts):
            raise InputError(f"the seed is not a parameter; use --seed {texts[name]}")
        table_file = None if out is None else Output(out, "--out", TABLE_SUFFIXES, texts.values())
        figure_file = None if plot is None else Output(plot, "--plot", FIGURE_SUFFIXES, texts.values())
        video_file = None if video is None else Output(video, "--video", VIDEO_SUFFIXES, texts.values())
        if video is None and (frames is not None or zoom is not None):
            raise InputError("--frames and --zoom go with --video")
        cls = load_model(model)

        from abm.declarations import MISSING
        from abm.running import Run, parse_parameters

        run = Run(
            cls,
            parse_parameters(cls, texts),
            seed=seed,
            engine=engine.value if engine else None,
            every=(every or MISSING) if table_file or figure_file else None,
        )
        title = cls.__name__ if run.seed is None else f"{cls.__name__}, seed {run.seed}"
        if figure_file or video_file:
            from abm import visualizations

            visualizations.check_color_by(run.model, color_by)
        end, film = run.horizon if until is None else until, None
        if video_file:
            from abm.visualizations.video import Film

            film = Film(
                run.model, video_file.suffix, run.time, end, frames=frames, color_by=color_by, zoom=zoom, title=title
            )
        with _watched(run, end) as progress:
            filmed = film.record(lambda time: run.run(time, progress)) if film else b""
            run.run(until, progress)
        table = run.table()
        _print_summary(run, table)
        if table_file:
            table_file.write_table(table.reset_index())
            stdout.print(f"Wrote {out}", soft_wrap=True)
        if video_file:
            with video_file.open() as file:
                file.write(filmed)
            stdout.print(f"Wrote {video}", soft_wrap=True)
        if figure_file:
            figure_file.write_figure(visualizations.plot(run.model, color_by=color_by, table=table, title=title))
            stdout.print(f"Wrote {plot}", soft_wrap=True)


@contextmanager
def _watched(run: Run, end: float) -> Iterator[Any]:
    with progress_bar(type(run.model).__name__, end) as progress:
        try:
            yield progress
        except Exception as error:
            # An unseeded run that fails could not otherwise be repeated.
            if run.seed is not None:
                error.add_note(f"The time was {_shown(run.time)}, and the seed {run.seed}.")
            raise


def _print_summary(run: Run, table: pd.DataFrame) -> None:
    rows = [
        ("model", type(run.model).__name__),
        (
            "seed",
            "none (the model's __init__ does not pass on an rng)" if run.seed is None else str(run.seed),
        ),
        ("engine", run.engine),
        ("time", f"{_shown(run.time)} ({'stopped by itself' if run.stopped else 'still running'})"),
    ]
    finals = [(str(name), _shown(column.iloc[-1])) for name, column in table.items() if len(column)]
    print_rows([*rows, ("", ""), *finals] if finals else rows)


def _shown(value: Any) -> str:
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        number = float(value)
        return f"{number:.0f}" if 1e6 <= abs(number) < 1e15 else f"{number:.6g}"
    text = " ".join(str(value).split())
    return text if len(text) <= 60 else f"{text[:57]}..."
