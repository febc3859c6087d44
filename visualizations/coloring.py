"""Choosing what agents are coloured by, and giving each cell of a space its colour."""

from __future__ import annotations

import enum
import re
from collections.abc import Hashable, Mapping
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import is_color_like, to_hex, to_rgba, to_rgba_array
from numpy.typing import NDArray

from abm import kinds
from abm.agent import Agent
from abm.errors import InputError, suggest
from abm.model import Model
from abm.visualizations.style import COLORMAP, EMPTY, OTHER, PALETTE, UNLIKE_COLORMAP

BY_CLASS = "agent_class"
_MOST_OBVIOUS_VALUES = 5  # more than this, and an integer is likelier an amount than a state
_Pixels = NDArray[np.uint32]  # RGBA in one word, which NumPy moves far faster than four bytes


def _pixels(colors: Any) -> _Pixels:
    return np.asarray(to_rgba_array(colors) * 255 + 0.5, np.uint8).view(np.uint32).ravel()


_RAMP = _pixels(matplotlib.colormaps[COLORMAP](np.arange(256)))
_GREYS = _pixels(np.linspace([0.96] * 3, [0.55] * 3, 256))


class Coloring:
    """The colours of one model's agents. Keep it between frames: a value never changes its colour.

    `field` is None when agents are coloured by class, as are those whose class lacks the field.
    `limits` is the range of the colour bar, which only widens, or None for a field of categories.
    """

    def __init__(self, model: Model, color_by: str | None = None) -> None:
        check_color_by(model, color_by)
        chosen = color_by or model.color_by or _obvious_field(model)
        self.field = None if chosen == BY_CLASS else chosen
        self.limits: tuple[float, float] | None = None
        self._colors: dict[Hashable, str] = {}  # by value or class
        self._chosen = _checked_palette(model)
        self._extras: dict[str, str] = {}
        self._ground = (np.inf, -np.inf)

    @property
    def legend(self) -> dict[str, str]:
        """The colour for each label, as of the last `cell_colors`."""
        return {_label(key): color for key, color in self._colors.items()} | self._extras

    def color_named(self, name: str) -> str | None:
        """The colour of what a reporter is named after: `a` after the value A, `n_wolves` after Wolf."""
        colors = {_label(key).casefold(): color for key, color in self._colors.items()}
        name = name.casefold()
        counted = name.removeprefix("n_")
        forms = name, counted, counted.removesuffix("s"), re.sub("ves$", "f", counted)
        return next((colors[form] for form in forms if form in colors), None)

    def cell_colors(self, model: Model) -> NDArray[np.uint8]:
        """RGBA for each cell, in the shape of the space."""
        space = model.space
        empty = _pixels(EMPTY)[0]
        pixels = np.full(space.size + 1, empty)  # the extra cell takes agents that are nowhere
        layers = {name: np.asarray(layer).ravel() for name, layer in space.layers.items()}
        if ground := next((name for name, layer in layers.items() if layer.dtype != bool), None):
            pixels[:-1] = self._ground_colors(ground, layers[ground], space.layer_colors[ground])
        for cls, colors in self.agent_colors(model):
            pixels[space.cell_numbers(cls)] = colors
        if ground is None and (pixels[:-1] == empty).any():
            self._extras["empty"] = EMPTY
        if mask := next((name for name, layer in layers.items() if layer.dtype == bool), None):
            # Half way to white, in all four bytes at once, so that whoever is there can still be told apart.
            np.copyto(pixels[:-1], pixels[:-1] >> 1 | 0x80808080, where=layers[mask])
            self._extras[f"paler: {mask}"] = "#FFFFFF"
        return pixels[:-1].view(np.uint8).reshape(*space.shape, 4)

    def _ground_colors(self, name: str, values: NDArray[Any], ends: tuple[Any, Any] | None) -> _Pixels:
        """A numeric layer in greys or its own colours, on a scale that only widens."""
        values = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
        low, high = self._ground = min(self._ground[0], values.min()), max(self._ground[1], values.max())
        shades: NDArray[np.uint8] = ((values - low) * (255 / ((high - low) or 1))).astype(np.uint8)
        if ends is None:
            self._extras[f"darker: more {name}"] = OTHER
            return _GREYS.take(shades)
        if len(ends) != 2 or not all(map(is_color_like, ends)):
            raise InputError(f"the layer {name} needs two colours, such as ('white', 'green'); not {ends!r}")
        self._extras |= {f"least {name}": to_hex(ends[0]), f"most {name}": to_hex(ends[1])}
        return _pixels(np.linspace(to_rgba(ends[0]), to_rgba(ends[1]), 256)).take(shades)

    def agent_colors(self, model: Model) -> list[tuple[type[Agent], _Pixels]]:
        """Classes in the order to paint them, with one pixel or one for each agent, subclasses included."""
        classes = _living_classes(model)
        holders = _roots([cls for cls in classes if self.field in cls._fields])
        columns = {cls: model.column(cls, self.field or "") for cls in holders}
        self._widen_limits(columns)
        painted = {cls: self._value_colors(cls, values) for cls, values in columns.items()}
        plain = {cls: _pixels(self._color_of(cls)) for cls in classes if self.field not in cls._fields}
        # A subclass covers its base, and the rare cover the common, so that a wolf shows on grass.
        order = sorted(plain | painted, key=lambda cls: (-model.count_agents(cls), len(cls.__mro__)))
        return [(cls, (plain | painted)[cls]) for cls in order]

    def _kind(self, cls: type[Agent]) -> kinds.Kind:
        return cls._fields[self.field or ""].kind

    def _is_amount(self, cls: type[Agent], values: NDArray[Any]) -> bool:
        return values.dtype.kind in "iuf" and not isinstance(self._kind(cls), kinds.Choice)

    def _widen_limits(self, columns: dict[type[Agent], NDArray[Any]]) -> None:
        amounts = [values for cls, values in columns.items() if self._is_amount(cls, values)]
        finite = [values[np.isfinite(values)] if values.dtype.kind == "f" else values for values in amounts]
        ends = [float(end) for values in finite if len(values) for end in (values.min(), values.max())]
        ends += self.limits or ()
        low, high = min(ends, default=0.0), max(ends, default=1.0)
        continuous = any(values.dtype.kind == "f" for values in amounts) or high - low >= len(PALETTE)
        if self.limits is None and continuous:
            self._colors = {key: color for key, color in self._colors.items() if type(key) is not int}
        if self.limits or continuous:
            self.limits = (low, high) if low < high else (low, low + max(1.0, abs(low)))

    def _value_colors(self, cls: type[Agent], values: NDArray[Any]) -> _Pixels:
        if self.limits and self._is_amount(cls, values):
            low, high = self.limits
            shades = np.clip((values.astype(float) - low) * (255 / (high - low)), 0, 255)
            unknown = np.isnan(shades)
            if unknown.any():
                self._extras["nan"] = OTHER
            return np.where(unknown, _pixels(OTHER), _RAMP.take(np.nan_to_num(shades).astype(np.uint8)))
        kind = self._kind(cls)
        if isinstance(kind, kinds.Choice):
            for place, member in enumerate(kind.options):
                self._color_of(member, place)
        codes, distinct = _factorized(values)
        if isinstance(kind, kinds.Choice):
            distinct = [kind.members.get(value, value) if kind.by_value else value for value in distinct]
        colors = [OTHER if value is None else self._color_of(value, value) for value in distinct]
        return _pixels(colors).take(codes)

    def _color_of(self, key: Hashable, preferred: Any = None) -> str:
        """A small whole number prefers that colour of the palette, so that figures agree with one another."""
        if key not in self._colors and _label(key) in self._chosen:
            self._colors[key] = self._chosen[_label(key)]
        if key not in self._colors:
            palette = PALETTE if self.limits is None else UNLIKE_COLORMAP
            free = [color for color in palette if color not in self._colors.values()]
            if not free:
                return self._extras.setdefault("other", OTHER)
            wanted = PALETTE[preferred] if isinstance(preferred, int) and 0 <= preferred < len(PALETTE) else None
            self._colors[key] = wanted if wanted in free else free[0]
        return self._colors[key]


def _factorized(values: NDArray[Any]) -> tuple[NDArray[Any], list[Any]]:
    """Each value's index in a list of the distinct values. The list may have gaps, which hold None."""
    if values.dtype.kind in "biu" and (span := int(values.max()) - (low := int(values.min()))) < 256:
        codes = np.subtract(values, low, dtype=np.intp)
        present = np.bincount(codes, minlength=span + 1).tolist()
        as_value = bool if values.dtype.kind == "b" else int
        return codes, [as_value(low + i) if count else None for i, count in enumerate(present)]
    if values.dtype == object and not isinstance(values[0], str | enum.Enum):
        values = np.fromiter(map(str, values), object, len(values))
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    order = sorted(range(len(distinct)), key=lambda i: str(distinct[i]))
    return np.argsort(order)[codes], distinct[order].tolist()


def _label(key: Hashable) -> str:
    return key.__name__ if isinstance(key, type) else key.name if isinstance(key, enum.Enum) else str(key)


def _checked_palette(model: Model) -> dict[str, str]:
    """The colours that the model asks for, by label."""
    if not isinstance(model.palette, Mapping) or not all(map(is_color_like, model.palette.values())):
        raise InputError(f"palette must give colours by value, such as {{'burnt': 'black'}}; not {model.palette!r}")
    return {_label(key): to_hex(color) for key, color in model.palette.items()}


def _living_classes(model: Model) -> list[type[Agent]]:
    population = model._population
    return [cls for cls in population.classes if population.count(cls, exact=True)]


def _roots(classes: list[type[Agent]]) -> list[type[Agent]]:
    return [cls for cls in classes if not any(base in classes for base in cls.__mro__[1:])]


def _obvious_field(model: Model) -> str | None:
    """A field of a few states that all the agents have."""
    roots = _roots(_living_classes(model))
    states = {}
    for name in roots[0]._fields if roots else ():
        if not all(name in cls._fields for cls in roots):
            continue
        kind = roots[0]._fields[name].kind
        if isinstance(kind, kinds.Choice | kinds.Whole | kinds.Text):
            count = len({value for cls in roots for value in pd.unique(model.column(cls, name))[:100]})
            if isinstance(kind, kinds.Choice) or count <= _MOST_OBVIOUS_VALUES:
                states[name] = count
    varied = next((name for name, count in states.items() if count > 1), None)
    # A field on which all agree says less than their classes do, unless they are one family.
    return varied or (next(iter(states), None) if len(roots) == 1 else None)


def check_color_by(model: Any, color_by: str | None) -> None:
    """Refuse a field that cannot give colours. Worth calling before a long run."""
    if isinstance(model, Model):
        _checked_palette(model)
    if not isinstance(model, Model) or (name := color_by or model.color_by) in (None, BY_CLASS):
        return
    if name not in (usable := color_fields(model)):
        raise InputError(f"cannot colour agents by {name!r}; {suggest(str(name), usable)}")


def color_fields(model: Model) -> list[str]:
    """All that this model's agents can be coloured by."""
    usable = {
        field.name: None
        for cls in model._population.classes
        for field in cls._fields.values()
        if not isinstance(field.kind, kinds.Group | kinds.ListOf | kinds.Reference)
    }
    return [*usable, BY_CLASS]
