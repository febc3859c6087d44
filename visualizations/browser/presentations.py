"""What suits each model's page: its pace, a sentence on its picture, and what else it offers."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

import networkx as nx

from abm.loading import shipped_models


@dataclasses.dataclass(frozen=True)
class Presentation:
    caption: str = "Press Play: the picture shows the model as it is now, and the curves follow its reporters."
    step_time: float = 1.0  # the model time in one step of the page
    speed: int = 20  # steps a second, at first
    zoom: str | None = None  # at first
    theory: Callable[[Any, Any], Any] | None = None  # as for LiveCurves
    # For a parameter that takes anything: what its control offers, and how to make each.
    examples: Mapping[str, Mapping[str, Callable[[], Any]]] = dataclasses.field(default_factory=dict)


_SHIPPED = {
    "voter": Presentation(
        "Each cell, or node of a network, is a voter, in the colour of its opinion. Add prophets to see a third "
        "belief spread.",
        examples={
            "network": {
                "karate club": nx.karate_club_graph,
                "small world": lambda: nx.connected_watts_strogatz_graph(500, 4, 0.05, seed=1),
                "scale-free": lambda: nx.barabasi_albert_graph(500, 2, seed=1),
            }
        },
    ),
    "zombie": Presentation("Each cell is a person, and nobody inside the refuge can be bitten.", speed=5),
    "zombie-mixed": Presentation(
        "Solid curves count the agents of this run, and dashed ones solve the equations.",
        step_time=0.1,
        theory=lambda model, times: model.equations(times),
    ),
    "celestial": Presentation(
        "The bodies are seen from above, with their trails. The curves show how far the integrator has strayed "
        "from what should be conserved.",
        step_time=5,
        speed=30,
        zoom="inner",
        examples={
            "bodies": {name: functools.partial(str, name) for name in ("solar", "circular", "halley", "figure-eight")}
        },
    ),
    "baseball": Presentation("The diamond follows one until its third out, and the curves sum up all.", speed=2),
    "baseball-game": Presentation(
        "A step is a play. The diamond follows one game, and the curves sum up all.", speed=5
    ),
    "queue": Presentation(
        "Squares are servers and dots are customers, who join at the far end of the line.", step_time=0.5, speed=10
    ),
    "schelling": Presentation("Each coloured cell is a household. Raise min_same to see larger districts.", speed=2),
    "flocking": Presentation("Each arrow is a bird. Raise sight to see the flocks merge.", speed=30),
    "wolf-sheep": Presentation("Wolves and sheep wander over grass, which is palest where just eaten.", speed=10),
}


def presentation_of(cls: type) -> Presentation:
    """That of the shipped model which this is or derives from, with the class's own `step_time` if it has one."""
    names = {(f"abm.models.{module}", name): key for key, (module, name, _) in shipped_models().items()}
    keys = (names.get((".".join(base.__module__.split(".")[:3]), base.__name__)) for base in cls.__mro__)
    found = next((_SHIPPED[key] for key in keys if key in _SHIPPED), Presentation())
    own = getattr(cls, "step_time", None)
    return dataclasses.replace(found, step_time=own) if isinstance(own, int | float) and own > 0 else found
