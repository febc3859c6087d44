import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from abm.errors import InputError
from abm.stats import DAG

WORLD = DAG(
    {
        "y": lambda z, m, x, tau, rng: tau * z * (1 + x) + m + x + rng.normal(),
        "m": lambda z, rng: rng.normal(2 * z),
        "z": lambda x, rng: rng.random() < 0.2 + 0.6 * x,
        "x": stats.bernoulli(0.5),
        "tau": 1,
    }
)


def test_a_sample_replays_and_every_row_has_its_own_noise():
    rows = WORLD.sample(5000, rng=1)
    assert list(rows) == ["y", "m", "z", "x"]
    assert rows.groupby("x")["z"].mean().tolist() == pytest.approx([0.2, 0.8], abs=0.03)
    assert (rows.y - rows.z * (1 + rows.x) - rows.m - rows.x).std() == pytest.approx(1, abs=0.04)
    fresh = WORLD.sample(5)
    assert fresh.equals(WORLD.sample(5, fresh.attrs["seed"]))


def test_do_shows_the_same_individuals_and_leaves_the_original():
    treated, untreated = (WORLD.do(z=value, tau=3).sample(100, rng=1) for value in (1, 0))
    assert (treated.y - untreated.y).tolist() == pytest.approx((2 + 3 * (1 + treated.x)).tolist())
    assert not WORLD.do(z=stats.bernoulli(0.5)).graph.has_edge("x", "z")
    assert WORLD.graph.has_edge("x", "z")
    assert WORLD.parameters == {"tau": 1}


def test_true_effects():
    for result, truth in [
        (WORLD.effect("z", "y", rng=1), 3.5),
        (WORLD.effect("z", "y", among=lambda rows: rows.z == 1, precision=0.01, rng=1), 3.8),
        (WORLD.do(m=0).effect("z", "y", values=(1, 3), draws=5000, rng=1), 3),
        (WORLD.effect("y", "z", draws=10, rng=1), 0),
    ]:
        assert abs(result.estimate - truth) <= 3 * result.mcse < 0.05


def test_a_networkx_graph_is_a_linear_model():
    graph = nx.DiGraph([("a b", "c", {"weight": 2}), ("c", "d", {"weight": -1}), ("a b", "d"), ("d", "e")])
    graph.nodes["c"].update(sd=3, mean=1)
    graph.nodes["e"]["equation"] = lambda **causes: causes["d"] ** 2
    rows = DAG(graph).sample(50_000, rng=1)
    np.testing.assert_allclose(rows.iloc[:, :3].cov(), [[1, 2, -1], [2, 13, -11], [-1, -11, 11]], rtol=0.05)
    assert rows.mean().tolist() == pytest.approx([0, 1, -1, 12], rel=0.03, abs=0.05)


def test_real_covariates_are_kept_together():
    people = pd.DataFrame({"age": [20, 40, 60], "town": ["a", "b", "b"]}, index=[7, 8, 9])
    dag = DAG({"z": lambda age, rng: rng.random() < age / 100, "y": lambda z, town: z * (town == "b")}, data=people)
    pd.testing.assert_frame_equal(dag.sample(rng=1)[["age", "town"]], people)
    assert len(dag.sample(100, rng=1).drop_duplicates(["age", "town"])) == 3
    assert dag.effect("z", "y", rng=1).estimate == pytest.approx(2 / 3, abs=0.01)
    assert dag.adjustment_sets("z", "y") == [{"age"}, {"town"}]  # since age and town may share a cause


@pytest.mark.parametrize("seed", range(25))
def test_adjustment_sets_are_those_that_make_regression_right(seed):
    rng = np.random.default_rng(seed)
    names = list("abcdefgh")
    weights = np.triu(rng.uniform(0.5, 1.5, (8, 8)) * (rng.random((8, 8)) < 0.4), k=1)
    hidden, cause, outcome = names[rng.integers(4)], 4, rng.integers(5, 8)
    dag = DAG(nx.from_pandas_adjacency(pd.DataFrame(weights, names, names), nx.DiGraph), hidden=hidden)
    total = np.linalg.inv(np.eye(8) - weights)
    covariance = total.T @ total
    others = [i for i in range(8) if i not in (cause, outcome) and names[i] != hidden]
    right = []
    for chosen in itertools.chain.from_iterable(itertools.combinations(others, size) for size in range(6)):
        used, variables = [cause, *chosen], {names[i] for i in chosen}
        slope = np.linalg.solve(covariance[np.ix_(used, used)], covariance[used, outcome])[0]
        is_right = abs(slope - total[cause, outcome]) < 1e-9
        assert dag.is_adjustment_set(names[cause], names[outcome], variables) == is_right
        right += [variables] * bool(is_right)
    assert dag.adjustment_sets(names[cause], names[outcome]) == [s for s in right if not any(t < s for t in right)]


def test_very_many_adjustment_sets_are_cut_short():
    graph = nx.DiGraph(edge for i in range(30) for edge in [(f"a{i}", "z"), (f"a{i}", f"b{i}"), (f"b{i}", "y")])
    assert [len(each) for each in DAG(graph).adjustment_sets("z", "y", most=5)] == [30] * 5


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: DAG({"a": lambda b: b, "b": lambda a: a}), "a → b → a"),
        (lambda: DAG({"wealth": stats.norm(), "y": lambda welth: welth}), "did you mean 'wealth'"),
        (lambda: DAG({"n": stats.norm()}), "other than rng or n"),
        (lambda: DAG({"a": [1, 2]}), "needs a function"),
        (lambda: DAG(nx.Graph([("a", "b")])), "DiGraph"),
        (lambda: DAG({"a": stats.norm()}, data={"a": [1]}), "twice"),
        (lambda: DAG({"a": stats.norm()}, data={"b": [1, None]}), "b is missing in 1"),
        (lambda: DAG({"a": lambda rng: stats.norm.rvs(random_state=rng)}).sample(3), "n values"),
        (lambda: DAG({"a": lambda n: np.full(n, np.nan)}).sample(3), "missing values"),
        (lambda: WORLD.sample(), "n must be"),
        (lambda: WORLD.sample(10**9), "n must be"),
        (lambda: WORLD.do(w=1), "no variable or parameter"),
        (lambda: WORLD.do(z=lambda y: y), "circle"),
        (lambda: WORLD.effect("z", "z"), "both"),
        (lambda: WORLD.effect("z", "y", among=lambda rows: rows.z), "True or False"),
    ],
)
def test_bad_input(action, message):
    with pytest.raises(InputError, match=message):
        action()


def test_figure_has_causes_to_the_left():
    (ax,) = WORLD.plot().axes
    places = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert places["x"] < places["z"] < places["m"] < places["y"]
    assert len(ax.texts) == 4 + WORLD.graph.number_of_edges()
