import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from abm.errors import InputError
from abm.stats import fit_distributions


def drawn(distribution, size=1000):
    return distribution.rvs(size, random_state=1)


@pytest.mark.parametrize(
    "truth",
    [
        stats.gamma(3, scale=2),
        stats.lognorm(1, scale=1e12),
        stats.weibull_min(3, scale=1e-9),
        stats.t(3, loc=-1e9, scale=5),
        stats.uniform(-0.3, 0.7),
        stats.nbinom(2, 0.05),
        stats.poisson(4),
        stats.geom(0.2),
    ],
    ids=lambda truth: truth.dist.name,
)
def test_the_true_family_wins_at_any_scale(truth):
    sample = drawn(truth)
    fits = fit_distributions(sample)
    assert fits.best.dist.name == truth.dist.name
    density = truth.logpmf if hasattr(truth, "pmf") else truth.logpdf
    assert 0 <= fits.summary()["log_likelihood"].iloc[0] - density(sample).sum() < 6


def test_estimates_errors_and_aic_match_closed_forms():
    sample = drawn(stats.norm(50, 3), 400)
    fits = fit_distributions(pd.Series(sample), [stats.norm, "expon"])
    sd = sample.std()
    expected = [[sample.mean(), sd / 20], [sd, sd / math.sqrt(800)]]
    np.testing.assert_allclose(fits.parameters.loc["norm"], expected, rtol=1e-4)
    row = fits.summary().loc["norm"]
    assert row["aic"] == pytest.approx(4 + 400 * (math.log(2 * math.pi * sd**2) + 1))
    assert row["ks"] == pytest.approx(stats.kstest(sample, fits["norm"].cdf).statistic)


def test_counts_agree_with_statsmodels():
    sample = drawn(stats.nbinom(3, 0.3))
    theirs = sm.NegativeBinomial(sample, np.ones(len(sample))).fit(disp=False)
    fits = fit_distributions(sample, "nbinom")
    assert fits.summary()["aic"].iloc[0] == pytest.approx(theirs.aic)
    assert fits.best.kwds["n"] == pytest.approx(1 / theirs.params[1], rel=1e-3)


def test_a_freed_location_on_the_edge_has_no_standard_error():
    sample = drawn(stats.expon(7.3, 2))
    fits = fit_distributions(sample, "expon", fixed={"loc": None})
    assert fits.best.kwds["loc"] == pytest.approx(sample.min())
    assert fits.parameters["se"].isna().all()


def test_the_test_of_fit_allows_for_fitting():
    sample = drawn(stats.t(8), 200)
    row = fit_distributions(sample, "norm", resamples=400, rng=1).summary().iloc[0]
    theirs = stats.goodness_of_fit(stats.norm, sample, statistic="ks", n_mc_samples=4000, random_state=1).pvalue
    assert abs(row["p_value"] - theirs) < 3 * row["p_value_mcse"] + 0.02


def test_doubts_are_noted():
    assert "lognorm was left out" in repr(fit_distributions([0, 0.5, 1.2, 3]))
    assert "4 values can hardly" in repr(fit_distributions([0, 0.5, 1.2, 3]))
    assert "taken for counts" in repr(fit_distributions(drawn(stats.poisson(3))))
    assert "differs clearly" in repr(fit_distributions(np.r_[drawn(stats.norm(10)), drawn(stats.norm(30))]))


@pytest.mark.parametrize(
    ("sample", "options", "message"),
    [
        ([1, None, 3], {}, "missing"),
        ([2, 2, 2], {}, "every value is 2"),
        ([1, 2, 3], {"families": "lognormal"}, "did you mean 'lognorm'"),
        ([1, 2, 3], {"families": [stats.norm(0, 1)]}, "uncalled"),
        ([1, 2, 3], {"families": []}, "no families"),
        ([1, 2, 3], {"families": ["norm", "poisson"]}, "cannot compare"),
        ([1, 2.5, 3], {"families": "poisson"}, "has 2.5"),
        ([1, 2, 3], {"families": "binom"}, "n fixed"),
        ([1, 2, 30], {"families": "binom", "fixed": {"n": 10}}, "outside its range"),
        ([-1, 2, 3], {"families": "gamma"}, "no family fits"),
        ([1, 2, 3], {"fixed": {"location": 0}}, "no family has"),
        ([1, 2, 3], {"fixed": {"loc": "0"}}, "finite number"),
    ],
)
def test_bad_input(sample, options, message):
    with pytest.raises(InputError, match=message):
        fit_distributions(sample, **options)


def test_figure_of_counts():
    fits = fit_distributions(pd.Series(drawn(stats.poisson(3)), name="$calls$"))
    left, _ = fits.plot().axes
    assert left.get_xlabel() == r"\$calls\$"
    assert sum(bar.get_height() for bar in left.patches) == pytest.approx(1)
    counts, chances = left.lines[-1].get_data()
    assert chances == pytest.approx(fits.best.pmf(counts))
