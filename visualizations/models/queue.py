"""Figures of the queue: the line and its servers, its length over time, and the waits."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from abm.models.queue import Server
from abm.visualizations.panels import plain_axes, titled_figure
from abm.visualizations.style import EMPTY, INK, OTHER, PALETTE

_LINE_WIDTH, _LINE_ROWS = 12, 7
_SERVERS_ACROSS, _SERVER_ROWS = 8, 3
_BUSY, _IDLE = PALETTE[1], "white"
_CLASS_COLORS = (PALETTE[0], *PALETTE[2:6])
_MOST_STEPS = 20_000  # beyond this, the length is drawn as a band


class Counter:
    """Servers along the top, and the line winding away below them."""

    def __init__(self, model: Any, ax: Axes) -> None:
        self.model = model
        ax.set(xlim=(-1, _LINE_WIDTH), ylim=(-_LINE_ROWS - 1.6, 5.4))
        ax.set_axis_off()
        self.servers = list(itertools.islice(_of_class(model), _SERVERS_ACROSS * _SERVER_ROWS))
        row, column = np.divmod(np.arange(len(self.servers)), _SERVERS_ACROSS)
        self.desk_places = np.column_stack([1.5 * column + 0.25, 1.3 + 1.25 * row])
        self.desks = ax.scatter(self.desk_places[:, 0], self.desk_places[:, 1], s=420, marker="s", edgecolors=INK)
        self.served = ax.scatter([], [], s=130, edgecolors="white")
        row, column = np.divmod(np.arange(_LINE_WIDTH * _LINE_ROWS), _LINE_WIDTH)
        self.places = np.column_stack([np.where(row % 2, _LINE_WIDTH - 1 - column, column), -0.6 - row])
        ax.plot(*np.vstack([[0, 0.4], self.places]).T, color=EMPTY, linewidth=15, solid_joinstyle="round", zorder=0)
        self.line = ax.scatter([], [], s=130, edgecolors="white")
        self.heading = ax.text(-0.4, self.desk_places[-1, 1] + 1, "", color=INK)
        self.footer = ax.text(-0.4, -_LINE_ROWS - 0.6, "", color=INK)
        ax.set_ylim(top=self.desk_places[-1, 1] + 1.8)
        ranked = model.priorities is not None or model.traced
        keys = {"busy": (_BUSY, "s"), "idle": (_IDLE, "s")}
        keys |= {"off duty": (OTHER, "s")} if model.staffing is not None else {}
        keys["customer (colour: priority)" if ranked else "customer"] = _CLASS_COLORS[0], "o"
        marks = [Line2D([], [], ls="", marker=m, mfc=color, mec=INK, ms=9) for color, m in keys.values()]
        ax.legend(marks, keys, loc="lower left", ncols=4, frameon=False, borderpad=0, handletextpad=0, columnspacing=1)
        self.update()

    def update(self) -> None:
        model = self.model
        customers = [server.customer for server in self.servers]
        busy = np.array([customer is not None for customer in customers])
        on_duty = np.cumsum(~busy) <= model.staff - model.busy.value
        self.desks.set_facecolor(np.where(busy, _BUSY, np.where(on_duty, _IDLE, OTHER)).tolist())
        in_line = list(itertools.islice(model.line, len(self.places)))
        groups = (self.served, self.desk_places[busy], customers), (self.line, self.places[: len(in_line)], in_line)
        for dots, places, group in groups:
            dots.set_offsets(places)
            ranks = np.clip([one.priority for one in group if one is not None], 0, len(_CLASS_COLORS) - 1)
            dots.set_facecolor([_CLASS_COLORS[int(rank)] for rank in ranks])
        more = f" ({len(busy)} shown)" * (model.count_agents(Server) > len(busy))
        self.heading.set_text(f"Time {model.time:,.1f}: {model.busy.value:,.0f} of {model.staff:,} servers busy{more}")
        hidden = f" (the first {len(in_line)} shown)" * (model.waiting() > len(in_line))
        self.footer.set_text(f"{model.waiting():,} waiting{hidden}; {model.departed:,} have left")


def _of_class(model: Any) -> Any:
    return (agent for agent in model.agents if isinstance(agent, Server))


def draw_scene(model: Any, ax: Axes) -> Counter:
    """Draw the present state; `update()` on the result repaints it."""
    return Counter(model, ax)


def line_lengths(records: pd.DataFrame, end: float) -> pd.Series[int]:
    """The length of the line from each time at which it changed."""
    joined = records[(records["wait"] > 0) | (records["outcome"] == "waiting")]
    times = np.concatenate([[0.0, end], joined["arrival"], (joined["arrival"] + joined["wait"]).dropna()])
    changes = np.concatenate([[0, 0], np.ones(len(joined), int), np.full(len(times) - len(joined) - 2, -1)])
    return pd.Series(changes).groupby(times).sum().cumsum()


def draw_length(model: Any, ax: Axes, lengths: pd.Series[int]) -> None:
    """The length of the line over time, and its time-weighted mean."""
    if len(lengths) <= _MOST_STEPS:
        ax.step(lengths.index, lengths, where="post", color=PALETTE[0], linewidth=1)
    else:
        stretch = model.time / 1000
        band = lengths.groupby(lengths.index.to_numpy() // stretch * stretch).agg(["min", "max"])
        ax.fill_between(band.index, band["min"], band["max"], step="post", color=PALETTE[0], linewidth=0)
    mean = model.line_length.mean()
    ax.axhline(mean, color=PALETTE[5], linestyle="--", label=f"mean over time {mean:.3g}")
    if model.averaged_from:
        ax.axvspan(0, min(model.averaged_from, model.time), color=EMPTY, zorder=0, label="left out of the averages")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="time", ylabel="customers in line", ylim=(0, None))
    _finish(ax)


def draw_waits(model: Any, ax: Axes, records: pd.DataFrame) -> None:
    """The waits of those who reached a server, after the warm-up."""
    counted = records[records["arrival"] >= model.warm_up]
    waits = counted["wait"][counted["outcome"].isin(["served", "in service"])].to_numpy()
    ax.set_xlabel("wait for a server")
    if not len(waits):
        ax.text(0.5, 0.5, "Nobody has reached a server yet", ha="center", color=INK, transform=ax.transAxes)
        return
    delays = waits[waits > 0]
    shares = np.full(len(delays), 1 / len(waits))
    bins = int(np.clip(np.sqrt(len(delays)) * 2, 10, 60))
    label = f"{len(delays) / len(waits):.0%} of {len(waits):,} had to wait"
    ax.hist(delays, bins, range=(0, delays.max(initial=0) or 1), weights=shares, color=PALETTE[0], label=label)
    for name, value, dashes in ("mean", waits.mean(), "--"), ("90th percentile", np.quantile(waits, 0.9), ":"):
        ax.axvline(value, color=PALETTE[5], linestyle=dashes, label=f"{name} of all {value:.3g}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(ylabel="share of customers", ylim=(0, None))
    _finish(ax)


def _finish(ax: Axes) -> None:
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0.2, ncols=3, frameon=False)
    plain_axes(ax)


def plot(
    model: Any, *, color_by: str | None = None, table: pd.DataFrame | None = None, title: str | None = None
) -> Figure:
    """The line as it is now, beside its length over time and the waits. Without records there are no waits."""
    figure = titled_figure(title or type(model).__name__, (13, 5.8))
    rows: Any = [["scene", "length"], ["scene", "waits" if model.keep_records else "length"]]
    axes = figure.subplot_mosaic(rows, width_ratios=[1, 1.5])
    draw_scene(model, axes["scene"])
    if model.keep_records:
        records = model.records()
        draw_length(model, axes["length"], line_lengths(records, model.time))
        draw_waits(model, axes["waits"], records)
    else:
        table = model.datacollector.get_model_vars_dataframe() if table is None else table
        draw_length(model, axes["length"], table["waiting"])
    return figure
