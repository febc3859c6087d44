"""Data from structural equations, whose causal effects are therefore known."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.replication.seeds import as_seed
from abm.stats.checks import check_count
from abm.stats.report import Report
from abm.stats.simulation.adjustment import Adjustment
from abm.stats.simulation.blocks import stream
from abm.stats.simulation.equations import SUPPLIED, RowGenerator, equation, from_graph, is_constant
from abm.stats.simulation.estimate import MonteCarlo
from abm.stats.simulation.monte_carlo import monte_carlo

MOST_CELLS = 500_000_000
_USUAL_DRAWS = 100_000
_FEWEST_ROWS, _MOST_TRIES = 2048, 1000  # a subgroup must hold about one row in a thousand
_COMMON_CAUSE = ("whatever made the data",)


class DAG(Report):
    """Variables, each with an equation: a SciPy distribution, or a function that names its causes as arguments.

    A function gets an array for each cause, and `rng` and `n` if it asks; `rng` draws for every row. A plain
    number is a parameter that the equations can name. A networkx DiGraph may stand in for the dict. The columns of
    `data` are variables with no equation, and `hidden` variables act but are not observed.
    """

    _figure = "simulation_dag:plot_dag"
    notes = ()

    def __init__(
        self, equations: Mapping[str, Any] | nx.DiGraph[str], *, data: Any = None, hidden: str | Iterable[str] = ()
    ) -> None:
        self.data = None if data is None else _checked_data(data)
        columns = [] if self.data is None else list(self.data.columns)
        if isinstance(equations, nx.Graph):
            _check_names(equations)
            equations = from_graph(equations, columns)
        if not (isinstance(equations, Mapping) and equations):
            raise InputError("a DAG takes a dict with an equation for each variable, or a networkx DiGraph")
        known = [*columns, *equations]
        _check_names(known)
        self.parameters = {name: given for name, given in equations.items() if is_constant(given)}
        self.variables = [name for name in known if name not in self.parameters]
        self._equations = {name: equation(name, equations[name], known) for name in self.variables[len(columns) :]}
        self._connect()
        self.hidden = self._named(hidden)

    def _connect(self) -> None:
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self.variables)
        for name, (inputs, _) in self._equations.items():
            graph.add_edges_from((cause, name) for cause in inputs if cause in graph)
        if not nx.is_directed_acyclic_graph(graph):
            cycle = [edge[0] for edge in nx.find_cycle(graph)]
            raise InputError(f"the equations go round in a circle: {' → '.join([*cycle, cycle[0]])}")
        self.graph: nx.DiGraph[str] = nx.freeze(graph)
        self._order = list(nx.topological_sort(graph))

    def _named(self, names: str | Iterable[str]) -> list[str]:
        listed = [names] if isinstance(names, str) else list(names)
        for name in listed:
            if name not in self.graph:
                raise InputError(f"there is no variable {name!r}; {suggest(str(name), self.variables)}")
        return listed

    def do(self, changes: Mapping[str, Any] | None = None, /, **more: Any) -> Self:
        """A copy in which variables are set to values, or have new equations, or parameters have new values."""
        changed = copy.copy(self)
        changed.parameters, changed._equations = dict(self.parameters), dict(self._equations)
        known = [*self.variables, *self.parameters]
        for name, given in {**(changes or {}), **more}.items():
            if name in self.parameters:
                if not is_constant(given):
                    raise InputError(f"the parameter {name} takes a number, not {given!r:.60}")
                changed.parameters[name] = given
            elif name in self.graph:
                changed._equations[name] = equation(name, given, known)
            else:
                raise InputError(f"there is no variable or parameter {name!r}; {suggest(name, known)}")
        if changed._equations != self._equations:
            changed._connect()
        return changed

    def sample(self, n: int | None = None, rng: Any = None, *, hidden: bool = False) -> pd.DataFrame:
        """`n` rows, which draw on `data` with replacement; without `n`, a row for each row of `data`.

        Each variable has its own random numbers, so with one seed `do` shows the same individuals in another world.
        """
        if n is not None or self.data is None:
            n = check_count("n", n, MOST_CELLS // len(self.variables))
        seed = as_seed(rng)
        values = self._values(n, seed)
        index = self.data.index if self.data is not None and n is None else None
        table = pd.DataFrame(
            {name: values[name] for name in self.variables if hidden or name not in self.hidden}, index
        )
        table.attrs["seed"] = seed
        return table

    def _values(self, n: int | None, seed: int) -> dict[str, Any]:
        rows = self.data
        if rows is not None and n is not None:
            rows = rows.iloc[stream(seed, "rows").integers(len(rows), size=n)]
        count = int(n or 0) if rows is None else len(rows)
        values = self.parameters | {"n": count}
        for name in self._order:
            if name in self._equations:
                inputs, function = self._equations[name]
                if "rng" in inputs:
                    values["rng"] = RowGenerator(stream(seed, f"variable {name}"), count)
                column = np.asarray(function(**{each: values[each] for each in inputs}))
                # One random number for all the rows would pass unnoticed, and make nonsense of the sample.
                if column.shape != (count,) and (column.ndim or "rng" in inputs):
                    raise InputError(f"the equation of {name} must give n values, but their shape is {column.shape}")
                if pd.isna(column).any():
                    raise InputError(f"the equation of {name} gave missing values")
            else:
                assert rows is not None
                column = rows[name].to_numpy()
            # Read-only, so that no equation changes its causes. Truth values become 0 and 1, which add as numbers.
            values[name] = np.broadcast_to(column.astype(int) if column.dtype == bool else column, (count,))
        return values

    def effect(
        self,
        cause: str,
        outcome: str,
        values: tuple[Any, Any] = (0, 1),
        *,
        among: Callable[[pd.DataFrame], Any] | None = None,
        draws: int | None = None,
        **options: Any,
    ) -> MonteCarlo:
        """The true mean change in `outcome` when `cause` is set to the second of `values` in place of the first.

        `among` picks a subgroup from the rows as they are with no intervention. Options go to `monte_carlo`.
        """
        self._check_pair(cause, outcome)
        if not (isinstance(values, tuple | list) and len(values) == 2):
            raise InputError(f"values must be two settings of {cause}, as in (0, 1); not {values!r}")
        worlds = [self.do({cause: value}) for value in values]
        if draws is None and "precision" not in options:
            draws = _USUAL_DRAWS
        result = monte_carlo(partial(self._differences, worlds, outcome, among), draws, vectorized=True, **options)
        group = "" if among is None else ", in a subgroup"
        return replace(result, title=f"Effect on {outcome} of {cause} from {values[0]} to {values[1]}{group}")

    def _differences(self, worlds: list[Self], outcome: str, among: Any, rng: np.random.Generator, count: int) -> Any:
        found, size = np.zeros(0), max(count, _FEWEST_ROWS)  # an equation may standardise by its own sample
        for _ in range(_MOST_TRIES):
            seed = as_seed(rng)
            before, after = (world._values(size, seed)[outcome] for world in worlds)
            chosen = np.full(size, True) if among is None else np.asarray(among(self.sample(size, seed, hidden=True)))
            if chosen.dtype != bool or chosen.shape != (size,):
                raise InputError("among must give True or False for each row, as in lambda rows: rows.z == 1")
            found = np.append(found, np.subtract(after, before, dtype=float)[chosen])
            if len(found) >= count:
                return found[:count]
        raise InputError(f"the subgroup is too rare: {len(found):,} of {size * _MOST_TRIES:,} rows")

    def adjustment_sets(self, cause: str, outcome: str, most: int = 100) -> list[set[str]]:
        """The minimal sets of observed variables that remove confounding: `[set()]` if there is none to remove,
        and `[]` if no set does."""
        found = itertools.islice(self._adjustment(cause, outcome).minimal_sets(), check_count("most", most, 100_000))
        return sorted(found, key=lambda names: (len(names), sorted(names)))

    def is_adjustment_set(self, cause: str, outcome: str, variables: str | Iterable[str]) -> bool:
        return self._adjustment(cause, outcome).suffices(set(self._named(variables)))

    def _adjustment(self, cause: str, outcome: str) -> Adjustment:
        self._check_pair(cause, outcome)
        graph: nx.DiGraph[Any] = nx.DiGraph(self.graph)
        # Real covariates depend on each other, in ways that the equations do not tell.
        graph.add_edges_from((_COMMON_CAUSE, name) for name in self.variables if name not in self._equations)
        for name in set(self.hidden) & set(self._equations) - {cause, outcome}:
            if "rng" not in self._equations[name].inputs:  # with no noise of its own, it is known once its causes are
                graph.add_edges_from(list(itertools.product(graph.pred[name], graph.succ[name])))
                graph.remove_node(name)
        return Adjustment(graph, cause, outcome, set(self.variables) - set(self.hidden))

    def _check_pair(self, cause: str, outcome: str) -> None:
        if len(set(self._named([cause, outcome]))) == 1:
            raise InputError(f"{cause} cannot be both the cause and the outcome")

    def summary(self) -> pd.DataFrame:
        """Each variable's direct causes, and where it comes from."""
        columns = {
            "causes": [", ".join(self.graph.predecessors(name)) for name in self.variables],
            "source": ["equation" if name in self._equations else "data" for name in self.variables],
            "observed": [name not in self.hidden for name in self.variables],
        }
        return pd.DataFrame(columns, pd.Index(self.variables, name="variable"))

    def _heading(self) -> str:
        parameters = "".join(f", {name}={value}" for name, value in self.parameters.items())
        return f"DAG of {len(self.variables):,} variables{parameters}"


def _check_names(names: Iterable[Any]) -> None:
    seen = set()
    for name in names:
        if not isinstance(name, str) or name in SUPPLIED:
            raise InputError(f"a variable's name must be text, other than {' or '.join(SUPPLIED)}; not {name!r}")
        if name in seen:
            raise InputError(f"{name} is given twice among the columns of data and the equations")
        seen.add(name)


def _checked_data(data: Any) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame | pd.Series | Mapping) or (table := pd.DataFrame(data)).empty:
        raise InputError("data must be a DataFrame with some rows and columns")
    for name, missing in table.isna().sum().items():
        if missing:
            raise InputError(f"{name} is missing in {missing:,} of the data's {len(table):,} rows; drop or fill them")
    return table.copy()
