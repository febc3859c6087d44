"""A model's scene and curves as components, which redraw whenever SolaraViz's update counter moves."""

from __future__ import annotations

import dataclasses
import threading
import time
from collections.abc import Callable
from typing import Any

import pandas as pd
import solara
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from mesa.visualization.utils import force_update, update_counter

from abm.explanations import explain
from abm.model import Model
from abm.visualizations.blitting import Blitter
from abm.visualizations.browser.picture import Picture
from abm.visualizations.browser.presentations import presentation_of
from abm.visualizations.coloring import Coloring
from abm.visualizations.live_curves import LiveCurves
from abm.visualizations.scenes import Scene, draw_scene
from abm.visualizations.style import PALETTE

_INCHES = 5.8
_LEAST_DPI, _MOST_DPI = 50, 220
_CURVES_SHARE = 0.15  # of the time, at most, goes on curves while a model plays

drawing = threading.RLock()  # Matplotlib's parsers and caches are shared by all tabs' threads


@dataclasses.dataclass(frozen=True)
class Stage:
    """What a page tells its figures. The defaults suit a stock SolaraViz page."""

    refresh: Callable[[], None] = force_update  # asks for a frame, at a moment when the model stands still
    is_moving: Callable[[], bool] = lambda: False
    table: Callable[[], pd.DataFrame] | None = None


stage_context = solara.create_context(Stage())


def use_widget(make: Callable[[], Any]) -> Any:
    """A widget that lasts as long as the component, which changes it directly."""
    widget = solara.use_memo(make, [])
    solara.use_effect(lambda: widget.close, [])
    return widget


def new_figure() -> Figure:
    return Figure((_INCHES, _INCHES), layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.1))


@solara.component
def Space(model: Any, color_by: str | None = None, zoom: str | None = None) -> None:
    """The model's own scene, or else its space. The arguments are those of `draw_scene`."""

    def draw(figure: Figure) -> Scene:
        return draw_scene(model, figure.subplots(), color_by, zoom=zoom)

    LiveFigure(draw, [model, color_by, zoom], "The model as it is now")


@solara.component
def Curves(model: Any, color_by: str | None = None) -> None:
    """The model's numeric reporters over time, in the colours that `Space` gives their namesakes."""
    stage = solara.use_context(stage_context)

    def draw(figure: Figure) -> Scene:
        coloring = None
        if isinstance(model, Model):
            coloring = Coloring(model, color_by)
            coloring.agent_colors(model)
            if len(coloring.legend) >= len(PALETTE):
                coloring = Coloring(model, color_by)  # the scene leaves no colour free, so curves may take any
        return LiveCurves(model, figure, coloring, stage.table, presentation_of(type(model)).theory)

    LiveFigure(draw, [model, color_by], "The reporters over time", _CURVES_SHARE)


class Projector:
    """Draws one scene, frame after frame, and sends it to a picture."""

    def __init__(self, draw: Callable[[Figure], Scene], share: float) -> None:
        self._draw, self._share = draw, share
        self._blitter = Blitter(new_figure())
        self._scene: Scene | None = None
        self._resting_until = 0.0

    def project(self, picture: Picture, moving: bool) -> None:
        if not picture.width or (moving and time.perf_counter() < self._resting_until):
            return
        figure = self._blitter.figure
        with drawing:
            started = time.perf_counter()
            if figure.dpi != (dpi := min(max(picture.width / figure.get_figwidth(), _LEAST_DPI), _MOST_DPI)):
                figure.set_dpi(dpi)
            if self._scene is None:
                figure.clear()
                self._scene = self._draw(figure)
            else:
                self._scene.update()
            pixels = self._blitter.pixels()
            # A rare slow frame, as when the axes change, is no reason for a long rest.
            self._resting_until = started + min((time.perf_counter() - started) / self._share, 0.5)
        picture.show(pixels, moving)


@solara.component
def LiveFigure(draw: Callable[[Figure], Scene], dependencies: list[Any], description: str, share: float = 1.0) -> None:
    """Frames go straight to the widget, because rendering the page again for each would halve their rate."""
    stage = solara.use_context(stage_context)
    failure, set_failure = solara.use_state("")
    picture = use_widget(lambda: Picture(description=description))

    def connect() -> Callable[[], None]:
        projector = Projector(draw, share)

        def show(_: int) -> None:
            try:
                projector.project(picture, stage.is_moving())
            except Exception as error:
                set_failure(f"Could not draw this. {explain(error)}")

        set_failure("")
        picture.on_resize = stage.refresh
        unsubscribe: Callable[[], None] = update_counter.subscribe(show)
        if picture.width:
            stage.refresh()
        return unsubscribe

    solara.use_effect(connect, dependencies)
    with solara.Div():
        solara.Div(children=[picture])
        if failure:
            Failure(failure)


@solara.component
def Failure(message: str) -> None:
    solara.Error(message, style_="white-space: pre-wrap", classes=["abm-failure"])
