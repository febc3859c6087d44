import math
import pickle
import tracemalloc
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from abm.errors import InputError
from abm.stats import monte_carlo


def normals(rng, n):
    return rng.normal(size=n)


def test_it_agrees_with_scipy_on_its_own_draws():
    result = monte_carlo(lambda rng: 1e9 + rng.exponential(), 3000, level=0.9, rng=1)
    draws = result.draws
    assert len(set(draws)) > 2990
    assert (result.estimate, result.mcse) == pytest.approx((draws.mean(), stats.sem(draws)), rel=1e-6)
    assert (result.low, result.high) == pytest.approx(stats.ttest_1samp(draws, 0).confidence_interval(0.9), abs=1e-5)
    row = result.running.iloc[50]
    first = draws[: row["draws"]]
    assert (row["estimate"], row["mcse"]) == pytest.approx((first.mean(), stats.sem(first)), abs=1e-5)


def test_an_event_has_wilsons_interval_even_if_it_never_happens():
    result = monte_carlo(lambda rng: rng.random() < 1e-9, 100, rng=1)
    assert (result.low, result.high) == pytest.approx(stats.binomtest(0, 100).proportion_ci(method="wilson"))


@pytest.mark.parametrize("quasi", [False, True])
def test_intervals_cover(quasi):
    results = [monte_carlo(np.exp, 256, over=(0, 1), vectorized=True, quasi=quasi, rng=seed) for seed in range(150)]
    assert 0.89 <= np.mean([each.low < math.e - 1 < each.high for each in results]) < 1


@pytest.mark.parametrize(
    ("function", "vectorized", "names"),
    [
        (lambda rng: {"a": 1, "b": 2}, False, ["a", "b"]),
        (lambda rng: pd.Series({"a": 1, "b": 2}), False, ["a", "b"]),
        (lambda rng: namedtuple("Pair", "a b")(1, 2), False, ["a", "b"]),
        (lambda rng: (True, 2), False, [0, 1]),
        (lambda rng: np.array([1, 2]), False, [0, 1]),
        (lambda rng, n: np.tile([1, 2], (n, 1)), True, [0, 1]),
        (lambda rng, n: (np.ones(n), np.full(n, 2)), True, [0, 1]),
        (lambda rng, n: pd.DataFrame({"a": np.ones(n), "b": 2}), True, ["a", "b"]),
    ],
)
def test_several_outputs(function, vectorized, names):
    result = monte_carlo(function, 60, vectorized=vectorized, rng=1)
    assert result.estimate.to_dict() == dict(zip(names, [1, 2], strict=True))
    assert result.draws.shape == (60, 2)


def test_a_function_may_reuse_its_array():
    buffer = np.empty(2)
    result = monte_carlo(lambda rng: rng.random(out=buffer), 500, rng=1)
    assert result.draws[0].is_unique


def test_one_seed_gives_one_result_whatever_the_workers():
    def run(**options):
        return monte_carlo(lambda rng: rng.gamma(2), precision=0.05, **options)

    alone = run(rng=np.random.default_rng(1))
    with ThreadPoolExecutor(3) as threads:
        other = run(rng=alone.seed, executor=threads)
    pd.testing.assert_frame_equal(alone.running, other.running, check_exact=True)
    assert np.array_equal(monte_carlo(lambda rng: rng.gamma(2), 100, rng=alone.seed).draws, alone.draws[:100])


def test_precision_takes_about_the_draws_that_it_needs():
    result = monte_carlo(
        lambda rng, n: {"a": normals(rng, n), "b": 100 * normals(rng, n)}, precision={"a": 0.01}, vectorized=True, rng=1
    )
    assert result.high["a"] - result.low["a"] <= 0.02
    assert 37_000 < result.count < 50_000


def test_precision_waits_for_a_rare_payoff():
    result = monte_carlo(lambda rng: 1000.0 * (rng.random() < 0.001), precision=0.5, rng=1)
    assert result.low < 1 < result.high


def test_doubts_are_noted():
    assert "not reached" in repr(monte_carlo(normals, precision=1e-6, max_draws=5000, vectorized=True, rng=1))
    assert "never varied" in repr(monte_carlo(lambda rng: 0.1, 100))
    assert "no mean" in repr(monte_carlo(lambda rng, n: rng.standard_cauchy(n), vectorized=True, rng=1))
    assert not monte_carlo(lambda rng, n: rng.exponential(size=n), vectorized=True, rng=1).notes


def test_memory_is_bounded():
    tracemalloc.start()
    result = monte_carlo(lambda rng, n: rng.random(n), 20_000_000, vectorized=True, rng=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert (len(result.draws), result.running["draws"].iloc[-1]) == (1_000_000, 20_000_000)
    assert result.running["draws"].diff().min() > 0
    assert result.mcse == pytest.approx(math.sqrt(1 / 12 / 2e7), rel=1e-3)


@pytest.mark.parametrize("quasi", [False, True])
@pytest.mark.parametrize("vectorized", [False, True])
def test_an_integral_over_ranges_and_distributions(quasi, vectorized):
    over = {"k": stats.poisson(3), "x": (1, 3), "z": stats.norm(0, 2)}
    result = monte_carlo(lambda x, z, k: x * z**2 + k, 2**13, over=over, quasi=quasi, vectorized=vectorized, rng=1)
    assert abs(result.estimate - 22) < 3.5 * result.mcse < (0.3 if quasi else 1.5)


def test_quasi_random_points_reach_a_precision_sooner_whatever_the_batch():
    even, small_batches = (
        monte_carlo(np.sin, precision=1e-6, over=(0, math.pi), quasi=True, vectorized=True, batch=batch, rng=1)
        for batch in (2**15, 300)
    )
    assert even.count < 300_000
    assert abs(even.estimate - 2) < 2e-6
    pd.testing.assert_frame_equal(even.running, small_batches.running, atol=1e-12)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (3, {}, "takes a function"),
        (lambda rng: None, {}, "real numbers, not None"),
        (lambda rng: "heads", {}, "real numbers"),
        (lambda rng: math.nan, {}, "nan at draw 0"),
        (lambda rng: np.ones(rng.integers(1, 4)), {}, "at every draw"),
        (lambda rng: {rng.integers(2): 1}, {}, "same outputs"),
        (lambda rng: np.ones(2000), {}, "1,000 outputs"),
        (lambda rng, n: rng.random(), {"vectorized": True}, "a row each"),
        (lambda rng, n: rng.random((2, n)), {"vectorized": True}, "a row each"),
        (normals, {}, "vectorized=True"),
        (normals, {"draws": 10**11}, "10,000,000,000"),
        (normals, {"precision": 0}, "half-width"),
        (lambda rng: {"wait": 1}, {"precision": {"waits": 1}}, "did you mean 'wait'"),
        (normals, {"quasi": True}, "need `over`"),
        (np.exp, {"over": (0, math.inf)}, "give a distribution"),
        (np.exp, {"over": [(0, 1, 2)]}, "needs a range"),
    ],
)
def test_bad_input(function, options, message):
    with pytest.raises(InputError, match=message):
        monte_carlo(function, rng=1, **options)


def test_figure_and_pickle():
    result = monte_carlo(lambda rng: {"$a$": rng.normal(), "b": rng.random() < 0.5, "c": 0.1}, 200, rng=1)
    figure = pickle.loads(pickle.dumps(result)).plot()
    assert [ax.get_ylabel() for ax in figure.axes] == [r"\$a\$", "density", "c", "density", "b"]
    assert figure.axes[0].lines[0].get_ydata()[-1] == result.estimate["$a$"]


def test_the_manual(run_page):
    scope = run_page("docs/monte-carlo.md")
    assert next(iter(scope["fits"])) == "gamma"
    # Pollaczek and Khinchine's formula, for the distribution that was fitted
    service = scope["fits"].best
    assert scope["model"].mean_wait() == pytest.approx(
        0.2 * service.moment(2) / 2 / (1 - 0.2 * service.mean()), rel=0.05
    )
