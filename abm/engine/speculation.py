"""What a framework loop needs in order to run a modeller's rule on several agents in each instruction.

A check in a rule is a branch out of the loop, which stops LLVM from vectorising it. So the loop `attempt`s
the rule, and if a result is NaN calls it again in the ordinary way, which raises.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from abm.engine.markers import F, Vector

LANES = 4


def attempt(wanted: bool, function: Callable[..., tuple[float, float]], *arguments: Any) -> tuple[float, float]:
    """The function's two results, or zeros if they are not `wanted`.

    Compiled, a function that changes nothing is called whether wanted or not, and where it would have raised,
    the first result is NaN.
    """
    return function(*arguments) if wanted else (0.0, 0.0)


def presumed(population: Any, row: int, classes: tuple[type, ...]) -> Any:
    """The agent in a row above 0. Unless it is a living one of these classes, only an unwanted attempt may use it."""
    return population.agents[row] if population.tags[row] > 0 else None


def lane_vector(length: int) -> Vector:
    """Zeros, placed so that no group of lanes straddles two lines of the cache."""
    room = np.zeros(length + LANES)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + length].data


def short_loops(function: F) -> F:
    """Its loops run a small multiple of LANES times, which an unrolled loop would leave to its slow tail."""
    function.short_loops = True  # type: ignore[attr-defined]
    return function
