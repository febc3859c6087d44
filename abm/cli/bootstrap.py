"""`abm bootstrap`: a confidence interval for a statistic of a file's column."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

import typer

from abm.cli import options
from abm.cli.console import stdout
from abm.cli.failures import explained_failures
from abm.cli.outputs import FIGURE_SUFFIXES, TABLE_SUFFIXES, Output
from abm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from abm.stats import Bootstrap

_MOST_PRINTED = 100
_DRAWS_WHILE_COMPILING = 3e8  # NumPy makes about so many in the time that Numba takes to load and compile
_STATISTICS = "mean, sum, var, std, median, iqr, a percentile such as q90, or the correlation of two columns."


def bootstrap_file(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table in CSV, Excel or Parquet.")],
    column: Annotated[list[str], typer.Option(metavar="NAME", help="A column of numbers. May be repeated.")],
    statistic: Annotated[str, typer.Option(metavar="NAME", help=_STATISTICS)] = "mean",
    by: Annotated[str | None, typer.Option(metavar="GROUP", help="An interval for each value of this column.")] = None,
    method: Annotated[str, typer.Option(metavar="M", help="bca, percentile, basic, normal or studentised.")] = "bca",
    level: Annotated[float, typer.Option(metavar="L", help="The interval's confidence level.")] = 0.95,
    resamples: Annotated[int, typer.Option(metavar="N", help="How many resamples to draw.")] = 9999,
    drop_missing: Annotated[bool, typer.Option("--drop-missing", help="Leave out rows with a missing value.")] = False,
    decimal: Annotated[str | None, typer.Option(metavar="MARK", help="'.' or ',', if the file leaves it open.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The worksheet, if there are several.")] = None,
    seed: options.Seed = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Write the table to .csv or .parquet.")] = None,
    plot: Annotated[str | None, typer.Option(metavar="FILE", help="Draw the result to .png, .svg or .pdf.")] = None,
    traceback: options.Traceback = False,
) -> None:
    """Print a bootstrap confidence interval for a statistic of a column."""
    with explained_failures(traceback):
        table_file = None if out is None else Output(out, "--out", TABLE_SUFFIXES, [file])
        figure_file = None if plot is None else Output(plot, "--plot", FIGURE_SUFFIXES, [file])
        if by in column:
            raise InputError(f"--by and --column both name {by!r}")

        from abm.stats import bootstrap
        from abm.tables import read_table

        groups = [] if by is None else [by]
        mark: Any = decimal  # which the reader checks
        table = read_table(file, [*column, *groups], numbers=column, text=groups, decimal=mark, sheet=sheet)
        if by is not None:
            table[by] = _as_groups(table[by])
        rows, notes = _complete_rows(table, drop_missing)
        compiled = len(rows) * len(column) * resamples > _DRAWS_WHILE_COMPILING
        fit = bootstrap(
            rows, statistic, by=by, method=method, level=level, resamples=resamples, rng=seed, compiled=compiled
        )
        fit = dataclasses.replace(fit, notes=(*notes, *fit.notes))
        result = _labelled(fit, by, column)
        _print(fit, result)
        if table_file:
            settings = {"level": fit.level, "resamples": fit.resamples, "seed": fit.seed}
            table_file.write_table(result.assign(**settings, notes=" ".join(fit.notes)))
            stdout.print(f"Wrote {out}", soft_wrap=True)
        if figure_file:
            figure_file.write_figure(fit.plot(title=f"Bootstrap of the {statistic} of {' and '.join(column)}"))
            stdout.print(f"Wrote {plot}", soft_wrap=True)


def _as_groups(labels: pd.Series[Any]) -> pd.Categorical:
    """The labels as written, with those that are numbers in numerical order. An empty one is missing."""
    import pandas as pd

    names = pd.Series(labels[labels != ""].unique()).sort_values()
    ordered = names.sort_values(key=lambda each: pd.to_numeric(each, errors="coerce"), kind="stable")
    return pd.Categorical(labels.where(labels != ""), ordered)


def _complete_rows(table: pd.DataFrame, drop_missing: bool) -> tuple[pd.DataFrame, list[str]]:
    import numpy as np

    from abm.tables import row_error

    path, gaps, empty_lines = table.attrs["path"], table.isna(), table.attrs.get("empty_lines", 0)
    if table.empty:
        raise InputError(f"{path}: has a header but no rows")
    for name, values in table.select_dtypes("number").items():
        if len(lines := table.index[np.isinf(values).to_numpy(bool, na_value=False)]):
            raise row_error(table, lines[0], f"{name} is infinite")
    lacking = gaps.any(axis=1)
    count = int(lacking.sum()) + empty_lines
    if not count:
        return table, []
    share = f"{count:,} of {len(table) + empty_lines:,} rows"
    if lacking.all():
        raise InputError(f"{path}: every row lacks a value of {' or '.join(table.columns[gaps.any()])}")
    if drop_missing:
        return table[~lacking], [f"Values are missing in {share}, which were left out."]
    advice = "fill them in, or give --drop-missing to leave them out"
    if empty_lines:
        raise InputError(f"{path}: values are missing in {share}, counting empty lines; {advice}")
    line = lacking.idxmax()
    name = table.columns[gaps[lacking].to_numpy()[0].argmax()]
    raise row_error(table, line, f"{name} has no value (values are missing in {share}); {advice}")


def _labelled(fit: Bootstrap, by: str | None, columns: list[str]) -> pd.DataFrame:
    """The summary, with each row's group, column and statistic in columns of their own."""
    table = fit.summary()
    labels = table.index
    has_each_column = len(set(columns)) > 1 and fit.statistic != "correlation"
    table.insert(0, "statistic", fit.statistic)
    table.insert(0, "column", labels.get_level_values(-1) if has_each_column else " and ".join(dict.fromkeys(columns)))
    if by is not None:
        is_taken = by in (*table.columns, "level", "resamples", "seed", "notes")
        table.insert(0, "group" if is_taken else by, labels.get_level_values(0))
    return table


def _print(fit: Bootstrap, table: pd.DataFrame) -> None:
    import pandas as pd

    from abm.stats.resampling.results import to_precision

    stdout.print(fit._heading(), soft_wrap=True)
    labels = list(table.columns[: list(table.columns).index("statistic")])
    if len(labels) > 1 and table["column"].nunique() == 1:
        labels.pop()
    rows = []
    for row in table.head(_MOST_PRINTED).to_dict("records"):
        figures = to_precision([row[name] for name in ("estimate", "se", "low", "high", "mcse")], row["se"])
        rows.append([*(str(row[name]) for name in labels), f"{row['n']:,}", *figures, row["method"]])
    # A long label must not make the numbers wrap, so this is not fitted to the terminal.
    headings = [*labels, "n", fit.statistic, "se", "low", "high", "mcse", "method"]
    stdout.print(pd.DataFrame(rows, columns=headings).to_string(index=False), soft_wrap=True)
    if len(table) > _MOST_PRINTED:
        stdout.print(f"... and {len(table) - _MOST_PRINTED:,} more rows, which --out writes.")
    for note in fit.notes:
        stdout.print(f"Note: {note}", soft_wrap=True)
