"""Half-innings and games, against the exact solution of their chain."""

import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_same_history, run_both

import abm
from abm.models.baseball import STATES, BaseballGame, BaseballModel, Game, Inning, transition_chain, transition_counts

ROOT = Path(__file__).parents[2]


def run(model_class, **options):
    model = model_class(rng=1, engine="compiled", collect_every=None, **options)
    model.run()
    assert not model.running
    return model


def assert_mean(values, expected):
    assert values.mean() == pytest.approx(expected, abs=4 * stats.sem(values))


def table(*rows):
    return pd.DataFrame(rows, columns=["from", "to", "runs", "count"])


OUTS = ("000 0 out", "000 1 out", 0, 1), ("000 1 out", "000 2 out", 0, 1), ("000 2 out", "0 left on", 0, 1)


def test_innings_agree_with_the_exact_chain():
    model = run(abm.load_model("baseball"), innings=400_000)
    runs, left = model.column(Inning, "runs"), model.column(Inning, "left_on_base")
    assert model.chain.expected_reward().iloc[0] == pytest.approx(0.53389, abs=5e-6)
    assert_mean(runs, 0.53389)
    assert (model.mean_runs(), model.in_play()) == (runs.mean(), 0)
    exact = model.chain.reward_distribution(6).iloc[0].tolist()
    assert stats.chisquare(np.bincount(runs.clip(max=7)), len(runs) * np.array([*exact, 1 - sum(exact)])).pvalue > 0.001
    assert stats.chisquare(np.bincount(left), len(left) * model.chain.absorption_probabilities().iloc[0]).pvalue > 0.001


def test_another_start_and_another_file():
    model = run(BaseballModel, bases="011", outs=1)
    assert_mean(model.column(Inning, "runs"), model.chain.expected_reward()["011 1 out"])
    assert_mean(run(BaseballModel, plays=ROOT / "tests" / "data" / "events.csv").column(Inning, "runs"), 1.5)
    assert len(BaseballModel._kernels) == 1


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_state_never_seen_is_not_played_as_if_it_were_worthless(engine):
    with pytest.raises(abm.InputError, match="no plays from bases 011 with 0 out"):
        BaseballModel(innings=1, plays=table(*OUTS), bases="011", engine=engine).run()


@pytest.mark.parametrize(("model_class", "size"), [(BaseballModel, {"innings": 300}), (BaseballGame, {"games": 20})])
def test_one_history(model_class, size):
    whole = run_both(model_class, until=math.inf, **size)
    model = model_class(rng=1, **size)
    model.run_for(3)
    model = pickle.loads(pickle.dumps(model))
    model.run()
    assert_same_history(whole, model)


def test_the_bunting_example_against_its_own_chain():
    bunting = abm.load_model(ROOT / "examples" / "bunt.py")
    run_both(bunting, until=math.inf, innings=100)
    counts = transition_counts()
    bunts = table(("100 0 out", "010 1 out", 0, 8), ("100 0 out", "100 1 out", 0, 2))
    exact = transition_chain(pd.concat([counts[counts["from"] != "100 0 out"], bunts])).expected_reward()
    assert_mean(run(bunting, innings=100_000, bases="100").column(Inning, "runs"), exact["100 0 out"])
    assert exact["100 0 out"] < transition_chain().expected_reward()["100 0 out"]


def exact_home_wins(model):
    """Leaving out the last half, or ending it early, never changes who wins."""

    def lead(innings, state):
        home, away = (c.reward_distribution(40).loc[state].to_numpy() for c in (model.home_chain, model.away_chain))
        chances = np.ones(1)
        for _ in range(innings):
            chances = np.convolve(chances, np.convolve(home, away[::-1]))
        return chances[40 * innings + 1 :].sum(), chances[40 * innings]

    ahead, tied = lead(model.innings, STATES[0])
    ahead_later, tied_later = lead(1, "010 0 out" if model.extra_runner else STATES[0])
    return ahead + tied * ahead_later / (1 - tied_later)


@pytest.mark.parametrize("options", [{}, {"innings": 1, "extra_runner": True}])
def test_the_chance_of_a_win(options):
    sluggers = transition_counts().assign(count=lambda t: t["count"] * np.where(t["runs"] > 0, 1.5, 1))
    model = run(abm.load_model("baseball-game"), games=40_000, home=sluggers, **options)
    assert_mean(model.column(Game, "home_runs") > model.column(Game, "away_runs"), exact_home_wins(model))
    assert model.home_wins() == pytest.approx(1 - model.away_wins())
    assert model.home_wins() == pytest.approx(exact_home_wins(model), abs=0.01)
    assert model.home_wins() > 0.55


def test_how_games_end():
    model = run(BaseballGame)
    games = model.agent_table()
    lead = games["home_runs"] - games["away_runs"]
    assert model.home_wins() == pytest.approx(0.5, abs=0.02)
    assert (lead != 0).all()
    assert games["inning"].min() == 9 < games["inning"].max()
    assert (games[lead < 0][["bottom", "outs"]] == [True, 3]).all(axis=None)
    assert (games[~games["bottom"]]["inning"] == 9).all()
    walk_offs = games["bottom"] & (lead > 0)
    assert set(lead[walk_offs & (games["bases"] > 0)]) == {1}
    assert set(lead[walk_offs]) == {1, 2, 3, 4}


def test_teams_that_cannot_score_are_refused():
    with pytest.raises(abm.ParameterError, match="would never end"):
        BaseballGame(home=table(*OUTS), away=table(*OUTS))
