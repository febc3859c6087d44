import numpy as np
import pytest
from scipy import stats

from abm.errors import InputError
from abm.stats.posterior import Posterior
from abm.stats.priors import Marginal, Prior

SHARES = np.array([0.01, 0.3, 0.5, 0.9])


class Draws(Posterior):
    def _heading(self):
        return "Draws"


@pytest.mark.parametrize("normal", [stats.norm(0, 1), stats.Normal()])
@pytest.mark.parametrize("limits", [(-1, 2), (0, np.inf), (12, 14), (-np.inf, -12)])
def test_a_truncated_normal_is_scipys(normal, limits):
    ours, theirs = Marginal("x", normal).within(*limits), stats.truncnorm(*limits)
    values = theirs.ppf(SHARES)
    assert ours.quantile(SHARES) == pytest.approx(values)
    assert ours.cdf(values) == pytest.approx(SHARES)
    assert ours.log_density(values) == pytest.approx(theirs.logpdf(values))
    assert ours.log_density([-0.5 if limits[0] >= 0 else 3]) == -np.inf


@pytest.mark.parametrize("binomial", [stats.binom(10, 0.5), stats.Binomial(n=10, p=0.5)])
@pytest.mark.parametrize(("low", "high"), [(2, 4), (6.5, 9.5)])
def test_a_truncated_discrete_prior_keeps_its_ends(binomial, low, high):
    prior = Prior({"k": Marginal("k", binomial, low, high)})
    values = np.arange(np.ceil(low), np.floor(high) + 1)
    exact = stats.binom(10, 0.5).pmf(values) / stats.binom(10, 0.5).pmf(values).sum()
    draws = prior.table(prior.sample(4000, np.random.default_rng(1)))["k"]
    assert draws.dtype == np.int64
    assert draws.value_counts(normalize=True).sort_index().to_numpy() == pytest.approx(exact, abs=0.025)
    assert np.exp(prior.log_density(values[:, None])) == pytest.approx(exact)
    assert prior["k"].cdf(values + 0.5) == pytest.approx(exact.cumsum())


def test_listed_values_need_not_be_whole():
    listed = Marginal("p", stats.rv_discrete(values=([0.25, 0.5, 1], [0.2, 0.3, 0.5])), low=0.5)
    assert listed.discrete and not listed.whole
    assert listed.quantile([0.1, 0.37, 0.38]).tolist() == [0.5, 0.5, 1]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "must be a dict"),
        (stats.norm(), "must be a dict"),
        ({1: stats.norm()}, "names"),
        ({"x": (0, 1)}, "x must be a SciPy distribution"),
        ({"x": stats.Normal}, "x must be a SciPy distribution"),
        ({"x": stats.multivariate_normal([0, 0])}, "of one number"),
        ({"x": stats.beta}, r"scipy.stats.beta\(a, b\)"),
        ({"x": stats.norm([0, 1])}, "array of distributions"),
        ({"x": stats.norm(0, -1)}, "impossible"),
    ],
)
def test_a_bad_prior_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        Prior(given)


def test_a_prior_outside_the_limits_is_refused():
    with pytest.raises(InputError, match="no probability from 0 to 1"):
        Marginal("x", stats.uniform(2, 1), 0, 1)


def weighted_beta(generator, count=400):
    prior = Prior({"p": stats.uniform(), "k": stats.randint(0, 3)})
    draws = prior.table(prior.sample(count, generator))
    weights = (draws["p"] ** 2 * (1 - draws["p"]) * (1 + draws["k"])).to_numpy()
    return Draws(prior=prior, draws=draws, weights=weights / weights.sum())


def test_weighted_draws_give_the_exact_posterior():
    fit = weighted_beta(np.random.default_rng(1), 40_000)
    row = fit.summary().loc["p"]
    assert row[["mean", "sd", "low", "high"]].tolist() == pytest.approx(
        [0.6, 0.2, *stats.beta(3, 2).interval(0.9)], abs=0.005
    )
    assert fit.probabilities("k")["probability"].tolist() == pytest.approx([1 / 6, 2 / 6, 3 / 6], abs=0.01)
    assert fit.sample(5000, rng=1)["p"].mean() == pytest.approx(0.6, abs=0.01)
    assert [ax.get_xlabel() for ax in fit.plot().axes] == ["p", "k"]


def test_monte_carlo_errors_match_the_spread_of_repeats():
    generator = np.random.default_rng(2)
    fits = [weighted_beta(generator) for _ in range(100)]
    assert np.std([fit.mean["p"] for fit in fits]) == pytest.approx(fits[0].mcse["p"], rel=0.25)
    shares = [fit.probabilities("k").loc[2] for fit in fits]
    assert np.std([share["probability"] for share in shares]) == pytest.approx(shares[0]["mcse"], rel=0.25)


def test_a_posterior_without_draws_prints_and_plots():
    prior = Prior({"p": stats.uniform(), "k": stats.randint(0, 3)})
    fit = Draws(prior=prior, draws=prior.table([]), weights=np.empty(0), notes=["nothing"])
    assert fit.mean.isna().all() and fit.ess == 0
    assert "Note: nothing" in repr(fit)
    assert fit.plot().axes[0].texts[0].get_text() == "no draws"
