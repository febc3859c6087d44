"""`abm run-expectancy`: what each base-out state is worth, from a file of real plays."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from abm.cli import options
from abm.cli.console import print_rows, stdout
from abm.cli.failures import explained_failures
from abm.cli.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, Output


def show_run_expectancy(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Retrosheet events from cwevent, or a Statcast export.")],
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Write the table to .csv or .parquet.")] = None,
    plot: Annotated[str | None, typer.Option(metavar="FILE", help="Draw heat maps to .png, .svg or .pdf.")] = None,
    traceback: options.Traceback = False,
) -> None:
    """Print the runs to expect in each baseball base-out state."""
    with explained_failures(traceback):
        table_file = None if out is None else Output(out, "--out", TABLE_SUFFIXES, [file])
        figure_file = None if plot is None else Output(plot, "--plot", FIGURE_SUFFIXES, [file])

        from abm.models.baseball import read_plays, run_expectancy

        plays = read_plays(file)
        table = run_expectancy(plays)
        halves = len(plays.drop_duplicates(["game", "inning", "home"]))
        summary = [
            ("read", f"{plays.attrs['source']} rows: {plays.attrs['rows']:,}"),
            ("used", f"plays: {len(plays):,}; half-innings: {halves:,}; games: {plays['game'].nunique():,}"),
            *(("left out", f"{reason}: {count:,}") for reason, count in plays.attrs["left_out"].items()),
        ]
        print_rows(summary)
        stdout.print()
        rows = [
            (bases, str(outs), f"{n:,}", *((f"{seen:.4f}", f"{fitted:.4f}") if n else ("never seen", "")))
            for bases, outs, n, seen, fitted in table.itertuples(index=False)
        ]
        print_rows(rows, list(table.columns))
        if table_file:
            table_file.write_table(table)
            stdout.print(f"Wrote {out}", soft_wrap=True)
        if figure_file:
            from abm.visualizations.models.baseball import plot_run_expectancy

            figure_file.write_figure(plot_run_expectancy(table, f"Run expectancy in {Path(file).name}"))
            stdout.print(f"Wrote {plot}", soft_wrap=True)
