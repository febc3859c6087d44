"""The figure of a DAG."""

from __future__ import annotations

import networkx as nx
from matplotlib.figure import Figure

from abm.stats.checks import check_count
from abm.stats.simulation.dag import DAG
from abm.visualizations.figures import panel_grid
from abm.visualizations.style import EMPTY, INK, literal

_MOST_VARIABLES = 200


def plot_dag(dag: DAG, title: str = "Causes and effects") -> Figure:
    """Causes stand to the left of their effects. Hidden variables are dashed, and those from data are grey."""
    check_count("the number of variables to draw", len(dag.variables), _MOST_VARIABLES)
    graph, table = dag.graph, dag.summary()
    layers = list(nx.topological_generations(graph))
    tallest = max(map(len, layers))
    places: dict[str, tuple[float, float]] = {}
    for column, layer in enumerate(layers):
        # In the order of their causes, so that few arrows cross.
        layer = sorted(
            layer, key=lambda name: -sum(places[each][1] for each in graph.pred[name]) / max(1, len(graph.pred[name]))
        )
        for row, name in enumerate(layer):
            places[name] = column, (len(layer) - 1) / 2 - row + 0.35 * (column % 2)

    figure, (ax,) = panel_grid(title)
    figure.set_size_inches(min(40, max(5, 1.9 * len(layers))), min(40, max(3, 1.2 + 0.7 * tallest)))
    ax.set(xlim=(-0.5, len(layers) - 0.5), ylim=(-tallest / 2 - 0.2, tallest / 2 + 0.4))
    ax.set_axis_off()
    labels = {}
    for name, place in places.items():
        box = {
            "boxstyle": "round,pad=0.4",
            "facecolor": "white" if name in dag.hidden else EMPTY if table["source"][name] == "data" else "#C9DCEA",
            "edgecolor": INK,
            "linestyle": "--" if name in dag.hidden else "-",
        }
        labels[name] = ax.text(*place, literal(name, 18), ha="center", va="center", bbox=box)
    for cause, effect in graph.edges:
        start, end = places[cause], places[effect]
        # An arrow that skips a column bends away from the middle, to pass the boxes there.
        bend = 0 if end[0] - start[0] == 1 else 0.2 if start[1] + end[1] <= 0.35 else -0.2
        arrow = {
            "arrowstyle": "-|>",
            "color": INK,
            "patchA": labels[cause].get_bbox_patch(),
            "patchB": labels[effect].get_bbox_patch(),
            "connectionstyle": f"arc3,rad={bend}",
        }
        ax.annotate("", end, start, arrowprops=arrow, zorder=4)
    return figure
