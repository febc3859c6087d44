"""The front page: a card for each shipped model."""

from __future__ import annotations

import base64
import functools
import threading
import time

import reacton.ipyvuetify as v
import solara

from abm.loading import load_model, shipped_models
from abm.running import Run
from abm.visualizations.blitting import Blitter
from abm.visualizations.browser.figures import drawing, new_figure
from abm.visualizations.browser.page import STYLE
from abm.visualizations.browser.picture import encoded
from abm.visualizations.browser.presentations import presentation_of
from abm.visualizations.scenes import draw_scene

_THUMBNAIL_PLAY = 2  # seconds of play that a thumbnail shows the end of
_THUMBNAIL_SECONDS = 0.3  # unless they take longer than this to work out
_one_at_a_time = threading.Lock()


@solara.component
def Gallery() -> None:
    solara.Title("abm")
    solara.Style(STYLE)
    with solara.Div(classes=["abm-page"]):
        solara.Text("Pick a model to play it. For one of your own, run: abm serve FILE.py:Class")
        with solara.Div(classes=["abm-gallery"]):
            for name, (_, _, description) in shipped_models().items():
                with solara.Link(f"/{name}"), v.Card(hover=True):
                    Thumbnail(name)
                    v.CardTitle(children=[name], class_="py-1")
                    v.CardText(children=[description])


@solara.component
def Thumbnail(name: str) -> None:
    def draw() -> str:
        with _one_at_a_time:
            return thumbnail(name)

    source = solara.use_thread(draw, [name], intrusive_cancel=False).value
    if source:
        v.Html(tag="img", class_="abm-thumbnail", attributes={"src": source, "alt": ""})
    else:
        solara.Div(classes=["abm-thumbnail"])


@functools.cache
def thumbnail(name: str) -> str:
    """The model after a few steps, as a data URL. It runs interpreted, which is sooner done than compiling."""
    cls = load_model(name)
    presentation = presentation_of(cls)
    run = Run(cls, seed=1, engine="python", every=presentation.step_time)
    deadline = time.perf_counter() + _THUMBNAIL_SECONDS
    for step in range(1, _THUMBNAIL_PLAY * presentation.speed + 1):
        if time.perf_counter() < deadline:
            run.run(step * presentation.step_time)
    with drawing:
        figure = new_figure()
        draw_scene(run.model, figure.subplots(), zoom=presentation.zoom)
        media_type, file = encoded(Blitter(figure).pixels(), exact=True)
    return f"data:{media_type};base64,{base64.b64encode(file).decode()}"
