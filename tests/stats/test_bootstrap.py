import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from abm import InputError
from abm.stats import bootstrap

RNG = np.random.default_rng(0)
SKEWED, OTHER = RNG.lognormal(size=60), RNG.normal(size=60)
TABLE = pd.DataFrame({"x": SKEWED, "y": SKEWED + OTHER, "group": np.arange(60) % 3})


def figures(fit):
    return np.array([fit.se, fit.low, fit.high])


def errors(fit):
    return np.array([fit.mcse.se, fit.mcse.low, fit.mcse.high])


def assert_agree(fit, other):
    """Within four Monte Carlo errors of the difference, and a little more for draws that take few values."""
    assert (abs(figures(fit) - other) < 4 * 2**0.5 * errors(fit) + 0.02 * fit.se).all(), (figures(fit), other)


def pearson(x, y, axis=-1):
    return np.mean(stats.zscore(x, axis) * stats.zscore(y, axis), axis)


def median_gap(x, y, axis=-1):
    return np.median(x, axis) - np.median(y, axis)


@pytest.mark.parametrize("method", ["bca", "percentile", "basic"])
@pytest.mark.parametrize(
    ("data", "name", "function", "paired"),
    [
        ((SKEWED,), "mean", np.mean, False),
        ((SKEWED,), "median", np.median, False),
        ((SKEWED,), "std", lambda x, axis: np.std(x, axis, ddof=1), False),
        ((OTHER,), "iqr", lambda x, axis: np.subtract(*np.quantile(x, [0.75, 0.25], axis)), False),
        ((SKEWED, SKEWED + OTHER), "correlation", pearson, True),
        ((SKEWED, OTHER[:25]), "mean", lambda x, y, axis: x.mean(axis) - y.mean(axis), False),
        ((SKEWED, SKEWED + OTHER), "mean", lambda x, y, axis: np.mean(x - y, axis), True),
        ((SKEWED, OTHER[:25]), "median", median_gap, False),
        ((SKEWED, SKEWED + OTHER), "median", median_gap, True),
    ],
)
def test_agreement_with_scipy(data, name, function, paired, method):
    theirs = stats.bootstrap(data, function, paired=paired, method=method, random_state=np.random.default_rng(1))
    for statistic in name, lambda *samples, axis=-1: function(*samples, axis=axis):
        fit = bootstrap(data, statistic, paired=paired, method=method, rng=2)
        assert (fit.estimate, fit.method) == (pytest.approx(function(*data, axis=-1)), method)
        assert_agree(fit, [theirs.standard_error, *theirs.confidence_interval])


def test_normal_and_studentised_intervals_of_a_normal_mean():
    sample = stats.norm.ppf((np.arange(40) + 0.5) / 40)
    normal = bootstrap(sample, method="normal", rng=1)
    assert normal.high == pytest.approx(1.96 * sample.std() / 40**0.5, rel=0.03)
    by_formula = bootstrap(sample, method="studentized", rng=1)
    assert by_formula.high == pytest.approx(stats.ttest_1samp(sample, 0).confidence_interval().high, rel=0.04)


def test_three_ways_to_studentise_agree():
    named = bootstrap(SKEWED, "mean", method="studentised", rng=1)
    given = bootstrap(SKEWED, np.mean, method="studentised", se=lambda x, axis=-1: x.std(axis, ddof=1) / 60**0.5, rng=1)
    nested = bootstrap(SKEWED, np.mean, method="studentised", resamples=999, rng=1)
    assert_agree(given, figures(named))
    assert_agree(nested, figures(named))
    assert named.high - named.estimate > 1.2 * (named.estimate - named.low)


def test_monte_carlo_errors_are_the_spread_between_seeds():
    fits = [bootstrap(SKEWED, resamples=1999, rng=seed) for seed in range(150)]
    stated = np.sqrt(np.mean([errors(fit) ** 2 for fit in fits], axis=0))
    assert stated == pytest.approx(np.std([figures(fit) for fit in fits], axis=0), rel=0.25)
    assert fits[0].mcse.bias == pytest.approx(np.std([fit.bias for fit in fits]), rel=0.25)


@pytest.mark.parametrize(("name", "share"), [("median", 0.5), ("q10", 0.1), ("q97.5", 0.975)])
def test_quantile_draws_follow_the_list_of_all_resamples(name, share):
    sample = [1.0, 2.0, 5.0, 11.0]
    every = np.quantile(list(itertools.product(sample, repeat=4)), share, axis=1).round(9)
    values, counts = np.unique(every, return_counts=True)
    drawn, seen = np.unique(bootstrap(sample, name, resamples=100_000, rng=1).draws.round(9), return_counts=True)
    assert drawn.tolist() == values.tolist()
    assert stats.chisquare(seen, counts / 256 * 100_000).pvalue > 0.001


@pytest.mark.parametrize(
    "design",
    [{}, {"strata": [0] * 7 + [1] + [2] * 52}, {"clusters": np.arange(60) ** 2 // 200}],
    ids=["plain", "strata", "clusters"],
)
@pytest.mark.parametrize("name", ["mean", "sum", "var", "correlation"])
def test_the_compiled_loop_draws_the_same_resamples(name, design):
    fits = [bootstrap(TABLE[["x", "y"]], name, **design, resamples=99, rng=1, compiled=each) for each in (True, False)]
    np.testing.assert_allclose(fits[0].draws, fits[1].draws, rtol=1e-11)


def test_the_compiled_loop_rejects_the_same_words():
    sample = np.random.default_rng(1).random(300_001)  # about one draw in 30,000 is rejected
    fits = [bootstrap(sample, resamples=20, method="normal", rng=1, compiled=each) for each in (True, False)]
    np.testing.assert_allclose(fits[0].draws, fits[1].draws, rtol=1e-11)


def test_one_seed_one_result():
    fit = bootstrap(SKEWED, np.mean, resamples=999)
    for same in {"statistic": lambda x: x.mean()}, {"statistic": np.mean, "workers": 2}:
        np.testing.assert_allclose(bootstrap(SKEWED, **same, resamples=999, rng=fit.seed).draws, fit.draws, rtol=1e-14)
    assert bootstrap(SKEWED, np.mean, resamples=999, rng=fit.seed + 1).se != fit.se


@pytest.mark.parametrize("statistic", ["mean", np.mean])
def test_strata_and_clusters_have_their_textbook_errors(statistic):
    groups = RNG.permutation(np.arange(200) % 25)
    values = pd.Series(groups * 0.2 + RNG.normal(size=200))
    within = bootstrap(values, statistic, strata=groups, resamples=2999, rng=1)
    assert within.se == pytest.approx((values.groupby(groups).var(ddof=0).mean() / 200) ** 0.5, rel=0.05)
    whole = bootstrap(values, statistic, clusters=groups, resamples=2999, rng=1)
    assert whole.se == pytest.approx(values.groupby(groups).mean().std(ddof=0) / 5, rel=0.05)


@pytest.mark.parametrize("design", ["strata", "clusters"])
def test_a_named_median_follows_the_design(design):
    labels = {design: np.arange(60) ** 2 // 200, "resamples": 199, "rng": 1}
    np.testing.assert_allclose(*(figures(bootstrap(SKEWED, each, **labels)) for each in ("median", np.median)))


def test_copies_of_a_cluster_stay_apart():
    fit = bootstrap(TABLE, lambda rows: rows["group"].nunique(), clusters="group", resamples=50, rng=1)
    assert set(fit.draws) == {3}


def test_blocks_allow_for_autocorrelation():
    series = np.convolve(RNG.normal(size=4004), np.ones(5), "valid")  # the mean has the error 5 / sqrt(n)
    assert bootstrap(series, block=50, resamples=999, rng=1).se == pytest.approx(5 / 4000**0.5, rel=0.2)


@pytest.mark.parametrize(
    ("statistic", "model"),
    [
        ("mean", stats.expon(scale=SKEWED.mean())),
        (np.mean, stats.expon(scale=SKEWED.mean())),
        ("mean", lambda rng: rng.exponential(SKEWED.mean(), 60)),
    ],
)
def test_parametric_means_of_exponentials_are_gamma(statistic, model):
    exact = stats.gamma(60, scale=SKEWED.mean() / 60)
    fit = bootstrap(SKEWED, statistic, parametric=model, resamples=1499, rng=1)
    assert_agree(fit, [exact.std(), *exact.interval(0.95)])
    assert (fit.method, fit.notes) == ("percentile", ())


def test_parametric_studentising_gives_students_interval():
    sample = OTHER[:6]
    model = stats.norm(sample.mean(), sample.std())
    fit = bootstrap(sample, parametric=model, method="studentised", resamples=1499, rng=1)
    assert_agree(fit, [sample.std() / 6**0.5, *stats.ttest_1samp(sample, 0).confidence_interval()])
    assert "check that it fits" in str(bootstrap(SKEWED, parametric=stats.norm(9), resamples=99, rng=1))


def test_values_keep_their_form():
    slope = bootstrap(TABLE.to_numpy(), lambda rows: np.polyfit(rows[:, 0], rows[:, 1], 1), resamples=199, rng=1)
    assert slope.draws.shape == (199, 2)
    assert slope.low[0] < 1 < slope.high[0]
    named = bootstrap(TABLE, lambda rows: {"x": rows.x.mean(), "y": rows.y.mean()}, resamples=99, rng=1)
    assert list(named.low.index) == list(named.summary().index) == ["x", "y"]
    quartiles = bootstrap(SKEWED, lambda x, axis=-1: np.quantile(x, [0.25, 0.75], axis=axis), rng=1)
    assert quartiles.se[1] == pytest.approx(bootstrap(SKEWED, "q75", rng=1).se, rel=0.05)


def test_components_are_matched_by_name():
    answers = pd.Series(["yes"] * 11 + ["no"] * 10 + ["rare"])
    fit = bootstrap(answers, lambda each: each.value_counts(), resamples=199, rng=1)
    assert np.nansum(fit.draws, axis=1).tolist() == [22] * 199
    assert (fit.draws[:, 0] < fit.draws[:, 1]).any()
    assert fit.failures["rare"] > 0 == fit.failures["yes"]


def test_a_series_behaves_as_a_series_and_is_left_alone():
    def spread(values):
        answer = values.std()  # pandas divides by n - 1, and NumPy by n
        values[:] = 0
        return answer

    series = pd.Series(SKEWED)
    fit = bootstrap(series, spread, resamples=99, rng=1)
    np.testing.assert_allclose(fit.draws, bootstrap(SKEWED, lambda x: x.std(ddof=1), resamples=99, rng=1).draws)
    assert series.tolist() == SKEWED.tolist()


def test_groups_are_apart_and_a_lone_row_has_no_interval():
    rows = pd.concat([TABLE, pd.DataFrame({"x": [4.0], "y": [1.0], "group": [7]})])
    fit = bootstrap(rows[["x", "group"]], by="group", rng=1)
    assert fit.estimate.tolist() == pytest.approx(rows.groupby("group")["x"].mean().tolist())
    assert fit.method.to_dict() == {0: "bca", 1: "bca", 2: "bca", 7: "none"}
    assert fit.notes == ("7: There is no interval: the sample has only one row, and resampling needs at least two.",)
    assert bootstrap(rows[rows.group == 2][["x", "group"]], by="group", rng=1).low[2] == fit.low[2]
    assert bootstrap(rows, "median", by="group", rng=1).estimate[7, "y"] == 1


@pytest.mark.parametrize(
    "sample",
    [
        [1, 2, None, 4],
        pd.Series([1, 2, None, 4], dtype="Int64"),
        np.ma.masked_equal([1, 2, 3, 4], 3),
        [1, 2, np.nan, 4],
    ],
)
def test_missing_values(sample):
    with pytest.raises(InputError, match="missing in 1 of 4 rows"):
        bootstrap(sample)
    fit = bootstrap(sample, missing="drop", rng=1)
    assert (fit.n, fit.estimate) == (3, pytest.approx(7 / 3))
    assert "1 of 4 rows, which were left out" in str(fit)


def test_missing_values_in_pairs_and_labels_and_kept():
    x, y = [1, 2, np.nan, 4, 5], [np.nan, 1, 1, 1, 2]
    assert bootstrap((x, y), paired=True, missing="drop", rng=1).estimate == pytest.approx(7 / 3)
    assert bootstrap(x, np.nanmax, missing="keep", resamples=99, rng=1).estimate == 5
    with pytest.raises(InputError, match="missing in 1 of 3"):
        bootstrap([1, 2, 3], by=["a", None, "a"])


@pytest.mark.parametrize("method", ["bca", "percentile", "basic", "normal", "studentised"])
@pytest.mark.parametrize("statistic", ["mean", "median", "std", np.mean])
def test_constant_and_tied_data(statistic, method):
    fit = bootstrap([0.1] * 30, statistic, method=method, resamples=99, rng=1)
    assert (fit.low, fit.high, fit.se) == (fit.estimate, fit.estimate, 0)
    assert "one point" in str(fit)
    tied = bootstrap([0] * 29 + [1], statistic, method=method, resamples=199, rng=1)
    assert np.isfinite([*figures(tied), *errors(tied)]).all()
    assert tied.low <= tied.estimate <= tied.high
    assert tied.method == method or tied.notes


def test_a_large_offset_costs_no_accuracy():
    np.testing.assert_allclose(*(figures(bootstrap(OTHER + shift, "var", rng=1)) for shift in (0, 1e9)), rtol=1e-5)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    np.testing.assert_allclose(figures(bootstrap(SKEWED * unit, rng=1)) / unit, figures(bootstrap(SKEWED, rng=1)))


def test_a_wild_draw_does_not_swamp_the_others():
    fit = bootstrap(OTHER, lambda x: x.mean() if x.mean() < OTHER.mean() + 0.35 else 1e18, resamples=1999, rng=1)
    assert fit.draws.max() == 1e18
    assert (fit.method, fit.high - fit.low) == ("bca", pytest.approx(3.92 * stats.sem(OTHER), rel=0.1))


def test_failures_are_counted_and_said():
    def brittle(values):
        return 1 / int(values.max() == SKEWED.max()) * values.mean()

    fit = bootstrap(SKEWED, brittle, resamples=999, rng=1)
    assert fit.failures == np.isnan(fit.draws).sum() == pytest.approx(365, abs=50)
    assert np.isfinite(figures(fit)).all()
    assert f"failed on {fit.failures} of 999" in str(fit)
    assert "ZeroDivisionError" in str(fit)
    assert bootstrap(([1, 2, 3], [1, 3, 2]), "correlation", rng=1).failures == pytest.approx(9999 / 9, rel=0.1)
    with pytest.raises(InputError, match="nearly every resample"):
        bootstrap(SKEWED, lambda x: 1 / (len(set(x)) == 60), resamples=99)
    with pytest.raises(KeyError):
        bootstrap(TABLE, lambda rows: rows["absent"].mean())


def test_small_samples_and_few_resamples_are_said():
    assert "sample of 3 rows is small" in str(bootstrap([1, 2, 4], rng=1))
    assert "3 clusters" in str(bootstrap(TABLE, clusters="group", rng=1))
    assert "more resamples" in str(bootstrap(SKEWED, resamples=99, rng=1))
    assert bootstrap(SKEWED, rng=1).notes == ()


def test_work_and_memory_are_not_quadratic():
    sample, calls = np.random.default_rng(1).lognormal(size=20_000), []
    tracemalloc.start()
    bootstrap(sample, lambda x: calls.append(len(x)) or x.mean(), resamples=999, rng=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(calls) == 1 + 999 + 200
    assert peak < 5e6  # all the resamples would take 160 MB


def test_the_grouped_jackknife_finds_the_skewness():
    sample = np.random.default_rng(1).lognormal(sigma=2, size=1500)
    assert_agree(bootstrap(sample, np.mean, rng=1), figures(bootstrap(sample, "mean", rng=1)))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([],), {}, "empty"),
        (([1.0],), {}, "only one row"),
        ((3,), {}, "not int"),
        ((["1", "2"],), {}, "needs numbers"),
        (([1, np.inf],), {}, "infinite"),
        (([SKEWED, OTHER],), {}, "as a tuple"),
        ((SKEWED, "meen"), {}, "did you mean 'mean'"),
        ((SKEWED, "correlation"), {}, "two columns"),
        (((SKEWED, [1] * 60), "correlation"), {}, "not a finite number"),
        ((SKEWED, print), {}, "must return a number"),
        ((SKEWED,), {"level": 95}, "between 0 and 1"),
        ((SKEWED,), {"method": "best"}, "method cannot be"),
        ((SKEWED,), {"resamples": 10**10}, "resamples must be"),
        ((np.ones((3, 20_000)),), {}, "limit of"),
        (((SKEWED, OTHER[1:]),), {"paired": True}, "one length"),
        (((TABLE.x, TABLE.y[::-1]),), {"paired": True}, "different orders"),
        ((TABLE,), {"strata": "grop"}, "did you mean 'group'"),
        ((SKEWED,), {"strata": [1, 2]}, "each of the 60 rows"),
        ((SKEWED,), {"strata": np.arange(60)}, "each stratum has only one row"),
        ((TABLE,), {"strata": "group", "clusters": np.arange(60) // 2}, "more than one stratum"),
        ((SKEWED,), {"block": 31}, "from 1 to 30"),
        ((SKEWED,), {"parametric": stats.norm}, "fitted distribution"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(InputError, match=message):
        bootstrap(*arguments, **options)
