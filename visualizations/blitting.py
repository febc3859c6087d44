"""A changing figure as pixels, frame after frame, redrawing only what has changed."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox
from numpy.typing import NDArray
from PIL import Image


class Blitter:
    """Keeps a picture of what stands still, such as ticks and legends, which is most of the cost of a figure.

    It learns what moves from Matplotlib's `stale` flags, so the code that draws need not know of it.
    """

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self._canvas: Any = FigureCanvasAgg(figure)
        self._outline: list[Any] = []
        self._still: set[Artist] = set()  # what the background shows
        self._moving: set[Artist] = set()
        self._background: Any = None

    def pixels(self) -> NDArray[np.uint8]:
        """The figure as RGBA, which the next call overwrites."""
        figure = self.figure
        artists = [*(child for ax in figure.axes for child in _layers(ax)), *figure.texts, *figure.legends]
        # Everything is stale before it is first drawn, so for a new artist it takes a guess.
        likely = {artist for ax in figure.axes for artist in (ax.title, *ax.images, *ax.lines, *ax.texts)}
        stale = {artist for artist in self._still if any(part.stale for part in _parts(artist))}
        self._moving = (self._moving | stale | (likely - self._still)).intersection(artists)
        if self._still != set(artists) - self._moving or self._outline != self._present_outline():
            self._draw_background(artists)
        self._canvas.restore_region(self._background)
        pixels = np.asarray(self._canvas.buffer_rgba())
        for artist in artists:
            if artist in self._moving and not (isinstance(artist, AxesImage) and _pasted(artist, pixels)):
                artist.draw(self._canvas.get_renderer())
        for artist in self._still:
            for part in _parts(artist):
                part.stale = False
        return pixels

    def _present_outline(self) -> list[Any]:
        axes = [axis for ax in self.figure.axes for axis in (ax.xaxis, ax.yaxis)]
        ticks = [(*a.get_view_interval(), a.get_label_text(), a.major.locator, a.major.formatter) for a in axes]
        return [self.figure.dpi, ticks]

    def _draw_background(self, artists: list[Artist]) -> None:
        figure = self.figure
        if (engine := figure.get_layout_engine()) is not None and figure.axes:
            engine.execute(figure)
        for ax in figure.axes:
            covered = False  # whether something that moves lies under the next layer
            for artist in _layers(ax):
                if artist in self._moving or (covered and _lies_inside(artist, ax)):
                    self._moving.add(artist)
                    covered = True
        self._still = set(artists) - self._moving
        shown = [artist for artist in self._moving if artist.get_visible()]
        titles = {ax.title for ax in figure.axes}
        hidden = [artist for artist in shown if artist not in titles]
        opacities = {title: title.get_alpha() for title in titles.intersection(shown)}
        for artist in hidden:
            artist.set_visible(False)
        for title in opacities:
            title.set_alpha(0)  # drawing is what places a title, and a hidden one is placed wrongly
        figure.set_layout_engine("none")
        try:
            self._canvas.draw()
        finally:
            figure.set_layout_engine(engine)
            for artist in hidden:
                artist.set_visible(True)
            for title, opacity in opacities.items():
                title.set_alpha(opacity)
        self._background = self._canvas.copy_from_bbox(figure.bbox)
        self._outline = self._present_outline()


def _layers(ax: Axes) -> list[Artist]:
    """What the axes draw over their background, lowest first."""
    left_out: list[Artist] = [ax.patch]
    if not (ax.axison and ax.get_frame_on()):
        left_out += ax.spines.values()
    return sorted((child for child in ax.get_children() if child not in left_out), key=Artist.get_zorder)


def _parts(artist: Artist) -> list[Artist]:
    if isinstance(artist, Axis):
        return []  # it goes stale even when given the limits that it has, so the outline speaks for it
    return [artist] if isinstance(artist, Axes) else artist.findobj()


def _lies_inside(artist: Artist, ax: Axes) -> bool:
    if artist is ax.get_legend() or isinstance(artist, Axes):
        return bool(artist.get_window_extent().overlaps(ax.bbox))
    return not isinstance(artist, Axis)


def _pasted(image: AxesImage, pixels: NDArray[np.uint8]) -> bool:
    """Scale a plain, opaque RGBA image into place, several times as fast as Matplotlib; or decline."""
    data, ax = np.asarray(image.get_array()), image.axes
    left, right, bottom, top = image.get_extent()
    box = Bbox(image.get_transform().transform([(left, bottom), (right, top)]))
    x0, y0, x1, y1 = (round(edge) for edge in box.extents)
    plain = data.dtype == np.uint8 and data.shape[2:] == (4,) and image.get_alpha() is None and image.get_visible()
    whole = ax is not None and all(ax.bbox.padded(1).contains(x, y) for x, y in box.corners())
    if not (plain and whole and 0 <= x0 < x1 <= pixels.shape[1] and 0 <= y0 < y1 <= len(pixels)):
        return False
    shrinks = len(data) > y1 - y0 or data.shape[1] > x1 - x0
    if data[..., 3].min() < 255 or image.get_interpolation() not in ("nearest", "antialiased", "auto"):
        return False
    rows = np.ascontiguousarray(data if image.origin == "upper" else data[::-1])
    source = Image.frombuffer("RGBX", (data.shape[1], len(data)), rows, "raw", "RGBX", 0, 1)
    scaled = source.resize((x1 - x0, y1 - y0), Image.Resampling.BOX if shrinks else Image.Resampling.NEAREST)
    pixels[len(pixels) - y1 : len(pixels) - y0, x0:x1] = np.asarray(scaled)
    return True
