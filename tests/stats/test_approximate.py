"""Approximate Bayesian computation, against posteriors that are known."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from abm.errors import InputError
from abm.stats import rejection_abc, smc_abc
from abm.stats.approximate.runs import FailedSimulationsWarning

WIDE = {"mu": stats.norm(0, 10)}


def noisy(rng, mu):
    return rng.normal(mu, 0.1)


def successes(rng, p):
    return rng.binomial(100, p)


def sample_of_50(rng, mu, sd):
    return rng.normal(mu[:, None], sd[:, None], (len(mu), 50))


def quick(simulate, prior, observed, **options):
    return smc_abc(simulate, prior, observed, **{"vectorized": True, "budget": 3000, "rng": 1} | options)


@pytest.mark.parametrize("tool", [rejection_abc, smc_abc])
def test_exact_matching_gives_the_beta_posterior_and_its_evidence(tool):
    fit = tool(successes, {"p": stats.beta(2, 2)}, 20, tolerance=0, vectorized=True, budget=60_000, rng=1)
    exact = stats.beta(22, 82)
    assert abs(fit.mean["p"] - exact.mean()) < 3 * fit.mcse["p"]
    assert fit.interval().loc["p"].tolist() == pytest.approx(exact.interval(0.9), abs=0.01)
    assert abs(fit.evidence - stats.betabinom(100, 2, 2).pmf(20)) < 3 * fit.evidence_error < 0.15 * fit.evidence
    assert fit.predictions["value"].std() == pytest.approx(stats.betabinom(100, 22, 82).std(), rel=0.12)
    assert not fit.notes


def test_generations_beat_rejection_under_a_vague_prior():
    options = {"distance": "euclidean", "vectorized": True, "budget": 3000, "rng": 1}
    assert smc_abc(noisy, WIDE, 3.0, **options).sd["mu"] == pytest.approx(0.1, rel=0.15)
    rough = rejection_abc(noisy, WIDE, 3.0, **options)
    assert rough.sd["mu"] > 0.4
    assert np.ptp(rough.weights) < 1e-12
    assert "Closer runs would give a narrower interval for mu" in rough.notes[0]


def test_a_tolerance_is_in_the_units_of_the_distance():
    for distance in "euclidean", lambda simulated, observed: abs(simulated - observed)[0]:
        fit = quick(noisy, WIDE, 3.0, distance=distance, tolerance=0.6)
        assert fit.sd["mu"] == pytest.approx(np.sqrt(0.1**2 + 0.6**2 / 3), rel=0.08)
        assert fit.evidence is None


def test_a_raw_sample_gives_both_its_mean_and_its_spread():
    data = np.random.default_rng(2).normal(2, 4, 50)
    fit = quick(sample_of_50, {"mu": stats.uniform(-10, 20), "sd": stats.loguniform(0.5, 10)}, data, budget=8000)
    exact_mean = stats.t(49, data.mean(), data.std(ddof=1) / 50**0.5).interval(0.9)
    exact_sd = np.sqrt(stats.invgamma(49 / 2, scale=50 * data.var() / 2).interval(0.9))
    assert fit.interval().to_numpy() == pytest.approx(np.array([exact_mean, exact_sd]), abs=0.3)


def test_idle_summaries_are_ignored_and_an_idle_parameter_is_named():
    def simulate(rng, mu, idle):
        return np.column_stack([noisy(rng, mu), rng.normal(0, 1000, (len(mu), 10))])

    fit = quick(simulate, WIDE | {"idle": stats.poisson(4)}, [3, *np.random.default_rng(1).normal(0, 1000, 10)])
    assert fit.sd["mu"] == pytest.approx(0.1, rel=0.2)
    assert fit.notes == ["The data leave idle much as the prior had it."]


def test_both_modes_are_kept():
    fit = quick(lambda rng, mu: noisy(rng, mu**2), WIDE, 4.0)
    assert fit.weights[fit.draws["mu"] > 0].sum() == pytest.approx(0.5, abs=0.1)
    assert np.abs(fit.draws["mu"]).between(1.85, 2.15).all()


def test_a_discrete_parameter_stays_whole_and_sharp():
    fit = quick(lambda rng, n: rng.normal(n, 0.05), {"n": stats.randint(0, 1000)}, 612.03)
    assert fit.draws["n"].dtype == np.int64
    assert fit.probabilities("n")["probability"][612] > 0.99


def test_intervals_cover_and_errors_match_the_spread_between_seeds():
    design = np.random.default_rng(0).normal(size=(20, 2))
    prior = {"a": stats.norm(0, 3), "b": stats.norm(0, 3)}
    covariance = np.linalg.inv(design.T @ design + np.eye(2) / 9)

    def simulate(rng, a, b):
        return np.column_stack([a, b]) @ design.T + rng.normal(size=(len(a), 20))

    held, errors = [], []
    for data in simulate(np.random.default_rng(1), np.array([1, -4, 0]), np.array([2, 0.5, -1])):
        exact = stats.norm(covariance @ design.T @ data, np.sqrt(np.diag(covariance)))
        fits = [quick(simulate, prior, data, budget=2000, rng=seed) for seed in range(10)]
        held += [np.diff(exact.cdf(fit.interval().to_numpy().T), axis=0) for fit in fits]
        errors += [np.std([fit.mean for fit in fits], axis=0, ddof=1) / np.mean([fit.mcse for fit in fits], axis=0)]
    assert np.mean(held) == pytest.approx(0.9, abs=0.02)
    assert np.mean(errors) == pytest.approx(1, abs=0.3)


def test_it_says_when_no_draw_was_accepted():
    fit = quick(noisy, WIDE, 3.0, tolerance=0, budget=500)
    assert fit.draws.empty and fit.mean.isna().all()
    assert fit.notes[0].startswith("No draw was accepted: the nearest run")
    assert len(fit.plot().axes) == 2


@pytest.mark.parametrize(
    ("simulate", "observed"),
    [
        (successes, 130),
        (lambda rng, p: rng.normal(p, 0.1), -2.0),
        (lambda rng, p: np.column_stack([hits := successes(rng, p), 100 - hits]), [40, 30]),
        (lambda rng, p: 0 * p, 1),
    ],
)
def test_it_says_when_the_model_cannot_come_near(simulate, observed):
    fit = quick(simulate, {"p": stats.uniform()}, observed)
    assert not fit.reaches_data
    assert fit.notes[0].startswith("The model cannot come near the data")
    assert fit.draws["p"].between(0, 1).all()


def test_the_budget_is_kept_and_reported():
    calls, told = [], []

    def simulate(rng, mu):
        calls.append(rng.random())
        return noisy(rng, mu)

    fit = smc_abc(simulate, WIDE, 3.0, budget=777, rng=1, progress=lambda *pair: told.append(pair))
    assert len(calls) == len(set(calls)) == fit.runs == 777
    assert told == sorted(told) and told[-1] == (777, 777)


def test_a_seed_gives_one_result_on_any_executor():
    alone = smc_abc(noisy, WIDE, 3.0, budget=600)
    with ThreadPoolExecutor(3) as threads:
        shared = smc_abc(noisy, WIDE, 3.0, budget=600, rng=alone.seed, executor=threads)
    pd.testing.assert_frame_equal(shared.draws, alone.draws, check_exact=True)
    pd.testing.assert_frame_equal(shared.predictions, alone.predictions, check_exact=True)


def test_failed_and_undefined_runs_are_counted():
    def simulate(rng, mu):
        if mu < -5:
            raise OverflowError("too cold")
        return np.nan if mu > 10 else noisy(rng, mu)

    with pytest.warns(FailedSimulationsWarning, match="OverflowError: too cold"):
        fit = rejection_abc(simulate, WIDE, 3.0, budget=1000, rng=1)
    assert len(fit.failures) == pytest.approx(950 * stats.norm.cdf(-0.5), rel=0.15)
    assert all(each["mu"] < -5 for each in fit.failures["parameters"])
    assert int(fit.notes[1].split()[0]) == pytest.approx(950 * stats.norm.cdf(-1), rel=0.2)
    assert fit.mean["mu"] == pytest.approx(3, abs=0.05)


def test_a_simulator_that_always_fails_does_not_spend_the_budget():
    calls = []
    with pytest.raises(RuntimeError, match=r"first 50 runs all failed.*ZeroDivisionError"):
        rejection_abc(lambda rng, mu: calls.append(mu) or 1 / 0, WIDE, 3.0)
    assert len(calls) == 50


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("summary", [None, lambda data: {"sum": data["up"] - data["down"]}])
def test_named_values_are_matched_by_name(vectorized, summary):
    def simulate(rng, mu):
        return {"down": noisy(rng, -mu), "up": noisy(rng, mu)}

    fit = quick(simulate, WIDE, {"up": 3, "down": -3}, vectorized=vectorized, summary=summary, budget=1000)
    assert fit.mean["mu"] == pytest.approx(3, abs=0.04)
    assert list(fit.predictions) == (["sum"] if summary else ["up", "down"])


def test_the_figure_puts_the_data_over_the_predictions():
    data = np.random.default_rng(2).normal(2, 4, 50)
    fit = quick(sample_of_50, {"mu": stats.norm(), "sd": stats.uniform(1, 9)}, data, budget=400)
    assert fit.plot().axes[2].lines[-1].get_ydata().tolist() == data.tolist()
    assert len(fit.plot(show="predictions").axes) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 5}, "budget must be a whole number from 100"),
        ({"tolerance": -1}, "tolerance must be"),
        ({"tolerance": 1, "draws": 100}, "not both"),
        ({"tolerance": 1, "distance": "learned"}, "no fixed unit"),
        ({"distance": "euclid"}, "did you mean 'euclidean'"),
        ({"distance": lambda a, b: a - b}, "must return one number"),
        ({"observed": [1, np.nan]}, "missing values"),
        ({"observed": []}, "at least 1"),
        ({"observed": "three"}, "real numbers"),
        ({"observed": [1, 2]}, "gave 1 values to compare, but there are 2"),
        ({"observed": np.zeros(6000)}, "give a summary"),
        ({"simulate": lambda rng, mu: "high"}, "must be numbers"),
        ({"simulate": lambda rng, mu: 1.0, "vectorized": True}, "one a draw"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        smc_abc(**{"simulate": noisy, "prior": WIDE, "observed": 3.0} | options)
