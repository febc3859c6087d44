"""What is drawn from a sample: rows, whole clusters or blocks, within strata."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.stats.checks import check_count
from abm.stats.resampling.samples import Floats, Positions, Sample


class Groups(NamedTuple):
    """The sets of units that a jackknife leaves out in turn."""

    order: Positions  # the units, group after group
    edges: Positions  # where each group starts in `order`, and the last ends
    strata: Positions  # where each stratum starts among the groups, and the last ends


class Scheme:
    """Units are rows or clusters, numbered stratum by stratum. `picks` have a row of units for each resample."""

    keeps_index = True  # whether resampled rows of a Series or DataFrame keep their index labels

    def __init__(self, sample: Sample, block: int | None = None) -> None:
        self.rows, self.block = len(sample), block
        self.clustered = "clusters" in sample.labels
        self.unit = "cluster" if self.clustered else "block" if block else "row"
        if block is not None:
            if sample.labels.keys() & {"strata", "clusters"}:
                raise InputError("blocks cannot be combined with strata or clusters")
            self.block = block = check_count("block", block, max(1, self.rows // 2))
        self.order = np.arange(self.rows)  # the rows, unit after unit
        self.starts = np.arange(self.rows + 1)  # where each unit starts in `order`
        self.edges = np.array([0, self.rows])  # where each stratum starts among the units
        if sample.labels.keys() & {"strata", "clusters"}:
            self._arrange(sample)
        self.units = len(self.starts) - 1
        self.strata = len(self.edges) - 1
        self.independent = self.rows // block if block else self.units
        self.is_plain = self.unit == "row" and self.strata == 1

    def _arrange(self, sample: Sample) -> None:
        codes = {role: pd.factorize(labels, use_na_sentinel=False)[0] for role, labels in sample.labels.items()}
        strata, clusters = codes.get("strata", np.zeros(self.rows, int)), codes.get("clusters", self.order)
        self.order = np.lexsort((clusters, strata))
        self.starts = np.flatnonzero(np.diff(clusters[self.order], prepend=-1, append=-1))
        self.edges = np.flatnonzero(np.diff(strata[self.order][self.starts[:-1]], prepend=-1, append=-1))
        if len(self.starts) != clusters.max() + 2 or len(self.edges) != strata.max() + 2 or self._straddles(strata):
            raise InputError("a cluster lies in more than one stratum; give each cluster a label of its own")

    def _straddles(self, strata: Positions) -> bool:
        ordered = strata[self.order]
        return bool((ordered[self.starts[:-1]] != ordered[self.starts[1:] - 1]).any())

    def whole(self) -> Positions:
        """The picks that give the sample itself."""
        return np.arange(self.units)[None]

    def draw(self, rng: np.random.Generator, count: int) -> Positions:
        if self.block:
            # Blocks wrap round the end, so that every row is drawn equally often (Politis and Romano 1992).
            firsts = rng.integers(self.rows, size=(count, -(-self.rows // self.block), 1))
            rows: Positions = (firsts + np.arange(self.block)).reshape(count, -1)[:, : self.rows] % self.rows
            return rows
        if self.strata == 1:
            return rng.integers(self.units, size=(count, self.units))
        sizes = np.diff(self.edges)
        within: Positions = rng.integers(sizes.repeat(sizes), size=(count, self.units))
        within += self.edges[:-1].repeat(sizes)
        return within

    def arranged(self, picks: Positions) -> Positions:
        """The rows of picks, where units are rows."""
        return picks if self.strata == 1 else self.order[picks]

    def rows_of(self, units: Positions) -> Positions:
        """The rows of one resample."""
        if not self.clustered:
            return self.arranged(units)
        sizes = self.sizes_of(units)
        ends = sizes.cumsum()
        places: Positions = np.arange(ends[-1]) + (self.starts[units] - ends + sizes).repeat(sizes)
        return self.order[places]

    def sizes_of(self, units: Positions) -> Positions:
        return self.starts[units + 1] - self.starts[units]

    def unit_totals(self, values: Floats) -> Floats:
        """From a value for each row, along the last axis, to a total for each unit."""
        return np.add.reduceat(values[..., self.order], self.starts[:-1], axis=-1) if not self.is_plain else values

    def groups(self, rng: np.random.Generator, most: float) -> Groups:
        """A group for each unit or block; or if that is more than `most`, about so many, each within a stratum."""
        order = np.arange(self.units)
        if self.block:
            count = int(min(self.independent, most))
            return Groups(order, np.arange(count + 1) * self.rows // count, np.array([0, count]))
        if self.units <= most:
            return Groups(order, np.arange(self.units + 1), self.edges)
        sizes = np.diff(self.edges)
        counts = np.minimum(sizes, np.maximum(_FEWEST_GROUPS, sizes * int(most) // self.units))
        strata = np.append(0, counts.cumsum())
        places = np.arange(strata[-1]) - strata[:-1].repeat(counts)
        starts = self.edges[:-1].repeat(counts) + places * sizes.repeat(counts) // counts.repeat(counts)
        return Groups(self.shuffled(rng), np.append(starts, self.units), strata)

    def shuffled(self, rng: np.random.Generator) -> Positions:
        """The units, in random order within each stratum."""
        order = rng.permutation(self.units)
        return order if self.strata == 1 else order[np.argsort(self.edges.searchsorted(order, "right"), kind="stable")]


_FEWEST_GROUPS = 5
_FEW_UNITS, _FEW_IN_STRATUM = 20, 10


def size_fault(schemes: list[Scheme]) -> str | None:
    """Why these samples can tell nothing of their own error, if so."""
    for scheme in schemes:
        if scheme.independent == scheme.strata:
            where = "each stratum has" if scheme.strata > 1 else "the sample has"
            return f"{where} only one {scheme.unit}, and resampling needs at least two"
    return None


def size_notes(schemes: list[Scheme]) -> list[str]:
    notes = []
    for scheme in schemes:
        if scheme.independent < _FEW_UNITS:
            few = f"{scheme.independent} {scheme.unit}s"
            notes.append(f"A sample of {few} is small: the interval is likely to be too narrow.")
        elif (least := np.diff(scheme.edges).min()) < _FEW_IN_STRATUM:
            notes.append(f"The smallest stratum has {least} of the {scheme.unit}s: the interval may be too narrow.")
    return list(dict.fromkeys(notes))


def make_schemes(samples: list[Sample], paired: bool, block: int | None = None) -> list[Scheme]:
    return [Scheme(sample, block) for sample in (samples[:1] if paired else samples)]
