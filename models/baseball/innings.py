"""Half-innings as agents that walk the base-out states."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

import abm
from abm.models.baseball.states import BASES, OVER, state_of
from abm.models.baseball.transitions import transition_chain

if TYPE_CHECKING:  # a narrow field is read as a plain int
    Small = int
    Count = int
else:
    Small = np.int8
    Count = np.int32

PLAYS_HELP = "a play-by-play file or table of transitions; by default the 2019 season"
MOST_AGENTS = 100_000_000


class Inning(abm.Agent):
    """One team's turn at bat: a play each step, until three are out."""

    bases: Small = 0  # a sum of FIRST, SECOND and THIRD
    outs: Small = 0
    runs: Count = 0
    left_on_base: Small = 0

    def step(self) -> None:
        if self.outs < 3:
            self.play()

    def play(self) -> None:
        """Choose the next play. Override this for a strategy."""
        self.play_from(self.model.chain)

    def play_from(self, chain: abm.AbsorbingChain) -> None:
        """A play drawn from those that were seen in this state."""
        before = state_of(self.bases, self.outs)
        if not (0 <= self.bases < 8 and 0 <= before < OVER) or chain.absorbs(before):
            raise abm.InputError(f"there are no plays from bases {self.bases:03b} with {self.outs} out")
        after, runs = chain.move(before, self.random)
        self.runs += int(runs)
        self.outs, runners = after >> 3, after & 7
        self.bases = runners * (after < OVER)  # a branch here could not be predicted
        self.left_on_base = runners * (after >= OVER)


class BaseballModel(abm.Model):
    """Many half-innings side by side, each a play a step. The run stops when all are over."""

    innings: int = abm.param(10_000, min=1, max=MOST_AGENTS, help="Half-innings to play")
    plays: Any = abm.param(None, help=f"Where plays come from: {PLAYS_HELP}")
    bases: str = abm.param("000", choices=BASES, help="Runners at the start; 100 is a man on first")
    outs: int = abm.param(0, min=0, max=2, help="Outs at the start")

    horizon = 10_000.0
    inning_class: ClassVar[type[Inning]] = Inning

    def setup(self) -> None:
        self.chain = transition_chain(self.plays)
        self.inning_class.create_agents(self, self.innings, bases=int(self.bases, 2), outs=self.outs)
        self.schedule = abm.Staged(Inning, self.stop_if_over)

    def stop_if_over(self) -> None:
        self.running = any(inning.outs < 3 for inning in self.agents)

    @abm.reporter
    def mean_runs(self) -> float:
        """Runs per half-inning, so far"""
        return int(self.column(Inning, "runs").sum()) / self.innings

    @abm.reporter
    def in_play(self) -> int:
        """Half-innings that are not over"""
        return int(np.count_nonzero(self.column(Inning, "outs") < 3))
