"""What a framework loop needs in order to run a modeller's rule on several agents in each instruction.

A check in a rule is a branch out of the loop, which stops LLVM from vectorising it. So the loop `attempt`s
the rule, gathers whether any attempt failed, and if so calls it again in the ordinary way, which raises.
"""

from collections.abc import Callable
from typing import Any

from abm.engine.markers import F

LANES = 4


def attempt(wanted: bool, function: Callable[..., tuple[float, float]], *arguments: Any) -> tuple[bool, float, float]:
    """Whether the call failed, and its two results; these are 0 if it is not `wanted`.

    Interpreted, a failure raises at once. Compiled, a function that changes nothing is called whether wanted
    or not, and only reports a failure.
    """
    first, second = function(*arguments) if wanted else (0.0, 0.0)
    return False, first, second


def presumed(population: Any, row: int, classes: tuple[type, ...]) -> Any:
    """The agent in a row above 0. Unless it is a living one of these classes, only an unwanted attempt may use it."""
    return population.agents[row] if population.tags[row] > 0 else None


def short_loops(function: F) -> F:
    """Its loops run a small multiple of LANES times, which an unrolled loop would leave to its slow tail."""
    function.short_loops = True  # type: ignore[attr-defined]
    return function
