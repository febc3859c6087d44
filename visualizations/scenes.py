"""Choosing the picture of a model's present state: its own, a shipped model's, or its space."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Callable
from types import ModuleType
from typing import Any, Protocol

from matplotlib.axes import Axes

from abm.visualizations.mesa_spaces import MesaSpaceView, mesa_space
from abm.visualizations.spaces import draw_space, view_class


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
    return _own_drawing(model) is not None or view_class(model) is not None or mesa_space(model) is not None


def colors_by_field(model: Any) -> bool:
    """Whether the model's scene heeds `color_by`."""
    return _own_drawing(model) is None and view_class(model) is not None


def draw_scene(model: Any, ax: Axes, color_by: str | None = None, **options: Any) -> Scene:
    """Draw the model as it is now. `options` go to its own `draw_scene`, if it has one."""
    if (draw := _own_drawing(model)) is None:
        return draw_space(model, ax, color_by) if mesa_space(model) is None else MesaSpaceView(model, ax)
    drawn = draw(ax, **options)
    # Matplotlib's own objects have an `update` too, which means something else.
    if hasattr(drawn, "update") and not type(drawn).__module__.startswith(("matplotlib.", "builtins")):
        return drawn  # type: ignore[no-any-return]
    return Redrawn(lambda ax: draw(ax, **options), ax)


def _own_drawing(model: Any) -> Callable[..., Any] | None:
    if hasattr(model, "draw_scene"):
        return model.draw_scene  # type: ignore[no-any-return]
    shipped = getattr(own_figures(type(model)), "draw_scene", None)
    return None if shipped is None else lambda ax, **options: shipped(model, ax, **options)
