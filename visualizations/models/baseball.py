"""Figures of baseball: the diamond, run expectancy, and how many runs are scored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon, RegularPolygon, Wedge
from matplotlib.ticker import MaxNLocator, PercentFormatter

from abm.models.baseball import FIRST, SECOND, THIRD, BaseballGame, Game, Inning
from abm.models.baseball.states import BASES, OVER, runners_on, state_of
from abm.visualizations.panels import plain_axes, titled_figure
from abm.visualizations.style import COLORMAP, EMPTY, INK, PALETTE, literal

_BASE_PLACES = {FIRST: (1, 1), SECOND: (0, 2), THIRD: (-1, 1)}
_BASE_NAMES = {FIRST: "1st", SECOND: "2nd", THIRD: "3rd"}
_GRASS, _EARTH = "#CDE8DC", "#F0DFC0"
_RUNNER, _OUT = PALETTE[0], PALETTE[5]
_ROWS = sorted(range(8), key=lambda bases: (runners_on(bases), -bases))


class Diamond:
    """The runners, outs and score of the first half-inning or game that is still in play."""

    def __init__(self, model: Any, ax: Axes) -> None:
        self.model, self.shown = model, 0
        ax.set(xlim=(-2.4, 2.4), ylim=(-1.35, 4.25), aspect="equal")
        ax.set_axis_off()
        ax.add_patch(Wedge((0, -0.15), 3.3, 45, 135, color=_GRASS))
        ax.add_patch(Polygon([(0, 0), *_BASE_PLACES.values()], facecolor=_EARTH, edgecolor="white", linewidth=2))
        ax.add_patch(RegularPolygon((0, 0), 5, radius=0.13, orientation=np.pi, facecolor="white", edgecolor=INK))
        self.runners = {}
        for base, place in _BASE_PLACES.items():
            ax.add_patch(RegularPolygon(place, 4, radius=0.16, facecolor="white", edgecolor=INK))
            self.runners[base] = ax.add_patch(Circle(place, 0.2, facecolor=_RUNNER, edgecolor="white"))
        ax.text(-0.4, -0.55, "Outs", ha="right", va="center", color=INK)
        self.outs = [ax.add_patch(Circle((0.34 * i - 0.15, -0.55), 0.12, edgecolor=INK)) for i in range(3)]
        self.heading = ax.text(0, 4.0, "", ha="center", va="center", color=INK)
        board = {"boxstyle": "round,pad=0.4", "facecolor": INK, "edgecolor": "none"}
        self.score = ax.text(0, 3.53, "", ha="center", va="center", color="white", size=12, weight="bold", bbox=board)
        self.footer = ax.text(0, -1.05, "", ha="center", va="center", color=INK)
        self.update()

    def update(self) -> None:
        model, is_game = self.model, isinstance(self.model, BaseballGame)
        playing = ~model.column(Game, "over") if is_game else model.column(Inning, "outs") < 3
        if playing.any():
            self.shown = int(np.argmax(playing))
        agent = model.agents[self.shown]
        for base, runner in self.runners.items():
            runner.set_visible(bool(agent.bases & base))
        for count, light in enumerate(self.outs):
            light.set_facecolor(_OUT if count < agent.outs else "white")
        if is_game:
            half = "final" if agent.over else f"{'bottom' if agent.bottom else 'top'} of inning {agent.inning}"
            self.heading.set_text(f"Game {self.shown + 1:,} of {len(playing):,}: {half}")
            self.score.set_text(f"Away {agent.away_runs}    Home {agent.home_runs}")
        else:
            self.heading.set_text(f"Half-inning {self.shown + 1:,} of {len(playing):,}")
            self.score.set_text(f"Runs {agent.runs}" + f"    Left on base {agent.left_on_base}" * (agent.outs >= 3))
        count = int(np.count_nonzero(playing))
        self.footer.set_text(f"Blue discs are runners. {f'{count:,} still in play' if count else 'All are over'}.")


def draw_scene(model: Any, ax: Axes) -> Diamond:
    """Draw the present state; `update()` on the result repaints it."""
    return Diamond(model, ax)


def draw_expectancy(ax: Axes, runs: Any, details: Sequence[str] = (), highest: float = 0.01) -> None:
    """A heat map of the runs to come from the 24 states, in their order. NaN is a state never seen.

    `details` has a line for each state, to go under its value.
    """
    states = state_of(np.array(_ROWS)[:, None], np.arange(3))
    grid = np.asarray(runs)[states]
    ax.set_facecolor(EMPTY)
    highest = max(np.nanmax(grid), highest)
    ax.imshow(grid, cmap=COLORMAP, vmin=0, vmax=highest, aspect="auto")
    for (row, outs), value in np.ndenumerate(grid):
        color = "white" if value < 0.55 * highest else "black"
        detail = details[states[row, outs]] if details and not np.isnan(value) else ""
        text = "never seen" if np.isnan(value) else f"{value:.2f}"
        ax.text(outs, row - 0.17 * bool(detail), text, ha="center", va="center", color=color)
        if detail:
            ax.text(outs, row + 0.22, detail, ha="center", va="center", color=color, size="small")
    names = [", ".join(name for base, name in _BASE_NAMES.items() if bases & base) or "none" for bases in _ROWS]
    ax.set_yticks(range(8), names)
    ax.set_xticks(range(3), ["0 out", "1 out", "2 out"])
    ax.set_ylabel("runners")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def plot_run_expectancy(table: pd.DataFrame, title: str = "Runs to the end of the half-inning") -> Figure:
    """The result of `run_expectancy`, as two heat maps: as seen, and in the fitted chain."""
    by_state = table.set_index(state_of(table["bases"].map(BASES.index), table["outs"])).sort_index()
    figure = titled_figure(title, (11, 5.6))
    seen, fitted = figure.subplots(1, 2, width_ratios=[1.5, 1])
    highest = max(table["empirical"].max(), table["markov"].max(), 0.01)  # one scale for both
    spans = zip(by_state["low"], by_state["high"], by_state["n"], strict=True)
    details = [f"{low:.2f} to {high:.2f}, " * (not np.isnan(low)) + f"n = {n:,}" for low, high, n in spans]
    draw_expectancy(seen, by_state["empirical"], details, highest)
    draw_expectancy(fitted, by_state["markov"], highest=highest)
    seen.set_title("Mean in the plays, with its interval from resampling games")
    fitted.set_title("Markov chain, solved exactly")
    return figure


def draw_runs(model: Any, ax: Axes) -> None:
    """The share of half-innings with each number of runs, beside the chain's exact chances."""
    runs = model.column(Inning, "runs")
    most = max(int(runs.max()), 5)
    shares = np.bincount(runs, minlength=most + 1) / len(runs)
    label = f"simulated{' so far' * model.running}: mean {runs.mean():.3f}"
    ax.bar(range(most + 1), shares, color=PALETTE[0], label=label)
    start = state_of(int(model.bases, 2), model.outs)
    label = f"exact, with no strategy: mean {model.chain.expected_reward().iloc[start]:.3f}"
    ax.plot(model.chain.reward_distribution(most).iloc[start], "o", color=PALETTE[1], label=label)
    _label_shares(ax, "Runs per half-inning", "runs")


def draw_margins(model: Any, ax: Axes) -> None:
    """The share of games that ended with each margin."""
    margins = (model.column(Game, "home_runs") - model.column(Game, "away_runs"))[model.column(Game, "over")]
    for team, won, color in ("away", margins[margins < 0], PALETTE[1]), ("home", margins[margins > 0], PALETTE[0]):
        sizes, counts = np.unique(won, return_counts=True)
        games = model.games
        error = np.sqrt(len(won) * (1 - len(won) / games)) / games
        label = f"{team} wins {len(won) / games:.1%}{' so far' * model.running} (standard error {error:.1%})"
        ax.bar(sizes, counts / games, color=color, label=label)
    _label_shares(ax, f"Margins: {len(margins):,} of {model.games:,} games decided", "home team's lead at the end")


def _label_shares(ax: Axes, title: str, quantity: str) -> None:
    ax.set(title=literal(title), xlabel=quantity)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.margins(y=0.22)  # room for the legend
    ax.legend(frameon=False, loc="upper right")
    plain_axes(ax)


def plot(
    model: Any, *, color_by: str | None = None, table: pd.DataFrame | None = None, title: str | None = None
) -> Figure:
    """The diamond, beside the games' margins, or the runs per half-inning and the chain's run expectancy."""
    is_game = isinstance(model, BaseballGame)
    figure = titled_figure(title or type(model).__name__, (11 if is_game else 13.5, 5))
    axes = figure.subplots(1, 2 if is_game else 3, width_ratios=[1, 1.6] if is_game else [1, 1.2, 1])
    draw_scene(model, axes[0])
    if is_game:
        draw_margins(model, axes[1])
    else:
        draw_runs(model, axes[1])
        unseen = [model.chain.absorbs(state) for state in range(OVER)]
        draw_expectancy(axes[2], model.chain.expected_reward().iloc[:OVER].mask(unseen))
        axes[2].set_title("Runs to come, in the chain")
    return figure
