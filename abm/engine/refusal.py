"""How the engine says that something does not compile."""

from dataclasses import dataclass
from pathlib import Path

from abm.engine.sources import is_framework, is_library


@dataclass(frozen=True)
class Place:
    filename: str
    line: int
    function: str


class Unsupported(Exception):
    """The cause completes the sentence "it does not compile because it ..."."""

    def __init__(self, cause: str, *places: Place) -> None:
        super().__init__(cause)
        self.cause = cause
        self.places = places  # the chain of calls, innermost first

    def called_from(self, place: Place) -> "Unsupported":
        return Unsupported(self.cause, *self.places, place)

    def describe(self) -> str:
        """File, line and cause, at the innermost line that is the modeller's own."""
        for is_foreign in is_library, is_framework:  # a model may itself be an installed package
            for depth, place in enumerate(self.places):
                if not is_foreign(place.filename):
                    # The engine's stand-ins for built-ins have names that the modeller never wrote.
                    named = depth and not Path(self.places[depth - 1].filename).is_relative_to(Path(__file__).parent)
                    through = f"calls {self.places[depth - 1].function}, which " if named else ""
                    return f"{place.filename}:{place.line}: {place.function} {through}{self.cause}"
        return f"the model {self.cause}"
