"""Choosing the picture of a model's present state: its own, a shipped model's, or its space."""

from __future__ import annotations

import functools
import importlib
import importlib.util
from collections.abc import Callable
from types import ModuleType
from typing import Any, Protocol

from matplotlib.axes import Axes

from abm.model import Model
from abm.visualizations.coloring import BY_CLASS, Coloring, color_fields
from abm.visualizations.crowd import CrowdView
from abm.visualizations.mesa_spaces import MesaSpaceView, mesa_space, state_attributes
from abm.visualizations.spaces import SpaceView, draw_space, view_class


class Scene(Protocol):
    """Something drawn. If it has a `coloring`, curves take their colours from that."""

    def update(self) -> None:
        """Show the model's present state."""


class Redrawn:
    """The scene of a function that can only draw from nothing."""

    def __init__(self, draw: Callable[[Axes], object], ax: Axes) -> None:
        self._draw, self._ax = draw, ax

    def update(self) -> None:
        # A colour bar is on axes of its own, and would otherwise be added again for every frame.
        for artist in [*self._ax.images, *self._ax.collections]:
            if artist.colorbar is not None:
                artist.colorbar.remove()
        self._ax.clear()
        self._draw(self._ax)


def own_figures(model_class: type) -> ModuleType | None:
    """The module of `abm.visualizations.models` that is named as this shipped model's, or a base's."""
    for base in model_class.__mro__:
        if base.__module__.startswith("abm.models."):
            name = f"abm.visualizations.models.{base.__module__.split('.')[2]}"
            if importlib.util.find_spec(name):
                return importlib.import_module(name)
    return None


def has_scene(model: Any) -> bool:
    """Whether the model has a drawing of its own, or a space."""
    return _own_drawing(model) is not None or view_class(model) is not None or mesa_space(model) is not None


def agents_view(model: Any) -> type[SpaceView] | None:
    """What draws the model, if that is one of the views that heed `color_by` and `zoom`."""
    if _own_drawing(model) is not None or not isinstance(model, Model):
        return None
    return view_class(model) or (CrowdView if model.count_agents() else None)


def scene_fields(model: Any) -> list[str]:
    """What `color_by` can be for this model's scene."""
    if _own_drawing(model) is None and mesa_space(model) is not None:
        return [*state_attributes(model), BY_CLASS]
    return color_fields(model) if agents_view(model) else []


def draw_scene(model: Any, ax: Axes, color_by: str | None = None, *, zoom: str | None = None) -> Scene:
    """Draw the model as it is now: in its own way, or else its space, or else just its agents."""
    if (draw := _own_drawing(model)) is not None:
        drawn = draw(ax)
        # Matplotlib's own objects have an `update` too, which means something else.
        updates = hasattr(drawn, "update") and not type(drawn).__module__.startswith(("matplotlib.", "builtins"))
        return drawn if updates else Redrawn(draw, ax)
    if mesa_space(model) is not None:
        return MesaSpaceView(model, ax, color_by)
    if isinstance(model, Model) and view_class(model) is None:
        return CrowdView(model, ax, Coloring(model, color_by))
    return draw_space(model, ax, color_by, zoom=zoom)


def _own_drawing(model: Any) -> Callable[[Axes], Any] | None:
    if hasattr(model, "draw_scene"):
        return model.draw_scene  # type: ignore[no-any-return]
    shipped = getattr(own_figures(type(model)), "draw_scene", None)
    return None if shipped is None else functools.partial(shipped, model)
