"""A model's whole page: SolaraViz components, beside controls made from the model's parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import ipyvue
import reacton.ipyvuetify as v
import solara
from mesa.visualization.utils import update_counter

from abm.explanations import first_line
from abm.model import Engine
from abm.running import mesa_collector
from abm.visualizations.browser.controls import Parameters, Speed, Transport
from abm.visualizations.browser.downloads import Downloads
from abm.visualizations.browser.figures import Curves, Failure, Space, Stage, stage_context, use_widget
from abm.visualizations.browser.player import Player
from abm.visualizations.browser.presentations import Presentation, presentation_of
from abm.visualizations.browser.settings import Settings
from abm.visualizations.scenes import agents_view, has_scene, scene_fields

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
_MODELS_CHOICE = "default"


@solara.component
def ModelPage(
    cls: type,
    settings: Mapping[str, str] | None = None,
    engine: Engine | None = None,
    name: str | None = None,
    components: Sequence[Any] = (),
) -> None:
    """Each tab builds its own model. `settings` are texts, as for --set; `components` are as for SolaraViz."""
    presentation = solara.use_memo(lambda: presentation_of(cls), [cls])
    player = solara.use_memo(lambda: Player(cls, presentation.step_time, presentation.speed, engine), [cls])
    chosen = solara.use_memo(lambda: Settings(cls, player, presentation, settings or {}), [cls])
    solara.use_effect(player.start, [cls])
    solara.use_effect(chosen.reset, [cls])

    solara.Title(name or cls.__name__)
    solara.AppBarTitle(name or cls.__name__)
    solara.Style(STYLE)
    # Not Solara's own sidebar, which in a window of half a screen covers the pictures.
    with solara.Div(classes=["abm-halves"]):
        with solara.Div(classes=["abm-sidebar", "abm-stack"]):
            Transport(player, chosen)
            Speed(player)
            v.Divider()
            Parameters(chosen)
        with solara.Div(classes=["abm-page"]):
            solara.Div(children=[f"{first_line(cls)} {presentation.caption}"], classes=["abm-caption"])
            Display(player, chosen, presentation, components)


@solara.component
def Display(player: Player, settings: Settings, presentation: Presentation, components: Sequence[Any]) -> None:
    status = player.status.value
    run = status.run
    color_by, set_color_by = solara.use_state(_MODELS_CHOICE)
    chosen_zoom, set_zoom = solara.use_state(presentation.zoom)
    stage = solara.use_memo(lambda: Stage(player.refresh, player.is_playing, run.table if run else None), [run])
    stage_context.provide(stage)
    model = run.model if run else None
    # Decided once for each model, as this also renders while another thread changes the model's agents.
    view = solara.use_memo(lambda: agents_view(model), [model])
    fields = solara.use_memo(lambda: scene_fields(model), [model])
    zooms = list(view.ZOOMS) if view else []
    zoom = chosen_zoom if chosen_zoom in zooms else None
    field = color_by if color_by in fields else None

    with solara.Div(classes=["abm-row", "abm-toolbar"]):
        StatusLine(player)
        if fields:
            Choice("Colour by", [_MODELS_CHOICE, *fields], field or _MODELS_CHOICE, set_color_by)
        if zooms:
            Choice("Zoom", zooms, zoom or zooms[0], set_zoom)
        if run is not None:
            Downloads(player, run)
    for message in filter(None, [settings.messages.value.get(""), status.failure]):
        Failure(message)
    if model is None:
        return
    has_curves = bool(getattr(model, "reporters", ())) or mesa_collector(model) is not None
    with solara.Div(classes=["abm-figures"]):
        if view or has_scene(model):
            Space(model, field, zoom)
        if has_curves:
            Curves(model, field)
        for component in components:
            # Mesa's helpers give a component with the number of its page; here all share one.
            Extra(component[0] if isinstance(component, tuple) else component, model)
    if not (view or has_scene(model) or has_curves or components):
        solara.Info("Nothing to draw: this model has no agents, no draw_scene method and no reporters.")


@solara.component
def Extra(component: Callable[[Any], Any], model: Any) -> Any:
    update_counter.get()
    return component(model)


@solara.component
def Choice(label: str, items: list[str], value: str, on_value: Callable[[str], None]) -> None:
    v.Select(label=label, items=items, v_model=value, on_v_model=on_value, dense=True, hide_details=True, outlined=True)


@solara.component
def StatusLine(player: Player) -> None:
    status = player.status.value
    run = status.run
    clock = use_widget(lambda: ipyvue.Html(tag="span", class_="abm-clock"))

    def follow_clock() -> Callable[[], None]:
        def show(_: int = 0) -> None:
            clock.children = [] if run is None else [f"Time {run.time:,.7g}"]

        show()
        return update_counter.subscribe(show)  # type: ignore[no-any-return]

    solara.use_effect(follow_clock, [run])
    engine = {"": "", "compiled": "compiled", "python": "interpreted"}[status.engine]
    with solara.Div(classes=["abm-row", "abm-status"]):
        solara.Div(children=[clock])
        solara.Text(status.busy or ("The run is over. Reset starts it again." if status.stopped else engine))
        v.ProgressCircular(
            indeterminate=True, size=16, width=2, color="primary", class_="" if status.busy else "d-none"
        )
