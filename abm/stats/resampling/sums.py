"""Statistics that are functions of a few sums over the rows: mean, sum, variance and correlation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from abm.stats.resampling.estimators import Estimator, Layout
from abm.stats.resampling.samples import Floats, Positions
from abm.stats.resampling.schemes import Groups, Scheme

_DRAWS_AT_ONCE = 2**24
_ROUNDING = 1e-13


class Formula(NamedTuple):
    """`terms` of the centred columns are summed. `value` takes the row count, the centres and those sums."""

    terms: Callable[[Any], list[Any]]
    value: Callable[..., Any]


def _squares_about_mean(n: Any, total: Any, squares: Any) -> Any:
    left = squares - total**2 / n
    return np.where(left < _ROUNDING * squares, 0, left)


def _variance(n: Any, _: Any, total: Any, squares: Any) -> Any:
    return _squares_about_mean(n, total, squares) / (n - 1)


def _correlation(n: Any, _: Any, x: Any, y: Any, xx: Any, yy: Any, xy: Any) -> Any:
    scale = np.sqrt(_squares_about_mean(n, x, xx) * _squares_about_mean(n, y, yy))
    return np.where(scale > 0, np.clip((xy - x * y / n) / scale, -1, 1), np.nan)


FORMULAS = {
    "mean": Formula(lambda x: [x], lambda n, centre, total: centre + total / n),
    "sum": Formula(lambda x: [x], lambda n, centre, total: centre * n + total),
    "var": Formula(lambda x: [x, x * x], _variance),
    "std": Formula(lambda x: [x, x * x], lambda *sums: np.sqrt(_variance(*sums))),
    "correlation": Formula(lambda x: [x[:1], x[1:], x[:1] ** 2, x[1:] ** 2, x[:1] * x[1:]], _correlation),
}


class Sums(Estimator):
    leaves_out_quickly = True

    def __init__(self, name: str, matrix: Floats, scheme: Scheme, layout: Layout) -> None:
        self.name, self.scheme, self.schemes, self.layout = name, scheme, [scheme], layout
        # Centring keeps the sums of squares accurate, and a middle value is exact for constant data.
        self.centre = np.partition(matrix, len(matrix) // 2, axis=0)[len(matrix) // 2].copy()
        terms = np.vstack([np.ones(len(matrix)), *FORMULAS[name].terms((matrix - self.centre).T)])
        self.terms = np.ascontiguousarray(scheme.unit_totals(terms))
        self.varies = (self.terms != self.terms[:, :1]).any(axis=1)
        self.has_error_formula = not scheme.block and scheme.strata == 1

    def _value(self, sums: Any) -> Floats:
        """From terms along the first axis to components along the last."""
        sums = np.moveaxis(sums, 0, -1)
        width = int(np.prod(self.layout.shape))
        terms = [sums[..., start : start + width] for start in range(1, sums.shape[-1], width)]
        value: Floats = FORMULAS[self.name].value(sums[..., :1], self.centre, *terms)
        return value

    def _summed(self, count: int, units: int, total: Callable[[Floats], Floats]) -> Floats:
        each = zip(self.terms, self.varies, strict=True)
        return np.array([total(term) if varies else np.full(count, term[0] * units) for term, varies in each])

    def at(self, picks: list[Positions]) -> Floats:
        count, units = picks[0].shape
        return self._value(self._summed(count, units, lambda term: term.take(picks[0]).sum(axis=1)))

    def shortcut_at_once(self) -> int | None:
        return None if self.scheme.block else max(1, _DRAWS_AT_ONCE // max(self.scheme.units, 100 * len(self.terms)))

    def shortcut(self, rng: np.random.Generator, count: int, compiled: bool) -> Floats:
        bits = np.random.SFC64(rng.integers(2**63))
        if not compiled:
            return super().shortcut(np.random.Generator(bits), count, compiled)
        from abm.stats.resampling.kernel import resampled_sums

        state = bits.state["state"]["state"]

        def total(term: Floats) -> Floats:
            sums = np.empty(count)
            resampled_sums(term, self.scheme.edges, state, sums)  # one state, so the same units for every term
            return sums

        return self._value(self._summed(count, self.scheme.units, total))

    def without(self, place: int, groups: Groups) -> Floats:
        left_out = np.add.reduceat(self.terms[:, groups.order], groups.edges[:-1], axis=1)
        return self._value(self.terms.sum(axis=1, keepdims=True) - left_out)

    def errors(self, picks: list[Positions], rng: np.random.Generator) -> Floats:
        """The jackknife's standard error, which for a mean is the usual one."""
        if not self.has_error_formula:
            return super().errors(picks, rng)
        terms = self.terms.take(picks[0], axis=1)
        values = self._value(terms.sum(axis=2, keepdims=True) - terms)
        errors: Floats = (values - values[:, :1]).std(axis=1) * np.sqrt(self.scheme.units - 1)
        return errors
