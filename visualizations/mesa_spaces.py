"""Drawing the agents of a plain Mesa model, by class, where its grid or continuous space has them."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from abm.model import Model
from abm.visualizations.style import PALETTE, literal


def mesa_space(model: Any) -> Any:
    """The flat space that a plain Mesa model keeps under one of the usual names, or None."""
    if isinstance(model, Model):
        return None
    spaces = (getattr(model, name, None) for name in ("grid", "space"))
    return next((space for space in spaces if hasattr(space, "width") and hasattr(space, "height")), None)


class MesaSpaceView:
    def __init__(self, model: Any, ax: Axes) -> None:
        self.model, self.ax = model, ax
        self._dots: dict[type, PathCollection] = {}
        space = mesa_space(model)
        left, bottom = getattr(space, "x_min", -0.5), getattr(space, "y_min", -0.5)
        ax.set(xlim=(left, left + space.width), ylim=(bottom, bottom + space.height), xlabel="x", ylabel="y")
        ax.set_aspect("equal")
        self._area = 16.0 if hasattr(space, "x_min") else min(300 / max(space.width, space.height), 20) ** 2
        self.update()

    def update(self) -> None:
        places: dict[type, list[Any]] = {cls: [] for cls in self._dots}
        for agent in self.model.agents:
            if (place := _place(agent)) is not None:
                places.setdefault(type(agent), []).append(place[:2])
        for cls, points in places.items():
            if cls not in self._dots:
                color, label = PALETTE[len(self._dots) % len(PALETTE)], literal(cls.__name__, 24)
                self._dots[cls] = self.ax.scatter([], [], self._area, color, label=label, linewidths=0)
                self.ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
            self._dots[cls].set_offsets(np.reshape(points, (-1, 2)))
            self._dots[cls].set_zorder(1 + 1 / (1 + len(points)))  # the rare cover the common


def _place(agent: Any) -> Any:
    if (cell := getattr(agent, "cell", None)) is not None:
        return cell.coordinate
    return getattr(agent, "position", getattr(agent, "pos", None))
