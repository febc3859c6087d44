"""The ways to give a variable's structural equation, each made into one form."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from abm.errors import InputError
from abm.stats.simulation.signatures import names_taken, takes_any_name

SUPPLIED = "rng", "n"


class Equation(NamedTuple):
    """`function` takes the `inputs` by name: variables, parameters, and those of SUPPLIED."""

    inputs: list[str]
    function: Callable[..., Any]


class RowGenerator(np.random.Generator):
    """Gives a number for each row where NumPy would give one, so that `x + rng.normal()` means what it says."""

    def __init__(self, generator: np.random.Generator, rows: int) -> None:
        super().__init__(generator.bit_generator)
        self.rows = rows


def _for_each_row(method: Callable[..., Any]) -> Callable[..., Any]:
    def draw(rng: RowGenerator, *arguments: Any, **options: Any) -> Any:
        drawn = method(rng, *arguments, **options)
        return (
            method(rng, *arguments, **options, size=rng.rows) if np.isscalar(drawn) and "size" not in options else drawn
        )

    return draw


for _name, _method in vars(np.random.Generator).items():
    if callable(_method) and not _name.startswith("_") and _name != "bytes":
        setattr(RowGenerator, _name, _for_each_row(_method))


def is_constant(given: Any) -> bool:
    return isinstance(given, numbers.Real | np.bool_ | str)


def equation(name: str, given: Any, known: Collection[str]) -> Equation:
    if isinstance(given, Equation):
        return given
    if is_constant(given):
        return Equation([], partial(np.array, given))
    if hasattr(given, "rvs") or hasattr(given, "icdf"):
        return Equation(list(SUPPLIED), partial(_from_distribution, given))
    if not callable(given):
        raise InputError(f"{name} needs a function, a SciPy distribution or a number; not {given!r:.60}")
    return Equation(names_taken(f"the equation of {name}", given, [*known, *SUPPLIED]), given)


def from_graph(graph: nx.DiGraph[Any], columns: Collection[str]) -> dict[str, Equation]:
    """A node's `equation`; or else its parents times their edges' `weight`, plus `mean` and normal noise of `sd`."""
    if not graph.is_directed() or graph.is_multigraph():
        raise InputError("the graph must be a networkx DiGraph")
    equations = {}
    for name, node in graph.nodes.items():
        parents = list(graph.predecessors(name))
        if "equation" in node:
            inputs, function = equation(name, node["equation"], parents)
            if function is node["equation"] and takes_any_name(function):
                inputs = list(dict.fromkeys([*inputs, *parents]))
            for parent in set(parents) - set(inputs):
                raise InputError(f"the graph has an arrow from {parent} to {name}, whose equation does not take it")
            equations[name] = Equation(inputs, function)
        elif parents or name not in columns:
            weights = {parent: graph[parent][name].get("weight", 1.0) for parent in parents}
            linear = partial(_linear, weights, node.get("mean", 0.0), node.get("sd", 1.0))
            equations[name] = Equation([*parents, *SUPPLIED], linear)
    return equations


def _from_distribution(distribution: Any, rng: np.random.Generator, n: int) -> Any:
    return (
        distribution.rvs(size=n, random_state=rng) if hasattr(distribution, "rvs") else distribution.sample(n, rng=rng)
    )


def _linear(weights: Mapping[str, float], mean: float, sd: float, /, rng: Any, n: int, **parents: Any) -> Any:
    return sum((weight * parents[name] for name, weight in weights.items()), rng.normal(mean, sd, n))
