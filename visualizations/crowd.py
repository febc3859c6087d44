"""Drawing the agents of a model that has no space."""

from __future__ import annotations

import math

import numpy as np

from abm.visualizations.spaces import SpaceView

_WHITE = 0xFFFFFFFF
_MOST_SPACED, _TILE = 40, 8  # up to so many in a row, each is a tile of so many pixels, with a gap


class CrowdView(SpaceView):
    """A square for each agent, in order of creation."""

    def _draw(self) -> str:
        self._image = self.ax.imshow(np.zeros((1, 1, 4), np.uint8), extent=(0, 1, 0, 1), interpolation="nearest")
        self.ax.set_axis_off()
        return "a square for each agent; there is no space"

    def _paint(self) -> None:
        population = self.model._population
        by_row = np.zeros(population.rows, np.uint32)
        for cls, colors in self.coloring.agent_colors(self.model):
            by_row[population.select(cls)] = colors
        colors = by_row[by_row != 0]
        side = math.isqrt(max(len(colors) - 1, 0)) + 1
        squares = np.pad(colors, (0, side**2 - len(colors)), constant_values=_WHITE).reshape(side, side)
        if side <= _MOST_SPACED:
            squares = squares.repeat(_TILE, 0).repeat(_TILE, 1)
            squares[::_TILE] = squares[:, ::_TILE] = _WHITE
        self._image.set_data(squares[..., None].view(np.uint8))
