"""The texts in a page's controls, and the model that they mean."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from typing import Any

import solara

from abm.declarations import MISSING
from abm.errors import InputError, ParameterError
from abm.explanations import as_typed
from abm.parameters import Parameter
from abm.running import Run, parameters_of
from abm.visualizations.browser.player import Player
from abm.visualizations.browser.presentations import Presentation

SEED = "seed"
_SEED = Parameter(0, SEED, min=0)


def new_seed() -> str:
    return str(secrets.randbits(32))


class Settings:
    """A change rebuilds the model. One that is refused leaves the model alone, and a message for its control."""

    def __init__(self, cls: type, player: Player, presentation: Presentation, given: Mapping[str, str]) -> None:
        self.parameters = parameters_of(cls)
        self.examples = presentation.examples
        self._player = player
        self._defaults = {name: _default_text(parameter) for name, parameter in self.parameters.items()}
        self._accepted = self._defaults | dict(given)
        self.texts = solara.Reactive(self._accepted)
        self.messages = solara.Reactive[dict[str, str]]({})  # by control; under "" if it belongs to none

    def change(self, name: str, text: str) -> None:
        if text != self.texts.peek()[name]:
            self._apply(self.texts.peek() | {name: text}, name)

    def reset(self) -> None:
        """Start again with the last values that were accepted."""
        self._apply(self._accepted, "")

    def _apply(self, texts: dict[str, str], changed: str) -> None:
        self.texts.set(texts)
        values, messages = {}, {}
        for name, text in texts.items():
            try:
                if (value := self._value(name, text)) is not MISSING:
                    values[name] = value
            except InputError as error:
                messages[name] = str(error)
        self.messages.set(messages)
        if messages:
            return

        def done(run: Run | str) -> None:
            if isinstance(run, str):
                self.messages.set({changed: run})
                return
            drawn = {} if run.seed is None else {SEED: str(run.seed)}
            self._accepted = texts | drawn
            self.texts.set(drawn | self.texts.peek())

        seed = values.pop(SEED, None)
        self._player.reset(values, seed, done)

    def _value(self, name: str, text: str) -> Any:
        """MISSING leaves a parameter at its default, which its text may not be able to express."""
        parameter = _SEED if name == SEED else self.parameters[name]
        if parameter.default is MISSING and not text:
            raise ParameterError(f"{name} needs a value")
        if text == self._defaults.get(name):
            return MISSING
        if text in self.examples.get(name, ()):
            return self.examples[name][text]()
        return parameter.parse("None" if parameter.optional and not text else text)


def _default_text(parameter: Parameter) -> str:
    return "" if parameter.default is None or parameter.default is MISSING else as_typed(parameter.default)
