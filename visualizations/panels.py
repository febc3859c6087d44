"""The frame that models' own figures share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abm.visualizations.figures import NotebookFigure
from abm.visualizations.style import literal


def titled_figure(title: str, inches: tuple[float, float]) -> Figure:
    figure = NotebookFigure(inches, dpi=130, layout="constrained")
    figure.suptitle(literal(title), fontweight="bold")
    return figure


def plain_axes(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    ax.grid(alpha=0.25)
