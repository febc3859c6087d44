"""The rearrangements of the data that each kind of permutation test holds to be equally likely."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.stats.resampling.samples import Floats, Positions, Sample
from abm.stats.resampling.schemes import Scheme
from abm.stats.resampling.statistics import Statistic, make_estimator


class _Share(Scheme):
    """One sample's rows, among those that it may be dealt."""

    keeps_index = False  # or pandas would align the shuffled rows as they were

    def __init__(self, pool: Sample, start: int, end: int) -> None:
        super().__init__(pool)
        self.own = np.arange(start, end)

    def whole(self) -> Positions:
        return self.own[None]

    def draw(self, rng: np.random.Generator, count: int) -> Positions:
        return rng.choice(self.own, (count, len(self.own)))


class Shuffler(ABC):
    """An order lists the rows of all the samples, one sample after another."""

    def __init__(self, statistic: Statistic, samples: list[Sample]) -> None:
        self.sizes = [len(sample) for sample in samples]
        self.edges = np.cumsum([0, *self.sizes])
        self.estimator = make_estimator(statistic, *self._pools(samples))

    def _pools(self, samples: list[Sample]) -> tuple[list[Sample], list[Scheme]]:
        pool = Sample(_joined([sample.rows for sample in samples]), {}, {})
        return [pool] * len(samples), [_Share(pool, start, end) for start, end in itertools.pairwise(self.edges)]

    @abstractmethod
    def log_count(self) -> float:
        """The logarithm of the number of orders."""

    @abstractmethod
    def _random(self, rng: np.random.Generator, count: int) -> Positions: ...

    @abstractmethod
    def _all(self) -> Iterator[Any]: ...

    def _at(self, orders: Positions) -> Floats:
        return self.estimator.at(np.split(orders, self.edges[1:-1], axis=1))

    def __call__(self, rng: np.random.Generator, count: int) -> tuple[Floats, str | None]:
        return self._at(self._random(rng, count)), self.estimator.first_error

    def every(self) -> Floats:
        orders, values = self._all(), []
        while batch := list(itertools.islice(orders, self.estimator.picks_at_once())):
            values.append(self._at(np.array(batch)))
        return np.vstack(values)


class _Independent(Shuffler):
    def log_count(self) -> float:
        return math.lgamma(sum(self.sizes) + 1) - sum(math.lgamma(size + 1) for size in self.sizes)

    def _random(self, rng: np.random.Generator, count: int) -> Positions:
        return _permutations(rng, count, sum(self.sizes))

    def _all(self) -> Iterator[Any]:
        return _deals(set(range(sum(self.sizes))), self.sizes)


class _Paired(Shuffler):
    def log_count(self) -> float:
        return self.sizes[0] * math.lgamma(len(self.sizes) + 1)

    def _order(self, sources: Any) -> Any:
        """From the sample that each row of each sample comes from, along the last two axes."""
        order = np.swapaxes(sources, -1, -2) * self.sizes[0] + np.arange(self.sizes[0])
        return order.reshape(*order.shape[:-2], -1)

    def _random(self, rng: np.random.Generator, count: int) -> Positions:
        sources = _permutations(rng, count * self.sizes[0], len(self.sizes))
        order: Positions = self._order(sources.reshape(count, self.sizes[0], -1))
        return order

    def _all(self) -> Iterator[Any]:
        return map(self._order, itertools.product(itertools.permutations(range(len(self.sizes))), repeat=self.sizes[0]))


class _Association(Shuffler):
    def __init__(self, statistic: Statistic, samples: list[Sample]) -> None:
        if isinstance(statistic, str):
            columns = [sample.numbers() for sample in samples]
            if statistic != "correlation" or [column.shape[1] for column in columns] != [1, 1]:
                raise InputError("a test of association needs the 'correlation' of two columns, or a function")
            # Shuffling changes neither the means nor the spreads.
            statistic, samples = _mean_product, [Sample((x - x.mean()).ravel() / x.std(), {}, {}) for x in columns]
        super().__init__(statistic, samples)
        self.others = np.tile(np.arange(self.sizes[0]), len(samples) - 1)

    def _pools(self, samples: list[Sample]) -> tuple[list[Sample], list[Scheme]]:
        return samples, [_Share(sample, 0, len(sample)) for sample in samples]

    def log_count(self) -> float:
        return math.lgamma(self.sizes[0] + 1)

    def _random(self, rng: np.random.Generator, count: int) -> Positions:
        return np.hstack([_permutations(rng, count, self.sizes[0]), np.tile(self.others, (count, 1))])

    def _all(self) -> Iterator[Any]:
        return (np.append(first, self.others) for first in itertools.permutations(range(self.sizes[0])))


KINDS: dict[str, type[Shuffler]] = {"independent": _Independent, "paired": _Paired, "association": _Association}


def _permutations(rng: np.random.Generator, count: int, size: int) -> Positions:
    orders = np.tile(np.arange(size), (count, 1))
    return rng.permuted(orders, axis=1, out=orders)


def _deals(rows: set[int], sizes: list[int]) -> Iterator[tuple[int, ...]]:
    for hand in itertools.combinations(sorted(rows), sizes[0]):
        for rest in _deals(rows - set(hand), sizes[1:]) if sizes[1:] else [()]:
            yield hand + rest


def _mean_product(x: Any, y: Any, axis: int = -1) -> Any:
    return np.mean(x * y, axis=axis)


def _joined(parts: list[Any]) -> Any:
    if len({part.shape[1:] for part in parts}) > 1 or len({frozenset(getattr(p, "columns", ())) for p in parts}) > 1:
        raise InputError("the samples must have the same columns, to exchange rows")
    return np.concatenate(parts) if any(isinstance(part, np.ndarray) for part in parts) else pd.concat(parts)
