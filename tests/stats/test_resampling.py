"""The jackknife, permutation tests, cross-validation, the figures, and the manual's examples."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from abm import InputError
from abm.stats import bootstrap, cross_validate, jackknife, permutation_test

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(2, 40))
TABLE = pd.DataFrame({"x": X, "y": 2 * X + NOISE})


@pytest.mark.parametrize("statistic", ["mean", np.mean])
def test_the_jackknife_of_a_mean_is_students(statistic):
    fit = jackknife(X, statistic)
    assert (fit.se, fit.bias, fit.mcse) == pytest.approx((stats.sem(X), 0, 0))
    assert (fit.low, fit.high) == pytest.approx(stats.ttest_1samp(X, 0).confidence_interval())
    assert fit.values[7] == pytest.approx(np.delete(X, 7).mean())


def test_the_jackknife_removes_the_bias_of_a_variance():
    assert jackknife(X, np.var).corrected == pytest.approx(X.var(ddof=1))


@pytest.mark.parametrize(("name", "function"), [("median", np.median), ("q90", lambda x: np.quantile(x, 0.9))])
def test_quantiles_without_each_row(name, function):
    tied = X.round(1)
    fit = jackknife(tied, name)
    assert fit.values == pytest.approx([function(np.delete(tied, row)) for row in range(40)])
    assert "unreliable" in str(fit)


def test_jackknife_designs():
    labels = np.arange(40) % 8
    groups = pd.Series(X).groupby(labels)
    assert jackknife(X, clusters=labels).se == pytest.approx(groups.mean().sem())
    assert jackknife(X, np.mean, block=5).se == pytest.approx(stats.sem(X.reshape(8, 5).mean(axis=1)))
    assert jackknife((X, NOISE[:9])).se == pytest.approx(np.hypot(stats.sem(X), stats.sem(NOISE[:9])))


def test_a_large_sample_is_left_out_in_groups():
    sample = np.sort(RNG.normal(size=3001))
    fit = jackknife(sample, np.mean, groups=300, rng=1)
    assert len(fit.values) == 300
    assert 0 < abs(fit.se - stats.sem(sample)) < 3 * fit.mcse
    with pytest.raises(InputError, match="fails for 1 of the 3 rows"):
        jackknife(([1, 1, 2], [1, 2, 4]), "correlation")


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(("kind", "theirs"), [("independent", "independent"), ("paired", "samples")])
def test_exact_tests_equal_scipys(kind, theirs, alternative):
    data = X[:6].round(1), NOISE[:6].round(1)

    def gap(a, b, axis=-1):
        return a.mean(axis) - b.mean(axis)

    expected = stats.permutation_test(data, gap, permutation_type=theirs, alternative=alternative)
    for statistic in "mean", gap:
        test = permutation_test(data, statistic, kind=kind, alternative=alternative)
        assert (test.exact, test.mcse, test.p_value) == (True, 0, pytest.approx(expected.pvalue))


def test_random_permutations_agree_with_theory():
    def ranks_apart(a, b):
        return np.sum(a[:, None] > b)

    for test, expected in [
        (permutation_test((X, NOISE + 0.3), ranks_apart, resamples=2999, rng=1), stats.mannwhitneyu(X, NOISE + 0.3)),
        (permutation_test((X, NOISE + 0.3), kind="paired", rng=1), stats.ttest_rel(X, NOISE + 0.3)),
        (permutation_test((X, NOISE + 0.2 * X), "correlation", rng=1), stats.pearsonr(X, NOISE + 0.2 * X)),
    ]:
        assert abs(test.p_value - expected.pvalue) < 4 * test.mcse + 0.005


def test_pandas_cannot_align_a_shuffle_away():
    test = permutation_test((TABLE.x, TABLE.y), lambda x, y: x.corr(y), kind="association", resamples=199, rng=1)
    assert test.p_value == 2 / 200
    assert "may be far smaller" in str(test)


def test_several_tiny_samples():
    test = permutation_test(([1, 2], [3, 4], [5, 6]), lambda *each: np.var(np.mean(each, 1)), alternative="greater")
    assert (len(test.draws), test.p_value) == (90, pytest.approx(6 / 90))
    assert permutation_test(([1, 2, 3, 4], [1, 2, 3, 5]), "correlation").p_value == pytest.approx(2 / 24)
    assert "cannot give a p-value below" in str(permutation_test(([1, 2], [3, 4])))
    with pytest.raises(InputError, match="tuple of samples"):
        permutation_test(X)


def line(x, y):
    return np.poly1d(np.polyfit(x, y, 1))


def test_leaving_out_one_equals_the_hat_matrix_formula():
    design = np.column_stack([np.ones(40), X])
    hat = design @ np.linalg.pinv(design)
    losses = ((TABLE.y - hat @ TABLE.y) / (1 - np.diag(hat))) ** 2
    fit = cross_validate((X, TABLE.y), line, folds=40)
    assert (fit.estimate, fit.se, fit.mcse) == pytest.approx((losses.mean(), losses.sem(), 0))
    assert fit.losses["line"].tolist() == pytest.approx(losses.tolist())


def test_models_meet_the_same_folds_and_never_see_the_target():
    def flat(rows):
        return lambda new: rows["y"].mean() if list(new) == ["x"] else np.nan

    models = {"flat": flat, "line": lambda rows: lambda new: line(rows.x, rows.y)(new.x)}
    fit = cross_validate(TABLE, models, "y", folds=4, repeats=3, rng=1)
    assert fit.best == "line"
    assert fit.summary().loc["flat", "excess"] > 2 * fit.summary().loc["flat", "excess_se"]
    assert cross_validate((X, TABLE.y), line, folds=4, repeats=3, rng=1).estimate == pytest.approx(fit.estimate["line"])


def test_folds_respect_clusters_and_strata():
    labels = np.arange(40) // 4

    def memory(x, y):
        return lambda new: np.where(np.isin(new, x), new, -1)

    assert cross_validate((labels, labels), memory, loss="misclassified", clusters=labels, folds=3).estimate == 1
    assert cross_validate((labels, labels), memory, loss="misclassified", strata=labels, folds=2).estimate == 0
    rare = np.arange(40) < 10
    fit = cross_validate((X, rare), lambda x, y: lambda new: y.mean(), loss="log", strata=rare, folds=5)
    assert fit.estimate == pytest.approx(stats.entropy([0.25, 0.75]))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda x, y: lambda new: new * np.nan, {}, "no valid prediction"),
        (lambda x, y: lambda new: y, {}, "36 predictions for 4 rows"),
        (line, {"loss": lambda seen, predicted: 1.0}, "for each row"),
        (line, {"folds": 1}, "folds must be"),
    ],
)
def test_cross_validation_refusals(model, options, message):
    with pytest.raises(InputError, match=message):
        cross_validate((X, NOISE), model, **options)


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: bootstrap([1, 1, 1, 2, 3, 5], by=["$a$", "$a$", "$a$", "b", "b", "c"], rng=1), r"\$a\$"),
        (lambda: bootstrap(X, by=np.arange(40) % 8, resamples=99, rng=1), "with its 95% interval"),
        (lambda: jackknife(X), "row left out"),
        (lambda: permutation_test((X, NOISE), resamples=999, rng=1), "share of permutations"),
        (lambda: cross_validate((X, NOISE), {"a": line, "b": line}, repeats=2, rng=1), "squared loss"),
    ],
)
def test_figures(make, text):
    figure = make().plot()
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert any(text in each.get_text() for each in figure.findobj(lambda artist: hasattr(artist, "get_text")))


def test_the_manuals_examples(run_page):
    page = (Path(__file__).parents[2] / "docs/resampling.md").read_text(encoding="utf-8")
    scope = run_page("docs/resampling.md")
    assert re.search(r"```text\n(.*?)\n```", page, re.DOTALL)[1] == str(scope["fit"])
    assert scope["comparison"].best == 2
    assert scope["test"].p_value < 0.05
    assert len(scope["waits"].estimate) == 2
