"""The sidebar: buttons to run a model, and a control for each of its parameters."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import Any

import reacton.ipyvuetify as v
import solara

from abm import kinds
from abm.explanations import as_typed
from abm.parameters import Parameter
from abm.visualizations.browser.player import Player
from abm.visualizations.browser.settings import SEED, Settings, new_seed

SPEEDS = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 3000, 6000)  # steps a second
_COMPACT: dict[str, Any] = {"dense": True, "hide_details": True}


@solara.component
def Transport(player: Player, settings: Settings) -> None:
    status = player.status.value
    over = status.run is None or status.stopped or bool(status.failure)
    with solara.Div(classes=["abm-row", "abm-buttons"]):
        solara.Button(
            "Pause" if status.playing else "Play",
            player.pause if status.playing else player.play,
            icon_name="mdi-pause" if status.playing else "mdi-play",
            color="primary",
            disabled=over,
        )
        solara.Button("Step", player.step, icon_name="mdi-skip-next", disabled=over or status.playing)
        solara.Button("Reset", settings.reset, icon_name="mdi-replay")


@solara.component
def Speed(player: Player) -> None:
    place, set_place = solara.use_state(SPEEDS.index(int(player.speed)))

    def change(place: int) -> None:
        player.speed = SPEEDS[place]
        set_place(place)

    with solara.Div(classes=["abm-control", "abm-speed"]):
        solara.Text(f"Speed: up to {SPEEDS[place]:,} {'steps' if place else 'step'} a second")
        v.Slider(v_model=place, on_v_model=change, min=0, max=len(SPEEDS) - 1, **_COMPACT)


@solara.component
def Parameters(settings: Settings) -> None:
    texts, messages = settings.texts.value, settings.messages.value
    with solara.Div(classes=["abm-stack"]):
        if SEED in texts:
            with Control(SEED, "The same seed and parameters give the same run", messages.get(SEED, "")).key(SEED):
                Entry(SEED, texts[SEED], lambda text: settings.change(SEED, text))
                solara.Button("New seed", lambda: settings.change(SEED, new_seed()), text=True, small=True)
        for name, parameter in settings.parameters.items():
            with Control(name, parameter.help, messages.get(name, "")).key(name):
                ParameterInput(settings, name, texts[name])


@solara.component
def Control(name: str, meaning: str, message: str, children: list[Any] = []) -> None:  # noqa: B006
    with solara.Div(classes=["abm-control"], attributes={"data-name": name}):
        with solara.Div(classes=["abm-row"]):
            solara.Text(name, classes=["abm-name"])
            solara.Div(children=children, classes=["abm-row", "abm-inputs"])
        if message:
            solara.Div(children=[message], classes=["abm-message"], attributes={"role": "alert"})
        if meaning:
            solara.Div(children=[meaning], classes=["abm-help"])


@solara.component
def ParameterInput(settings: Settings, name: str, text: str) -> None:
    parameter = settings.parameters[name]

    def change(value: Any) -> None:
        settings.change(name, "" if value is None else str(value))

    if parameter.choices:
        items = [as_typed(choice) for choice in parameter.choices if choice is not None]
        v.Select(v_model=text, on_v_model=change, items=items, clearable=parameter.optional, **_labelled(name))
    elif isinstance(parameter.kind, kinds.Truth) and not parameter.optional:
        v.Checkbox(v_model=parameter.parse(text), on_v_model=change, class_="ma-0 pa-0", **_labelled(name))
    elif name in settings.examples:
        items = list(settings.examples[name])
        v.Combobox(
            v_model=text or None, on_v_model=change, items=items, clearable=parameter.optional, **_labelled(name)
        )
    elif (span := slider_span(parameter)) is not None:
        with solara.Div(classes=["abm-row", "abm-inputs"]):
            Slider(text, span, change)
            Entry(name, text, change)
    else:
        Entry(name, text, change, "none" if parameter.optional else "")


def _labelled(name: str) -> dict[str, Any]:
    return {"attributes": {"aria-label": name}, **_COMPACT}


@solara.component
def Entry(name: str, text: str, change: Callable[[str], None], placeholder: str = "") -> None:
    """Text that counts once Enter is pressed or the field is left."""
    typed, set_typed = solara.use_state_or_update(text)
    field = v.TextField(v_model=typed, on_v_model=set_typed, placeholder=placeholder, **_labelled(name))
    v.use_event(field, "change", lambda widget, event, value: change((value or "").strip()))


@solara.component
def Slider(text: str, span: tuple[float, float, float], change: Callable[[str], None]) -> None:
    """A value that counts once the slider is let go."""
    low, high, step = span
    try:
        value = float(text)
    except ValueError:
        value = low
    place, set_place = solara.use_state_or_update(min(max(value, low), high) if math.isfinite(value) else low)
    slider = v.Slider(v_model=place, on_v_model=set_place, min=low, max=high, step=step, thumb_label=True, **_COMPACT)
    v.use_event(slider, "change", lambda widget, event, value: change(f"{value:.12g}"))


def slider_span(parameter: Parameter) -> tuple[float, float, float] | None:
    """The ends and step of a number's slider. An end that is open, or far off, is put near the default."""
    default: Any = parameter.default
    if isinstance(default, bool) or not isinstance(default, numbers.Real) or not math.isfinite(default):
        return None
    whole = isinstance(parameter.kind, kinds.Whole) or (parameter.kind is kinds.OBJECT and isinstance(default, int))
    reach = max(4 * abs(float(default)), 10 if whole else 0) if default else 100 if whole else 1
    low = parameter.min if parameter.min is not None else 0 if float(default) >= 0 else -reach
    high = parameter.max if parameter.max is not None and parameter.max <= 25 * reach else reach
    if not low < high:
        return None
    step = 10.0 ** math.floor(math.log10((high - low) / 50))
    if whole:
        return math.ceil(low), math.floor(high), max(int(step), 1)
    return round(math.ceil(low / step - 1e-9) * step, 12), high, step
