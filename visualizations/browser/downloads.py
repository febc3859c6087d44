"""Buttons that save a run's tables."""

from __future__ import annotations

import functools
from collections.abc import Callable

import pandas as pd
import solara

from abm.explanations import explain
from abm.model import Model
from abm.running import Run
from abm.tables.writing import csv_bytes
from abm.visualizations.browser.player import Player

Table = Callable[[Run], pd.DataFrame]


def tables_of(run: Run) -> dict[str, Table]:
    tables: dict[str, Table] = {"reporters": Run.table}
    if callable(getattr(run.model, "records", None)):
        tables["records"] = lambda run: run.model.records()
    if isinstance(run.model, Model):
        tables["agents"] = lambda run: run.model.agent_table()
    return tables


@solara.component
def Downloads(player: Player, run: Run) -> None:
    failures, set_failures = solara.use_state(list[str]())
    solara.use_effect(lambda: set_failures([]), [run])

    def contents(read: Table) -> bytes:
        try:
            table = player.read(read)
            return csv_bytes(table.reset_index(drop=table.index.names == [None]))
        except Exception as error:
            # This replaces the buttons, so that nothing is saved. Raising would replace the whole page.
            set_failures([*failures, explain(error)])
            return b""

    stem = type(run.model).__name__ + ("" if run.seed is None else f"-seed{run.seed}")
    with solara.Div():
        with solara.Div(classes=["abm-row"]):
            for name, read in tables_of(run).items():
                saving = solara.FileDownload(functools.partial(contents, read), f"{stem}-{name}.csv")
                with saving.key(f"{name} {len(failures)}"):
                    solara.Button(f"{name}.csv", icon_name="mdi-download", text=True, small=True)
        if failures:
            solara.Div(children=[failures[-1]], classes=["abm-message"], attributes={"role": "alert"})
