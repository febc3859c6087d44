import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from abm.errors import InputError
from abm.stats import bootstrap, simulation_study


def sample(rng, n=16, mu=0.5):
    return rng.normal(mu, 1, n)


def z_test(y):
    return y.mean(), 1 / math.sqrt(len(y))


def assert_measures(row, **truths):
    for name, truth in truths.items():
        assert abs(row[name] - truth) <= 3 * row[f"{name}_mcse"] + 1e-9, name


def test_measures_and_their_errors_match_theory():
    study = simulation_study(sample, z_test, "mu", vary={"n": [4, 16]}, fixed={"mu": 0.5}, replicates=4000, rng=1)
    for (n, _), row in study.summary().iterrows():
        se, z = n**-0.5, stats.norm.ppf(0.975)
        power = stats.norm.sf(z - 0.5 / se) + stats.norm.cdf(-z - 0.5 / se)
        assert_measures(
            row, bias=0, empirical_se=se, model_se=se, rmse=se, coverage=0.95, width=2 * z * se, power=power
        )
        errors = row[["bias_mcse", "empirical_se_mcse", "rmse_mcse", "coverage_mcse"]] * math.sqrt(4000)
        assert errors.tolist() == pytest.approx([se, se / 2**0.5, se / 2**0.5, math.sqrt(0.95 * 0.05)], rel=0.1)


def test_bayes_risk():
    study = simulation_study(
        lambda rng, theta: rng.normal(theta),
        {"posterior": lambda y: (y / 2, 0.5**0.5), "y": lambda y: y},
        prior={"theta": stats.norm()},
        loss=lambda estimate, truth: abs(estimate - truth),
        replicates=4000,
        rng=1,
    )
    table = study.summary()
    assert_measures(table.loc["posterior"], risk=math.sqrt(1 / math.pi), rmse=0.5**0.5, coverage=0.95)
    assert_measures(table.loc["y"], risk=math.sqrt(2 / math.pi))


def test_what_an_estimator_may_return():
    def t_interval(y, level):
        return y.mean(), *stats.ttest_1samp(y, 0).confidence_interval(level)

    estimators = {
        "interval": t_interval,
        "statsmodels": lambda y: sm.OLS(y, pd.DataFrame({"mu": np.ones(len(y))})).fit(),
        "record": lambda y, level: dict(zip(["estimate", "low", "high"], t_interval(y, level), strict=True)),
        "test": lambda y: stats.ttest_1samp(y, 0),
        "bootstrap": lambda y, rng, level: bootstrap(y, np.mean, resamples=99, method="normal", level=level, rng=rng),
    }
    table = simulation_study(sample, estimators, 0.5, replicates=30, level=0.8, rng=1).summary()
    for name in "statsmodels", "record":
        assert table.loc[name, ["bias", "width"]].tolist() == pytest.approx(
            table.loc["interval", ["bias", "width"]].tolist()
        )
    assert table.loc["test", "power"] == table.loc["interval", "power"]
    assert table.loc["bootstrap", "width"] == pytest.approx(table.loc["interval", "width"], rel=0.15)
    assert not table["failures"].any()


def test_targets_and_a_truth_that_depends_on_the_data():
    truth = {"top": lambda data: data.max(), "mean": "mu", "median": 0}
    study = simulation_study(
        sample,
        lambda y: pd.Series({"mean": y.mean(), "top": y.max(), "sd": y.std()}),
        truth,
        fixed={"mu": 3},
        replicates=50,
        rng=1,
    )
    table = study.summary().droplevel("estimator")
    assert table.index.tolist() == ["mean", "top"]
    assert table.loc["top", "rmse"] == 0
    assert_measures(table.loc["mean"], bias=0)
    assert study.notes == ["No estimator gave 'median'."]


def test_failures_are_counted_and_can_be_looked_into():
    def fragile(y):
        if y[0] > 1:
            raise ArithmeticError("too big")
        return math.nan if y[0] < 0 else y[0]

    estimators = {"fragile": fragile, "first": lambda y: y[0], "hopeless": lambda y: 1 / 0}
    study = simulation_study(sample, estimators, 0.5, vary={"n": [2, 3]}, replicates=200, rng=1)
    first = study.estimates.query("n == 3 and estimator == 'first'")["estimate"]
    assert study.summary().loc[3, "failures"].tolist() == [(~first.between(0, 1)).sum(), 0, 200]
    failure = study.failures.query("cause == 'ArithmeticError: too big'").iloc[-1]
    assert study.dataset(failure["replicate"], n=failure["n"])[0] > 1
    assert "hopeless failed on 400 of 400 data sets, most often with ZeroDivisionError" in repr(study)


@pytest.mark.parametrize(
    ("estimator", "measure"),
    [
        (lambda y: z_test(y) if y[0] > 0 else math.nan, "coverage"),
        (lambda y: {"mu": z_test(y) if y[0] > 0 else None}, "coverage"),
        (lambda y: {"mu": z_test(y)} if y[0] > 0 else {}, "coverage"),
        (lambda y: {"mu": {"p_value": 0.01} if y[0] > 0 else math.nan}, "power"),
    ],
)
def test_giving_up_on_some_replicates_spoils_no_others(estimator, measure):
    study = simulation_study(sample, estimator, {"mu": 0.5}, replicates=150, rng=1)
    first = simulation_study(sample, lambda y: y[0], replicates=150, rng=1).estimates["estimate"]
    assert study.summary()["failures"].item() == (first <= 0).sum()
    assert study.summary()[measure].item() > 0.85
    assert len(study.notes) == 1


def test_a_fit_that_did_not_converge_is_a_failure():
    def logit(y, steps):
        return sm.Logit(y > 0, np.ones(len(y))).fit(maxiter=steps, disp=False, warn_convergence=False)

    study = simulation_study(sample, logit, vary={"steps": [1, 50]}, fixed={"n": 200}, replicates=5, rng=1)
    assert study.summary()["failures"].tolist() == [5, 0]


def test_estimators_cannot_disturb_each_other():
    def vandal(y, rng):
        y += rng.normal()
        return y.mean()

    alone = simulation_study(sample, {"mean": np.mean}, replicates=100, rng=1)
    beside = simulation_study(sample, {"vandal": vandal, "mean": np.mean}, replicates=100, rng=1)
    assert alone.summary().loc["mean"].equals(beside.summary().loc["mean"])


def test_one_seed_gives_one_result_whatever_the_workers():
    def run(**options):
        estimators = {"noisy": lambda y, rng: y.mean() + rng.normal()}
        design = pd.DataFrame({"n": [3, 5]})
        return simulation_study(
            sample, estimators, vary=design, prior={"mu": stats.poisson(3)}, replicates=100, **options
        )

    alone = run(rng=np.random.default_rng(1))
    pd.testing.assert_frame_equal(alone.estimates, run(rng=alone.seed, workers=2).estimates, check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": {}}, "no estimators"),
        ({"estimators": "mean"}, "must be a function"),
        ({"estimators": lambda y: "a"}, "must return a number"),
        ({"estimators": lambda y: (y.mean(), -1)}, "several targets need a dict"),
        ({"estimators": lambda y: y[99]}, "every estimate failed, the first with IndexError"),
        ({"estimators": lambda y, trim: 1}, "takes 'trim', which nothing gives"),
        ({"estimators": lambda y: {"a": 1, "b": 2}}, "estimates 'a', 'b', but the truth is of one number"),
        ({"truth": "theta"}, "not in vary"),
        ({"truth": math.nan}, "finite"),
        ({"vary": {"size": [1]}}, "takes 'size'"),
        ({"vary": {"n": 5}}, "belongs in fixed"),
        ({"vary": {"n": [5, 5]}}, "both called 5"),
        ({"vary": {"n": range(10**9)}}, "10,000"),
        ({"vary": {"n": [5]}, "fixed": {"n": 5}}, "more than one"),
        ({"vary": {"level": [0.9]}}, "uses the name"),
        ({"prior": {"mu": 3}}, "SciPy distribution"),
        ({"replicates": 10**8}, "10,000,000"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        simulation_study(sample, **{"estimators": np.mean, "truth": 0.5, "replicates": 5, "rng": 1} | options)


def test_figure():
    study = simulation_study(
        sample, {"$z$": z_test, "median": np.median}, 0.5, vary={"n": [9, 4]}, replicates=20, rng=1
    )
    figure = study.plot()
    assert [ax.get_ylabel() for ax in figure.axes] == ["bias", "RMSE", "coverage", "power"]
    assert [text.get_text() for text in figure.legends[0].texts] == [r"\$z\$", "median"]
    assert figure.axes[0].lines[0].get_ydata().tolist() == study.summary()["bias"].iloc[[2, 0]].tolist()
