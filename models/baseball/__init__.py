"""Baseball as a Markov chain of base-out states: innings and games as agents, and real plays to fit it to."""

from abm.models.baseball.expectancy import count_values, run_expectancy
from abm.models.baseball.game import BaseballGame, Game
from abm.models.baseball.innings import BaseballModel, Inning
from abm.models.baseball.plays import read_plays
from abm.models.baseball.states import FIRST, SECOND, STATES, THIRD
from abm.models.baseball.transitions import transition_chain, transition_counts

__all__ = [
    "FIRST",
    "SECOND",
    "STATES",
    "THIRD",
    "BaseballGame",
    "BaseballModel",
    "Game",
    "Inning",
    "count_values",
    "read_plays",
    "run_expectancy",
    "transition_chain",
    "transition_counts",
]
