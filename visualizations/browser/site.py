"""The pages that the server shows. Solara reads `routes` from here."""

from __future__ import annotations

from typing import Any

import reacton.ipyvuetify as v
import solara

from abm.loading import load_model, shipped_models
from abm.model import Engine
from abm.visualizations.browser.gallery import Gallery
from abm.visualizations.browser.page import ModelPage
from abm.visualizations.style import PALETTE

routes: list[solara.Route] = []


@solara.component
def Layout(children: list[Any] = []) -> None:  # noqa: B006
    solara.AppLayout(children=children, navigation=False, color=PALETTE[0])


def model_route(cls: type, settings: dict[str, str], engine: Engine | None, name: str) -> solara.Route:
    @solara.component
    def Page() -> None:
        ModelPage(cls, settings, engine, name)

    return solara.Route("/", component=Page, label=name, layout=Layout)


def gallery_routes(engine: Engine | None) -> list[solara.Route]:
    def route(name: str) -> solara.Route:
        @solara.component
        def Page() -> None:
            with solara.AppBar(), solara.Link("/"):
                v.Btn(children=["All models"], text=True)
            ModelPage(load_model(name), engine=engine, name=name).key(name)

        return solara.Route(name, component=Page, label=name)

    @solara.component
    def Front() -> None:
        with solara.AppBar():
            solara.AppBarTitle("abm: agent-based models, live")
        Gallery()

    return [solara.Route("/", component=Front, label="abm", layout=Layout), *map(route, shipped_models())]
