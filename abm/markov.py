"""Absorbing Markov chains: checked, solved exactly, fitted from counts, and walked by compiled rules."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from abm.engine.markers import Component, Vector, rare, unchecked
from abm.errors import InputError
from abm.randomness import Random

MAX_STATES = 2000  # the matrices are dense
_TOLERANCE = 1e-9
_NAMES_LISTED = 10


class AbsorbingChain(Component):
    """A chain in which every state leads, sooner or later, to one that is never left.

    `matrix[i, j]` is the chance of a move from i to j. If there are fewer rows than columns, the last states
    absorb. `rewards[i, j]` is earned on that move. `states` are labels for the results; by default 0, 1, 2...
    A row that does not sum to 1 is refused, unless `normalize` is set.
    """

    def __init__(
        self,
        matrix: ArrayLike,
        *,
        rewards: ArrayLike = 0.0,
        states: Sequence[Hashable] | None = None,
        normalize: bool = False,
    ) -> None:
        chances = _numbers(matrix, "a transition matrix")
        if chances.ndim != 2 or not 0 < len(chances) <= chances.shape[1]:
            raise InputError(f"a transition matrix has a column for each state, and no more rows; not {chances.shape}")
        self._name_states(states, chances.shape[1])
        if (negative := (chances < 0).any(axis=1)).any():
            raise InputError(f"there is a negative chance in {self._rows(negative)}")
        sums = chances.sum(axis=1)
        if (wrong := sums == 0 if normalize else abs(sums - 1) > _TOLERANCE).any():
            totals = _listed([f"{total:.10g}" for total in sums[wrong]])
            advice = "" if normalize else "; mend them, or give normalize=True"
            raise InputError(f"the chances in {self._rows(wrong)} sum to {totals}, not 1{advice}")
        earned = _numbers(rewards, "rewards")
        if earned.shape not in ((), chances.shape):
            raise InputError(f"rewards must have the matrix's shape, {chances.shape}; not {earned.shape}")
        origins, targets = np.nonzero(chances)
        self._build(origins, targets, np.broadcast_to(earned, chances.shape)[origins, targets], chances[chances > 0])

    @classmethod
    def from_counts(
        cls,
        origins: Any,
        targets: Any,
        counts: ArrayLike = 1,
        *,
        rewards: ArrayLike = 0.0,
        states: Sequence[Hashable] | None = None,
    ) -> Self:
        """The most likely chain, given how often each move was seen. A state that was never left absorbs.

        A move may be listed more than once, with the same reward or another.
        """
        times, earned = _numbers(counts, "counts"), _numbers(rewards, "rewards")
        if not len(origins) or len(targets) != len(origins) or {times.shape, earned.shape} - {(), (len(origins),)}:
            raise InputError("origins, targets, counts and rewards must be equally long, and not empty")
        if (times < 0).any():
            raise InputError("a count cannot be negative")
        labels = sorted({*origins, *targets}) if states is None else states
        chain = cls.__new__(cls)
        chain._name_states(labels, len(labels))
        moves = pd.DataFrame({"reward": earned, "count": times}, index=range(len(origins)))
        for name, given in ("origin", origins), ("target", targets):
            moves[name] = positions = chain.states.get_indexer(pd.Index(given, tupleize_cols=False))
            if (positions < 0).any():
                raise InputError(f"{list(given)[int(np.argmin(positions))]!r} is not one of the states")
        totals = moves[moves["count"] > 0].groupby(["origin", "target", "reward"], as_index=False).sum()
        chain._build(*(column.to_numpy() for _, column in totals.items()))
        return chain

    def _name_states(self, states: Sequence[Hashable] | None, count: int) -> None:
        if count > MAX_STATES:
            raise InputError(f"a chain can have {MAX_STATES:,} states, and this one has {count:,}")
        self._labelled = states is not None
        labels: Any = range(count) if states is None else states
        self.states: pd.Index[Any] = pd.Index(labels, name="state", tupleize_cols=False)
        if len(self.states) != count or not self.states.is_unique:
            raise InputError(f"states must be {count} different labels")

    def _rows(self, chosen: NDArray[np.bool_]) -> str:
        places = np.flatnonzero(chosen).tolist()
        names = _listed([str(self.states[i] if self._labelled else i + 1) for i in places])
        return f"row{'s' * (len(places) > 1)} {names}{'' if self._labelled else ' (counting from 1)'}"

    def _build(self, origins: NDArray[Any], targets: NDArray[Any], rewards: NDArray[Any], weights: Any) -> None:
        size = len(self.states)
        self._absorbs = np.bincount(origins[origins != targets], minlength=size) == 0
        leaves, stays = ~self._absorbs[origins], np.flatnonzero(self._absorbs)
        chances = weights / np.bincount(origins, weights, size)[origins]
        self._origins = np.concatenate([origins[leaves], stays])
        self._targets = np.concatenate([targets[leaves], stays])
        self._rewards = np.concatenate([rewards[leaves], np.zeros(len(stays))])
        self._chances = np.concatenate([chances[leaves], np.ones(len(stays))])

        possible, ends = self._matrix() > 0, self._absorbs.copy()
        frontier = ends
        while frontier.any():
            frontier = possible[:, frontier].any(axis=1) & ~ends
            ends |= frontier
        if not ends.all():
            raise InputError(f"the chain never reaches an absorbing state from {self._rows(~ends)}")
        self._build_sampler()

    def _build_sampler(self) -> None:
        """Walker's alias method: a state has equally likely cells, each shared between two moves."""
        self._cell_bits = int(np.bincount(self._origins).max() - 1).bit_length()
        self._width = width = 1 << self._cell_bits
        cuts, picks = [], []
        for state in range(len(self.states)):
            moves = np.flatnonzero(self._origins == state)
            cut, alias = _aliases((self._chances[moves] * width).tolist() + [0.0] * (width - len(moves)))
            cells = np.resize(moves, width)
            cuts.append(cut)
            picks.append(np.column_stack([cells, cells[alias]]))
        chosen = np.ravel(picks)
        # A random word's low bits pick the cell. The rest nearly always tell which side of its cut they fall.
        fractions, wholes = np.modf(np.ravel(cuts) * (2.0**32 / width))
        self._cuts: Vector = wholes.astype(np.int64).data
        self._fine_cuts: Vector = fractions.data
        self._next: Vector = self._targets[chosen].astype(np.int32).data
        counts = not (self._rewards % 1).any() and abs(self._rewards).max() < 2**31
        self._earned: Vector = self._rewards[chosen].astype(np.int32 if counts else np.float64).data
        self._ends: Vector = self._absorbs.copy().data

    def move(self, state: int, stream: Random) -> tuple[int, float]:
        """One random move from the state at this position: the next state's position, and the reward.

        The reward is an int if all the chain's rewards are whole numbers.
        """
        if not 0 <= state < len(self._ends):
            raise IndexError(f"the chain has no state at position {state}")
        return self._move_from(state, stream)

    @unchecked
    def _move_from(self, state: int, stream: Random) -> tuple[int, float]:
        word = stream._word()
        cell = state * self._width + (word & self._width - 1)
        point, cut = word >> (self._cell_bits & 31), self._cuts[cell]
        pick = 2 * cell + (point > cut)
        if point == cut:
            pick += self._is_past_fine_cut(cell, stream)
        return self._next[pick], self._earned[pick]

    @rare
    def _is_past_fine_cut(self, cell: int, stream: Random) -> bool:
        return stream.random() >= self._fine_cuts[cell]  # type: ignore[no-any-return]

    def absorbs(self, state: int) -> bool:
        """Whether the state at this position is never left."""
        return self._ends[state]  # type: ignore[no-any-return]

    def _matrix(self, moves: Any = slice(None)) -> NDArray[np.float64]:
        matrix = np.zeros((len(self.states),) * 2)
        np.add.at(matrix, (self._origins[moves], self._targets[moves]), self._chances[moves])
        return matrix

    def _summed_until_absorbed(self, each_step: NDArray[Any], moves: Any = slice(None)) -> NDArray[Any]:
        """Solves x = each_step + Q x, where Q holds these moves out of the transient states."""
        return np.linalg.solve(np.eye(len(self.states)) - self._matrix(moves) * ~self._absorbs[:, None], each_step)

    @property
    def matrix(self) -> pd.DataFrame:
        """The chance of each move, from the row's state to the column's."""
        return pd.DataFrame(self._matrix(), self.states, self.states)

    def expected_visits(self) -> pd.DataFrame:
        """The fundamental matrix: the mean number of times in the column's state, starting in the row's."""
        visits, transient = self._summed_until_absorbed(np.eye(len(self.states))), ~self._absorbs
        return pd.DataFrame(visits[np.ix_(transient, transient)], self.states[transient], self.states[transient])

    def expected_steps(self) -> pd.Series[float]:
        """The mean number of moves from each state until absorption."""
        return pd.Series(self._summed_until_absorbed(1.0 * ~self._absorbs), self.states, name="steps")

    def expected_reward(self) -> pd.Series[float]:
        """The mean sum of rewards from each state until absorption."""
        each_step = np.bincount(self._origins, self._chances * self._rewards)
        return pd.Series(self._summed_until_absorbed(each_step), self.states, name="reward")

    def absorption_probabilities(self) -> pd.DataFrame:
        """The chance of ending in the column's state, starting in the row's."""
        ends = np.eye(len(self.states))[:, self._absorbs]
        return pd.DataFrame(self._summed_until_absorbed(ends), self.states, self.states[self._absorbs])

    def reward_distribution(self, most: int) -> pd.DataFrame:
        """The chance of each sum of rewards from 0 to `most`, from each state. Rewards must be counts."""
        if (self._rewards < 0).any() or (self._rewards % 1).any():
            raise InputError("a distribution of rewards needs rewards that are whole numbers from 0 up")
        size, pays = len(self.states), self._rewards > 0
        unpaid = self._summed_until_absorbed(np.eye(size), ~pays)
        chances = np.zeros((size, most + 1))
        chances[:, 0] = unpaid @ self._absorbs
        for total in range(1, most + 1):
            fits = pays & (self._rewards <= total)
            rest = chances[self._targets[fits], total - self._rewards[fits].astype(int)]
            chances[:, total] = unpaid @ np.bincount(self._origins[fits], self._chances[fits] * rest, size)
        return pd.DataFrame(chances, self.states).rename_axis(columns="reward")


def _aliases(masses: list[float]) -> tuple[list[float], list[int]]:
    """For masses that average 1: the part of each cell that is its own, and who has the rest (Vose)."""
    cuts, aliases = [1.0] * len(masses), list(range(len(masses)))
    light = [i for i, mass in enumerate(masses) if mass < 1]
    heavy = [i for i, mass in enumerate(masses) if mass >= 1]
    while light and heavy:
        cell, donor = light.pop(), heavy.pop()
        cuts[cell], aliases[cell] = masses[cell], donor
        masses[donor] -= 1 - masses[cell]
        (light if masses[donor] < 1 else heavy).append(donor)
    return cuts, aliases


def _numbers(values: Any, what: str) -> NDArray[np.float64]:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{what} must hold only numbers, in rows of one length") from None
    if not np.isfinite(array).all():
        raise InputError(f"{what} cannot hold a missing or infinite value")
    return array


def _listed(names: list[str]) -> str:
    if len(names) > _NAMES_LISTED:
        names = [*names[:_NAMES_LISTED], f"{len(names) - _NAMES_LISTED} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
