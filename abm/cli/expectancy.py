"""`abm run-expectancy`: what each base-out state is worth, from a file of real plays."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from abm.cli import options
from abm.cli.console import print_rows, stdout
from abm.cli.failures import explained_failures
from abm.cli.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, Output

_FEW_GAMES = 20


def show_run_expectancy(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Retrosheet events from cwevent, or a Statcast export.")],
    seed: Annotated[int, typer.Option(metavar="S", help="The seed for resampling games.")] = 0,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Write the table to .csv or .parquet.")] = None,
    plot: Annotated[str | None, typer.Option(metavar="FILE", help="Draw heat maps to .png, .svg or .pdf.")] = None,
    traceback: options.Traceback = False,
) -> None:
    """Print the runs to expect in each baseball base-out state, with intervals."""
    with explained_failures(traceback):
        table_file = None if out is None else Output(out, "--out", TABLE_SUFFIXES, [file])
        figure_file = None if plot is None else Output(plot, "--plot", FIGURE_SUFFIXES, [file])

        from abm.models.baseball import read_plays, run_expectancy

        plays = read_plays(file)
        table = run_expectancy(plays, rng=seed)
        halves = len(plays.drop_duplicates(["game", "inning", "home"]))
        summary = [
            ("read", f"{plays.attrs['source']} rows: {plays.attrs['rows']:,}"),
            ("used", f"plays: {len(plays):,}; half-innings: {halves:,}; games: {plays['game'].nunique():,}"),
            *(("left out", f"{reason}: {count:,}") for reason, count in plays.attrs["left_out"].items()),
        ]
        print_rows(summary)
        stdout.print()
        print_rows(map(_cells, table.to_dict("records")), [*table.columns[:5], "95% interval"])
        stdout.print(f"\nThe interval is for empirical, from resampling games (seed {seed}).", soft_wrap=True)
        if table["games"].between(2, _FEW_GAMES - 1).any():
            stdout.print(f"* Seen in fewer than {_FEW_GAMES} games: the interval is likely to be too narrow.")
        if table_file:
            table_file.write_table(table)
            stdout.print(f"Wrote {out}", soft_wrap=True)
        if figure_file:
            from abm.visualizations.models.baseball import plot_run_expectancy

            figure_file.write_figure(plot_run_expectancy(table, f"Run expectancy in {Path(file).name}"))
            stdout.print(f"Wrote {plot}", soft_wrap=True)


def _cells(row: dict[Any, Any]) -> list[str]:
    state = [row["bases"], str(row["outs"]), f"{row['n']:,}"]
    if not row["n"]:
        return [*state, "never seen"]
    interval = f"{row['low']:.3f} to {row['high']:.3f}" + " *" * (row["games"] < _FEW_GAMES)
    return [
        *state,
        f"{row['empirical']:.4f}",
        f"{row['markov']:.4f}",
        interval if row["games"] > 1 else "one game only",
    ]
