"""Many fixed dots as pixels. Matplotlib takes a second for 200,000 markers, and again in every frame."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SIDE = 800


def topmost_dots(points: NDArray[Any], radii: NDArray[Any], reach: float) -> NDArray[np.intp]:
    """For each pixel of the square from -reach to reach, top row first: the last dot that covers it, or -1.

    The dots must lie inside the square. Each covers at least one pixel.
    """
    scale = _SIDE / (2 * reach)
    columns, rows = ((reach + points * (1, -1)) * scale).astype(np.intp).T
    radii = radii * scale
    topmost = np.full((_SIDE, _SIDE), -1)
    most = int(radii.max())
    for down, across in np.mgrid[-most : most + 1, -most : most + 1].reshape(2, -1).T:
        dots = np.flatnonzero(radii >= np.hypot(down, across))
        np.maximum.at(topmost, (rows[dots] + down, columns[dots] + across), dots)
    return topmost
