"""Whole games between two teams, each with its own table of plays."""

from __future__ import annotations

import copy
from typing import Any, ClassVar

import numpy as np

import abm
from abm.models.baseball.innings import MOST_AGENTS, PLAYS_HELP, Inning
from abm.models.baseball.states import SECOND, state_of
from abm.models.baseball.transitions import transition_chain


class Game(Inning):
    """One half-inning after another, a play each step. `runs` are those of the present half."""

    model: BaseballGame
    inning: int = 1
    bottom: bool = False  # whether the home team is at bat
    away_runs: int = 0
    home_runs: int = 0
    over: bool = False

    def step(self) -> None:
        if self.over:
            return
        if self.outs >= 3:
            self.change_sides()
        earlier, outs = self.runs, self.outs
        self.play()
        self.score(self.runs - earlier, home_run=self.bases == 0 and self.outs == outs)
        if self.is_decided():
            self.over = True
            self.model.note_result(self)

    def play(self) -> None:
        if self.bottom:
            self.play_from(self.model.home_chain)
        else:
            self.play_from(self.model.away_chain)

    def score(self, runs: int, home_run: bool) -> None:
        if not self.bottom:
            self.away_runs += runs
        elif self.inning < self.model.innings or home_run:
            self.home_runs += runs
        else:  # the game ends as the winning run crosses the plate
            self.home_runs = min(self.home_runs + runs, self.away_runs + 1)

    def is_decided(self) -> bool:
        if self.inning < self.model.innings:
            return False
        if self.home_runs > self.away_runs:
            return self.bottom or self.outs >= 3
        return self.bottom and self.outs >= 3 and self.home_runs < self.away_runs

    def change_sides(self) -> None:
        self.inning += self.bottom
        self.bottom = not self.bottom
        self.bases = SECOND if self.model.extra_runner and self.inning > self.model.innings else 0
        self.outs = self.runs = self.left_on_base = 0


class BaseballGame(abm.Model):
    """Many games side by side, with walk-offs and extra innings. The run stops when all are decided."""

    games: int = abm.param(10_000, min=1, max=MOST_AGENTS, help="Games to play")
    home: Any = abm.param(None, help=f"The home team's batting: {PLAYS_HELP}")
    away: Any = abm.param(None, help="The visitors' batting, likewise")
    innings: int = abm.param(9, min=1, max=99, help="Innings in a game that is not tied")
    extra_runner: bool = abm.param(False, help="Start extra innings with a man on second")

    horizon = 100_000.0
    game_class: ClassVar[type[Game]] = Game

    decided: int = 0
    won_at_home: int = 0

    def setup(self) -> None:
        self.home_chain = transition_chain(self.home)
        self.away_chain = copy.copy(transition_chain(self.away))  # one object in both places would compile apart
        start = state_of(SECOND if self.extra_runner else 0, 0)
        if not any(chain.expected_reward().iloc[start] > 0 for chain in (self.home_chain, self.away_chain)):
            raise abm.ParameterError("neither team's plays can score in an extra inning, so a tie would never end")
        self.game_class.create_agents(self, self.games)
        self.schedule = abm.Sequential(Game)

    def note_result(self, game: Game) -> None:
        self.decided += 1
        self.won_at_home += game.home_runs > game.away_runs
        self.running = self.decided < self.games

    @abm.reporter
    def home_wins(self) -> float:
        """Share of all games that the home team has won"""
        return self.won_at_home / self.games  # not of those decided, since a home win ends sooner

    @abm.reporter
    def away_wins(self) -> float:
        """Share of all games that the visitors have won"""
        return (self.decided - self.won_at_home) / self.games

    @abm.reporter
    def mean_runs(self) -> float:
        """Runs per game by both teams, so far"""
        return float(np.mean(self.column(Game, "home_runs") + self.column(Game, "away_runs")))

    @abm.reporter
    def in_play(self) -> int:
        """Games that are not decided"""
        return self.games - self.decided
