"""Drawing the agents of a plain Mesa model where its grid or continuous space has them."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from abm.errors import InputError, suggest
from abm.explanations import as_typed
from abm.model import Model
from abm.visualizations.coloring import BY_CLASS
from abm.visualizations.style import OTHER, PALETTE, literal

_STATES = (int, str, enum.Enum, np.integer, np.bool_)


def mesa_space(model: Any) -> Any:
    """The flat space that a plain Mesa model keeps under one of the usual names, or None."""
    if isinstance(model, Model):
        return None
    spaces = (getattr(model, name, None) for name in ("grid", "space"))
    return next((space for space in spaces if hasattr(space, "width") and hasattr(space, "height")), None)


def state_attributes(model: Any) -> dict[str, int]:
    """The agents' attributes that take few enough values to have a colour each, and how many they take."""
    values: dict[str, set[Any]] = {}
    for agent in model.agents:
        for name, value in vars(agent).items():
            if not name.startswith("_") and name != "unique_id" and isinstance(value, _STATES):
                values.setdefault(name, set()).add(value)
    return {name: len(seen) for name, seen in values.items() if len(seen) <= len(PALETTE)}


class MesaSpaceView:
    """By default, agents of one class are coloured by the first attribute on which they differ; others by class."""

    def __init__(self, model: Any, ax: Axes, color_by: str | None = None) -> None:
        varied = (name for name, count in state_attributes(model).items() if count > 1)
        chosen = color_by or (next(varied, BY_CLASS) if len(model.agent_types) == 1 else BY_CLASS)
        if chosen != BY_CLASS and len(model.agents) and not any(hasattr(agent, chosen) for agent in model.agents):
            raise InputError(
                f"cannot colour agents by {chosen!r}; {suggest(chosen, [*state_attributes(model), BY_CLASS])}"
            )
        self._attribute = "" if chosen == BY_CLASS else chosen
        self.model, self.ax = model, ax
        self._dots: dict[str, PathCollection] = {}
        space = mesa_space(model)
        left, bottom = getattr(space, "x_min", -0.5), getattr(space, "y_min", -0.5)
        ax.set(xlim=(left, left + space.width), ylim=(bottom, bottom + space.height), xlabel="x", ylabel="y")
        ax.set_aspect("equal")
        self._area = 16.0 if hasattr(space, "x_min") else min(300 / max(space.width, space.height), 20) ** 2
        self.update()

    def update(self) -> None:
        places: dict[str, list[Any]] = {label: [] for label in self._dots}
        for agent in self.model.agents:
            if (place := _place(agent)) is not None:
                label = as_typed(getattr(agent, self._attribute, type(agent).__name__))
                places.setdefault(label if label in places or len(places) < len(PALETTE) else "other", []).append(
                    place[:2]
                )
        for label, points in sorted(places.items()):
            if label not in self._dots:
                color = (*PALETTE, OTHER)[len(self._dots)]
                self._dots[label] = self.ax.scatter([], [], self._area, color, linewidths=0)
                labels = [literal(label, 16) for label in self._dots]
                style: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False}
                self.ax.legend(self._dots.values(), labels, title=literal(self._attribute), ncols=3, **style)
            self._dots[label].set_offsets(np.reshape(points, (-1, 2)))
            self._dots[label].set_zorder(1 + 1 / (1 + len(points)))  # the rare cover the common


def _place(agent: Any) -> Any:
    if (cell := getattr(agent, "cell", None)) is not None:
        return cell.coordinate
    return getattr(agent, "position", getattr(agent, "pos", None))
