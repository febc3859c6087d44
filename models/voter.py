"""The voter model, with prophets."""

from __future__ import annotations

import enum
import os
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

import abm


class Opinion(enum.IntEnum):
    A = 0
    B = 1
    PROPHET = 2


class Voter(abm.Agent):
    """Copies a random neighbour."""

    model: VoterModel
    opinion: Opinion = Opinion.A

    def step(self) -> None:
        other = self.random_neighbor()
        if other is None:
            return
        opinion = other.opinion
        if opinion is Opinion.PROPHET and self.random.random() >= other.persuasion():
            return
        self.opinion = opinion
        model = self.model
        if self is model.waverer or self is model.tempter:
            model.stop_if_settled(self)

    def persuasion(self) -> float:
        """The chance that whoever picks this voter takes its opinion."""
        return self.model.spread if self.opinion == Opinion.PROPHET else 1.0

    def can_be_swayed_by(self, other: Voter) -> bool:
        return other.opinion != self.opinion and other.persuasion() > 0


class Prophet(Voter):
    """Holds a belief of its own, and never changes."""

    opinion = Opinion.PROPHET

    def step(self) -> None:
        pass

    def persuasion(self) -> float:
        return self.model.conversion

    def can_be_swayed_by(self, other: Voter) -> bool:
        return False


class VoterModel(abm.Model):
    """Each voter, at rate 1, copies a random neighbour. The run stops when nothing can change."""

    size: int = abm.param(100, min=1, max=20_000, help="Side of the torus, if there is no network")
    network: Any = abm.param(None, help="A networkx graph, or a file: edge list, GraphML or GML")
    layout: Literal["blocks", "random"] = abm.param("blocks", help="Starting opinions; random on a network")
    loyalty: float = abm.param(0.8317, min=0, max=1, help="Chance that a voter follows its block")
    share: float = abm.param(0.5, min=0, max=1, help="Chance of opinion A in the random layout")
    opinions: Any = abm.param(None, help="Each node's opinion, A or B, in place of the layout")
    prophets: int = abm.param(0, min=0, help="Number of prophets")
    placement: Literal["random", "hubs"] = abm.param("random", help="Prophets' nodes: any, or best connected")
    conversion: float = abm.param(0.5, min=0, max=1, help="Chance of taking the belief from a prophet")
    spread: float = abm.param(1.0, min=0, max=1, help="Chance of taking the belief from a convert")

    horizon = 500.0
    color_by = "opinion"
    voter_class: ClassVar[type[Voter]] = Voter
    prophet_class: ClassVar[type[Voter]] = Prophet

    # A pair between whom a change can still happen. Only their own steps can end that, so only they check.
    waverer: Voter | None = None
    tempter: Voter | None = None

    def setup(self) -> None:
        if self.network is None:
            abm.require_memory(self.size**2, "voters", bytes_each=46)
            self.space = abm.Grid(self.size, self.size, torus=True, capacity=1, neighborhood="von_neumann")
        elif isinstance(self.network, str | os.PathLike):
            self.space = abm.read_network(self.network, capacity=1)
        else:
            self.space = abm.Network(self.network, capacity=1)
        opinions = self.starting_opinions()
        seats = self.prophet_seats()
        for seat in seats.tolist():
            self.prophet_class(self, pos=divmod(seat, self.size) if self.network is None else seat)
        opinions = np.delete(opinions, seats) if self.prophets else opinions
        self.space.fill(self.voter_class.create_agents(self, len(opinions), opinion=opinions))
        self.schedule = abm.PoissonClocks(Voter)
        # Set-up is interpreted, so a million voters who all agree are not asked one by one.
        opinions = self.column(Voter, "opinion")
        if not ((opinions != opinions[:1]).any() and self.watch_anyone()):
            self.settle()

    def starting_opinions(self) -> NDArray[Any]:
        """An opinion for each node, in the space's order."""
        if self.opinions is not None:
            return self.given_opinions()
        if self.layout == "random" or self.network is not None:
            return np.greater_equal(self.rng.random(int(self.space.size)), self.share)
        block = 4 * np.arange(self.size) // self.size
        inner = (block == 1) | (block == 2)
        leans_b = np.not_equal.outer(inner, inner).ravel()
        return leans_b ^ (self.rng.random(self.space.size) >= self.loyalty)  # type: ignore[no-any-return]

    def given_opinions(self) -> NDArray[Any]:
        given = self.opinions
        if isinstance(given, Mapping):
            nodes = list(np.ndindex(self.space.shape)) if self.network is None else self.space.nodes
            if missing := [node for node in nodes if node not in given]:
                raise abm.ParameterError(f"opinions has no entry for node {missing[0]!r}")
            given = [given[node] for node in nodes]
        values = np.ravel(np.array(list(given) if isinstance(given, str) else given, object))
        if len(values) != self.space.size:
            raise abm.ParameterError(f"opinions has {len(values)} entries for {self.space.size} nodes")
        is_a, is_b = ((values == o.name) | (values == o.name.lower()) | (values == o.value) for o in list(Opinion)[:2])
        if not (is_a | is_b).all():
            raise abm.ParameterError(f"an opinion is A or B (0 or 1), not {values[~(is_a | is_b)][0]!r}")
        return is_b  # type: ignore[no-any-return]

    def prophet_seats(self) -> NDArray[Any]:
        if self.prophets > self.space.size:
            raise abm.ParameterError(f"prophets must be at most the {self.space.size} nodes, not {self.prophets}")
        if not self.prophets:
            return np.zeros(0, int)
        if self.placement == "random":
            return self.rng.choice(self.space.size, self.prophets, replace=False)
        shuffled = self.rng.permutation(self.space.size)  # to break ties at random
        return shuffled[np.argsort(-self.space.degrees().ravel()[shuffled], kind="stable")[: self.prophets]]

    def watch_anyone(self) -> bool:
        return any(self.watch(voter) for voter in self.agents)

    def watch(self, voter: Voter) -> bool:
        """Make this voter the waverer, if a neighbour can sway it."""
        for other in voter.neighbors():
            if voter.can_be_swayed_by(other):
                self.waverer, self.tempter = voter, other
                return True
        return False

    def stop_if_settled(self, moved: Voter) -> None:
        waverer, tempter = self.waverer, self.tempter
        assert waverer is not None and tempter is not None
        if not (waverer.is_removed or tempter.is_removed) and waverer.can_be_swayed_by(tempter):
            return
        # A change nearly always leaves another disagreement next door.
        if not self.watch(moved) and not self.watch_anyone():
            self.settle()

    def settle(self) -> None:
        """Stop, unless there are voters of other classes, whose own rules may yet change an opinion."""
        self.waverer = self.tempter = None
        known = len(self.agents_by_type[Voter]) + len(self.agents_by_type[Prophet])
        self.running = self.running and known < len(self.agents)

    def holding(self, opinion: Opinion) -> int:
        return int(np.count_nonzero(self.column(Voter, "opinion") == int(opinion)))

    @abm.reporter
    def a(self) -> int:
        """Voters who hold opinion A"""
        return self.holding(Opinion.A)

    @abm.reporter
    def b(self) -> int:
        """Voters who hold opinion B"""
        return self.holding(Opinion.B)

    @abm.reporter
    def prophet(self) -> int:
        """Prophets and their converts"""
        return self.holding(Opinion.PROPHET)

    @abm.reporter
    def disagreement(self) -> float:
        """Share of edges whose ends disagree"""
        here, there = self.space.edge_ends(self.space.to_array(Voter, "opinion"))
        return np.count_nonzero(here != there) / max(len(here), 1)
