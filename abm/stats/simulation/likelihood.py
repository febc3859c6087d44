"""The maximum-likelihood fit of one SciPy family to a sample."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, stats

from abm.stats.simulation.measures import Floats

# Sizes and bounds of counts, which an optimiser of real numbers cannot find.
_WHOLE_SHAPES = {
    "betabinom": "n",
    "betanbinom": "n",
    "binom": "n",
    "boltzmann": "N",
    "hypergeom": "M n N",
    "nhypergeom": "M n r",
    "randint": "low high",
    "zipfian": "n",
}
_STEP = 1e-4


class Unfit(Exception):
    """A family cannot describe the sample."""


@dataclass(frozen=True)
class Family:
    """A SciPy family, with the parameters that are not to be fitted."""

    scipy: Any
    fixed: Mapping[str, float]

    @property
    def discrete(self) -> bool:
        return isinstance(self.scipy, stats.rv_discrete)

    @property
    def free(self) -> list[str]:
        return [name for name in parameter_names(self.scipy) if name not in self.fixed]

    def fit(self, sample: Floats) -> dict[str, float]:
        """Every parameter, fitted or fixed."""
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # an optimiser tries absurd values on its way
            try:
                fitted = (self._fit_counts if self.discrete else self._fit_amounts)(sample) if self.free else {}
            except (ValueError, RuntimeError, OverflowError) as error:
                outside = type(error).__name__ == "FitDataError"
                raise Unfit("some values lie outside its range" if outside else "the optimiser failed") from None
            parameters = {name: self.fixed.get(name, fitted.get(name, 0)) for name in parameter_names(self.scipy)}
            if not np.isfinite(self.log_likelihood(sample, parameters)):
                raise Unfit("some values lie outside its range, or on its edge")
        return parameters

    def log_likelihood(self, sample: Floats, parameters: Mapping[str, float], counts: Any = 1) -> float:
        density = self.scipy.logpmf if self.discrete else self.scipy.logpdf
        return float(np.sum(counts * density(sample, **parameters)))

    def standard_errors(self, sample: Floats, parameters: dict[str, float]) -> dict[str, float]:
        """From the curvature of the log-likelihood. They are NaN unless its peak is smooth and off the edge."""
        centre = np.array([parameters[name] for name in self.free])
        sizes = [parameters["scale" if name == "loc" else name] for name in self.free]
        steps = _STEP * np.maximum(np.abs(sizes), [0.0 if name in ("loc", "scale") else _STEP for name in self.free])
        values, counts = np.unique(sample, return_counts=True)

        def at(move: Floats) -> float:
            return self.log_likelihood(values, parameters | dict(zip(self.free, centre + move, strict=True)), counts)

        with np.errstate(all="ignore"):
            near, far = (_errors(_curvature(at, each), each) for each in (steps, 2 * steps))
        smooth = np.allclose(near, far, rtol=0.02, atol=0)
        return dict(zip(self.free, near if smooth else near * np.nan, strict=True))

    def _fit_amounts(self, sample: Floats) -> dict[str, float]:
        # SciPy's optimiser starts near 1 and has absolute tolerances, so it gets the sample in standard units.
        origin = self.fixed.get("loc", float(np.median(sample)))
        gaps = np.abs(sample - origin)
        unit = self.fixed.get("scale") or float(np.median(gaps) or gaps.mean())
        standard = {"loc": 0.0, "scale": 1.0}
        held = {f"f{name}": standard.get(name, value) for name, value in self.fixed.items()}
        *shapes, loc, scale = self.scipy.fit((sample - origin) / unit, **held)
        loc, scale = origin + unit * loc, unit * scale
        # An end of the range that was fitted to the last value must not round past it.
        low, high = self.scipy.support(*shapes)
        for _ in range(4):
            if "loc" not in self.fixed and (sample.min() - loc) / scale < low:
                loc = min(np.nextafter(loc, -np.inf), sample.min() - low * scale)
            if "scale" not in self.fixed and (sample.max() - loc) / scale > high > 0:
                scale = max(np.nextafter(scale, np.inf), (sample.max() - loc) / high)
        return dict(zip(parameter_names(self.scipy), map(float, (*shapes, loc, scale)), strict=True))

    def _fit_counts(self, sample: Floats) -> dict[str, float]:
        values, counts = np.unique(sample, return_counts=True)

        def cost(logs: Floats) -> float:
            parameters = {**self.fixed, **dict(zip(self.free, np.exp(logs), strict=True))}
            found = -self.log_likelihood(values, parameters, counts / len(sample))
            return found if np.isfinite(found) else np.inf

        mean = abs(sample.mean() - self.fixed["loc"]) + 1
        guesses = itertools.product(np.log([0.5, 2, mean, 1 / mean]), repeat=len(self.free))
        start = min(map(np.array, guesses), key=cost)
        if cost(start) == np.inf:
            raise Unfit("some values lie outside its range")
        simplex = np.vstack([start, start - 0.3 * np.eye(len(start))])
        options: Any = {"xatol": 1e-9, "fatol": 1e-12, "maxiter": 2000, "initial_simplex": simplex}
        # The bounds stop a shape that would run off for ever, before rounding errors can pass for a better fit.
        bounds = [(-30 - np.log(mean), 12 + np.log(mean))] * len(start)
        found = optimize.minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options)
        return dict(zip(self.free, np.exp(found.x).tolist(), strict=True))


def parameter_names(family: Any) -> list[str]:
    shapes = (family.shapes or "").replace(",", " ").split()
    return [*shapes, "loc", *([] if isinstance(family, stats.rv_discrete) else ["scale"])]


def whole_shapes(family: Any) -> list[str]:
    return _WHOLE_SHAPES.get(family.name, "").split()


def _curvature(at: Callable[[Floats], float], steps: Floats) -> Floats:
    """Minus the second differences of a function about 0."""
    moves, peak = np.diag(steps), at(0 * steps)
    table = np.diag([2 * peak - at(move) - at(-move) for move in moves])
    for i, j in itertools.combinations(range(len(steps)), 2):
        both = 2 * peak - at(moves[i] + moves[j]) - at(-moves[i] - moves[j])
        table[i, j] = table[j, i] = (both - table[i, i] - table[j, j]) / 2
    return table


def _errors(curvature: Floats, steps: Floats) -> Floats:
    if not (np.isfinite(curvature).all() and (np.linalg.eigvalsh(curvature) > 0).all()):
        return steps * np.nan
    return steps * np.sqrt(np.diag(np.linalg.inv(curvature)))
