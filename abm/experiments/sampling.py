"""Designs that sample the parameters' ranges."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError
from abm.experiments.designs import POINT, Design, check_settings, described
from abm.experiments.fingerprints import fingerprint
from abm.extras import import_extra
from abm.parameters import Parameter
from abm.replication.seeds import nth_seed
from abm.running import Constructor


def salib(module: str) -> Any:
    return import_extra(f"SALib.{module}", "sensitivity")


def unit_problem(names: list[str]) -> dict[str, Any]:
    """SALib works on the unit cube, and the ranges are applied afterwards."""
    return {"num_vars": len(names), "names": names, "bounds": [[0.0, 1.0]] * len(names)}


@dataclass(frozen=True)
class Sample:
    """`ranges` gives each parameter a `(low, high)` or a SciPy distribution."""

    ranges: Mapping[str, Any]
    points: int

    kind: ClassVar[str]
    grows: ClassVar[bool] = False  # whether a larger sample starts with a smaller one's points

    def __post_init__(self) -> None:
        if not isinstance(self.ranges, Mapping) or not self.ranges:
            raise InputError("a sample needs a range for at least one parameter, as in {'rate': (0.1, 0.9)}")
        if not (isinstance(self.points, numbers.Integral) and self.points >= 2):
            raise InputError(f"points must be a whole number from 2 up, not {self.points!r}")
        check_settings(int(self.points) * self._settings_for_each_point())
        if self.grows and self.points & (self.points - 1):
            larger = 1 << int(self.points).bit_length()
            raise InputError(f"a Sobol sequence needs a power of 2 points, such as {larger}; not {self.points}")

    def _settings_for_each_point(self) -> int:
        return 1

    def draw(self, seed: int) -> NDArray[np.float64]:
        """A row for each point, in the unit cube."""
        raise NotImplementedError


class LatinHypercube(Sample):
    """Each parameter's range is cut into `points` equally likely parts, and each part has one point."""

    kind = "latin"

    def draw(self, seed: int) -> NDArray[np.float64]:
        from scipy.stats import qmc

        return qmc.LatinHypercube(len(self.ranges), seed=seed).random(self.points)


class Sobol(Sample):
    """A scrambled Sobol sequence."""

    kind, grows = "sobol", True

    def draw(self, seed: int) -> NDArray[np.float64]:
        from scipy.stats import qmc

        return qmc.Sobol(len(self.ranges), seed=seed).random(self.points)


class Saltelli(Sample):
    """The design for Sobol's sensitivity indices: `points * (parameters + 2)` settings."""

    kind, grows = "saltelli", True

    def _settings_for_each_point(self) -> int:
        return len(self.ranges) + 2

    def draw(self, seed: int) -> NDArray[np.float64]:
        problem = unit_problem(list(self.ranges))
        return np.asarray(salib("sample.sobol").sample(problem, self.points, calc_second_order=False, seed=seed))


@dataclass(frozen=True)
class Morris(Sample):
    """The design for Morris's screening: `points` trajectories, each of `parameters + 1` settings."""

    levels: int = 4

    kind = "morris"

    def _settings_for_each_point(self) -> int:
        return len(self.ranges) + 1

    def draw(self, seed: int) -> NDArray[np.float64]:
        if not (isinstance(self.levels, int) and self.levels >= 2 and self.levels % 2 == 0):
            raise InputError(f"levels must be an even number from 2 up, not {self.levels!r}")
        problem = unit_problem(list(self.ranges))
        return np.asarray(salib("sample.morris").sample(problem, self.points, num_levels=self.levels, seed=seed))


SAMPLES: dict[str, type[Sample]] = {cls.kind: cls for cls in (LatinHypercube, Sobol, Saltelli, Morris)}


class Sampled(Design):
    """A sample's points as settings of one model."""

    shares_seeds = False

    def __init__(self, constructor: Constructor, sample: Sample, root: int) -> None:
        self.names, self.tags = list(sample.ranges), [POINT]
        parameters = [constructor.parameter(name) for name in self.names]
        unit = sample.draw(nth_seed(root, "design", 0))
        self.size = len(unit)
        # Morris's levels include 0 and 1, where a distribution may have no value.
        inner = (unit * (sample.levels - 1) + 0.5) / sample.levels if isinstance(sample, Morris) else unit
        self._values = [_scaled(p, sample.ranges[p.name], unit[:, i], inner[:, i]) for i, p in enumerate(parameters)]
        ranges = [[name, described(tuple(r) if isinstance(r, list) else r)] for name, r in sample.ranges.items()]
        self._identity = {
            "kind": sample.kind,
            "ranges": ranges,
            "points": fingerprint(unit[: 2 if sample.grows else None]),
        }
        self._description = {"kind": sample.kind, "ranges": ranges, "points": int(sample.points), "size": self.size}
        if isinstance(sample, Morris):
            self._description |= {"levels": sample.levels, "unit points": unit.tolist()}

    def setting(self, position: int) -> dict[str, Any]:
        values = zip(self.names, self._values, strict=True)
        return {name: column[position] for name, column in values}

    def labels(self, position: int) -> list[Any]:
        return [position, *self.setting(position).values()]

    def spelling(self, position: int) -> str:
        return f"{POINT} {position}"

    def identity(self) -> dict[str, Any]:
        return self._identity

    def description(self) -> dict[str, Any]:
        return self._description


def _scaled(parameter: Parameter, span: Any, unit: NDArray[np.float64], inner: NDArray[np.float64]) -> list[Any]:
    if quantile := getattr(span, "ppf", None) or getattr(span, "icdf", None):
        values = quantile(np.clip(inner, 2**-53, 1 - 2**-53)).tolist()
        whole = hasattr(getattr(span, "dist", None), "pmf")
        return [parameter.check(int(value) if whole and math.isfinite(value) else value) for value in values]
    low, high = span if isinstance(span, tuple | list) and len(span) == 2 else (math.nan, math.nan)
    if not all(isinstance(end, numbers.Real) and math.isfinite(end) for end in (low, high)) or not low < high:
        raise InputError(f"the range of {parameter.name} must be (low, high) or a SciPy distribution, not {span!r}")
    parameter.check(low)
    parameter.check(high)
    if parameter.is_whole_between(low, high):
        values = np.minimum(low + np.floor(unit * (high - low + 1)), high).astype(int)
    else:
        values = np.minimum(low + unit * (high - low), high)
    return [parameter.check(value) for value in values.tolist()]
