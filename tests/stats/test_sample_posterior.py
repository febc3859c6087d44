import random

import numpy as np
import pytest
from scipy import stats

from abm.errors import InputError
from abm.stats import grid_posterior, sample_posterior
from abm.stats.bayes.mcmc import _diagnose

UNIFORM = {"p": stats.uniform()}


def coin(p):
    return 2 * np.log(p) + np.log1p(-p)


@pytest.fixture(scope="module")
def mixed():
    """Independent parameters, one of each kind of support, so that each has an exact answer."""
    prior = {
        **UNIFORM,
        "rate": stats.gamma(2),
        "debt": stats.weibull_max(1),
        "count": stats.poisson(4),
        "bag": stats.rv_discrete(values=([0, 0.25, 0.5, 0.75, 1], [0.2] * 5)),
    }

    def likelihood(p, rate, debt, count, bag):
        return coin(p) + 10 * np.log(rate) - 3 * rate + debt + count * np.log(0.5) + coin(bag)

    return sample_posterior(likelihood, prior, ensembles=2, vectorized=True, rng=1)


def test_every_kind_of_prior(mixed):
    exact = [stats.beta(3, 2), stats.gamma(12, scale=1 / 4), stats.weibull_max(1, scale=0.5), stats.poisson(2)]
    assert mixed.converged
    assert not mixed.notes
    for name, distribution in zip(mixed.prior, exact, strict=False):
        assert mixed.mean[name] == pytest.approx(distribution.mean(), abs=3.5 * mixed.mcse[name])
        assert mixed.sd[name] == pytest.approx(distribution.std(), rel=0.07)
    assert mixed.draws["count"].dtype == np.int64
    bags = mixed.probabilities("bag")
    assert (abs(bags["probability"] - [3 / 20, 8 / 20, 9 / 20]) < 3.5 * bags["mcse"]).all()


def test_posterior_predictions(mixed):
    found = mixed.predict(lambda rng, p, rate, **_: {"toss": rng.random() < p, "calls": rng.poisson(rate)}, rng=1)
    assert (abs(found.mean - [0.6, 3]) < 3 * found.mcse).all()
    assert found.sd["calls"] == pytest.approx(stats.nbinom(12, 4 / 5).std(), rel=0.05)
    assert (found.mcse > found.sd / np.sqrt(len(found.draws))).all()


def test_a_thin_ridge_far_from_the_prior():
    def likelihood(a, b):
        return -0.5 * ((a + 2000 * b - 500) / 0.1) ** 2 - 0.5 * ((b - 0.5) / 0.01) ** 2

    prior = {"a": stats.norm(0, 100), "b": stats.norm(0, 0.01)}
    fit = sample_posterior(likelihood, prior, ensembles=2, vectorized=True, rng=1)
    row = np.array([1, 2000]) / 0.1
    covariance = np.linalg.inv(np.outer(row, row) + np.diag([1e-4, 2e4]))
    assert fit.converged
    assert (abs(fit.mean - covariance @ (row * 5000 + [0, 5000])) < 3.5 * fit.mcse).all()
    assert list(fit.sd) == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.05)


def test_two_modes_get_their_shares():
    def likelihood(a):
        return np.logaddexp(np.log(3) - 8 * (a - 3) ** 2, -8 * (a + 3) ** 2)

    prior = {"a": stats.norm(0, 5)}
    fit = sample_posterior(likelihood, prior, ensembles=2, walkers=24, steps=300, vectorized=True, rng=1)
    assert fit.mean["a"] == pytest.approx(grid_posterior(likelihood, prior).mean["a"], abs=3 * fit.mcse["a"])
    assert fit.mcse["a"] < 0.15


def test_a_short_run_says_that_it_has_not_converged_and_replays():
    def run(rng):
        return sample_posterior(coin, UNIFORM, steps=12, ensembles=2, walkers=4, rng=rng)

    before = np.random.get_state()[1].tolist(), np.random.get_state()[2], random.getstate()
    fit = run(1)
    assert before == (np.random.get_state()[1].tolist(), np.random.get_state()[2], random.getstate())
    np.random.random()
    assert fit.draws.equals(run(1).draws)
    assert not np.array_equal(fit.chains[0], fit.chains[1])
    assert not fit.converged
    assert "NOT CONVERGED" in repr(fit)
    assert "have not converged for p" in repr(fit.predict(lambda rng, p: p, draws=10))
    assert "not converged" in fit.plot().get_suptitle()


class TestDiagnostics:
    noise = np.random.default_rng(1).normal(size=(4, 12, 500))

    def test_independent_draws(self):
        found = _diagnose(self.noise)
        assert found["rhat"] < 1.002
        assert found["ess"] == pytest.approx(self.noise.size, rel=0.15)

    def test_an_ensemble_that_agrees_only_with_itself(self):
        assert _diagnose(self.noise + np.reshape([1, 0, 0, 0], (4, 1, 1)))["rhat"] > 1.05

    def test_walkers_stuck_apart_alike_in_every_ensemble(self):
        assert _diagnose(self.noise + np.arange(12)[:, None] % 2)["rhat"] > 1.05

    def test_walkers_that_move_together_count_as_one(self):
        found = _diagnose(self.noise[:, :1] + 0.01 * self.noise)
        assert found["ess"] == pytest.approx(4 * 500, rel=0.15)
        assert found["mcse"] == pytest.approx((4 * 500) ** -0.5, rel=0.1)


@pytest.mark.parametrize(
    ("likelihood", "options", "message"),
    [
        (lambda p: np.log(p - 0.5), {}, "is nan at p="),
        (lambda p: p - np.inf, {"vectorized": True, "walkers": 2000, "steps": 10}, "possible at only 0"),
        (coin, {"ensembles": 1}, "ensembles must be"),
        (coin, {"walkers": 2}, "walkers must be"),
        (coin, {"steps": 10**7}, "pass the limit"),
    ],
)
def test_bad_input(likelihood, options, message):
    with pytest.raises(InputError, match=message):
        sample_posterior(likelihood, UNIFORM, rng=1, **options)
