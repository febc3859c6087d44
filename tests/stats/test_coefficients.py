import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special

from abm.errors import InputError
from abm.stats.bayes.coefficients import simulate_coefficients


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(1), 400
    table = pd.DataFrame(
        {"x": rng.normal(size=n), "age": rng.uniform(18, 80, n), "d": rng.integers(0, 2, n), "t": rng.uniform(1, 9, n)}
    )
    table["party"] = rng.choice(["left", "none", "right"], n)
    line = 0.8 * table.x - 0.5 * table.d + 0.4 * (table.party == "right")
    return table.assign(
        y=line + rng.normal(size=n),
        vote=rng.binomial(1, special.expit(line)),
        cases=rng.poisson(table.t * np.exp(line / 2) * rng.gamma(4, 1 / 4, n)),
        choice=np.digitize(line + rng.logistic(size=n), [-0.5, 0.7]),
    )


@pytest.fixture(scope="module")
def logit(data):
    return smf.logit("vote ~ x + age + d + party", data).fit(disp=0)


def simulate(*arguments, draws=50, **options):
    return simulate_coefficients(*arguments, draws=draws, rng=1, **options)


def test_a_small_linear_fit_has_students_intervals(data):
    fit = smf.ols("y ~ x", data[:7]).fit()
    found = simulate(fit, draws=200_000).summary()
    assert found[["low", "high"]].to_numpy() == pytest.approx(fit.conf_int().to_numpy(), abs=0.04 * fit.bse.min())


def test_predictions_agree_with_statsmodels(data):
    fit = smf.glm("vote ~ center(x) * party + np.log(age)", data, family=sm.families.Binomial()).fit()
    found, exact = simulate(fit, draws=4000).predict(data[:5]), fit.get_prediction(data[:5]).summary_frame()
    assert found.estimate.to_numpy() == pytest.approx(exact["mean"].to_numpy())
    assert found.low.to_numpy() == pytest.approx(exact["mean_ci_lower"].to_numpy(), abs=0.01)
    assert found.high.to_numpy() == pytest.approx(exact["mean_ci_upper"].to_numpy(), abs=0.01)


def test_variables_left_out_keep_their_observed_values(data, logit):
    coefficients = simulate(logit)
    found = coefficients.predict({"x": [-1, 1], "party": ["left", "right"]}).estimate
    assert found[1, "left"] == pytest.approx(logit.predict(data.assign(x=1, party="left")).mean())
    assert coefficients.predict().estimate["average"] == pytest.approx(data.vote.mean())
    change = coefficients.first_difference("x", -1, 1, at={"party": ["left", "right"]})
    assert change.estimate["right"] == pytest.approx(found[1, "right"] - found[-1, "right"])


def test_marginal_effects_agree_with_the_delta_method(data):
    fit = smf.probit("vote ~ x + age + d", data).fit(disp=0)
    found, exact = simulate(fit, draws=2000).marginal_effects(), fit.get_margeff(dummy=True)
    assert list(found.estimate.index) == ["x", "age", "d: 0 to 1"]
    assert found.estimate.to_numpy() == pytest.approx(exact.margeff, rel=1e-5)
    assert found.sd.to_numpy() == pytest.approx(exact.margeff_se, rel=0.06)


def test_an_effect_goes_through_every_term(data):
    fit = smf.ols("y ~ x * d + I(x**2) + np.log(age) + party + C(choice) + bs(t, df=4)", data).fit()
    b, coefficients = fit.params, simulate(fit)
    found = coefficients.marginal_effects().estimate
    assert found["x"] == pytest.approx(b["x"] + b["x:d"] * data.d.mean() + 2 * b["I(x ** 2)"] * data.x.mean())
    assert found["age"] == pytest.approx(b["np.log(age)"] * (1 / data.age).mean())
    assert found["party: left to right"] == pytest.approx(b["party[T.right]"])
    assert found["choice: 0 to 2"] == pytest.approx(b["C(choice)[T.2]"])
    by_group = coefficients.marginal_effects("x", at={"d": [0, 1]}).estimate
    assert by_group["x", 1] - by_group["x", 0] == pytest.approx(b["x:d"])


def test_only_names_in_a_formula_are_variables(data):
    table = data.assign(**{"log age": data.age, "left": 1, "reference": 1})
    fit = smf.ols("y ~ Q('log age') + C(party, Treatment(reference='left')) + C(Q('choice'))", table).fit()
    found = simulate(fit).marginal_effects().estimate.index
    assert list(found) == ["log age", "party: left to none", "party: left to right", "choice: 0 to 1", "choice: 0 to 2"]


@pytest.mark.filterwarnings("ignore")
def test_zero_inflation(data):
    design = sm.add_constant(data[["x"]])
    fit = sm.ZeroInflatedPoisson(data.cases, design).fit(disp=0)
    slope = simulate(fit).marginal_effects().estimate["x"]
    assert slope == pytest.approx(fit.params["x"] * fit.predict().mean())
    with pytest.raises(InputError, match="does not predict from one table"):
        simulate(sm.ZeroInflatedPoisson(data.cases, design, exog_infl=data[["t"]]).fit(disp=0)).predict()


def test_rows_that_the_fit_dropped_are_not_averaged(data):
    holes = data.assign(x=data.x.mask(data.age > 70), vote=data.vote.mask(data.age < 25)).set_axis([7] * len(data))
    fit = smf.logit("vote ~ x + party", holes).fit(disp=0)
    assert simulate(fit).predict().estimate["average"] == pytest.approx(fit.predict().mean())


@pytest.mark.parametrize("family", [smf.poisson, smf.negativebinomial])
def test_exposure(data, family):
    fit = family("cases ~ x + d", data, exposure=data.t).fit(disp=0)
    assert simulate(fit).predict().estimate["average"] == pytest.approx(fit.predict().mean())
    rate = simulate(fit).predict({"x": 0, "d": 0})
    assert rate.estimate.item() == pytest.approx(np.exp(fit.params["Intercept"]))
    assert "exposure of 1" in repr(rate)


def test_frequency_weights_count_in_the_average(data):
    counts = data.groupby(["vote", "d", "party"]).size().reset_index(name="n")
    fit = smf.glm("vote ~ d + party", counts, family=sm.families.Binomial(), freq_weights=counts.n).fit()
    assert simulate(fit).predict().estimate["average"] == pytest.approx(data.vote.mean())


def test_several_outcomes(data):
    fit = smf.mnlogit("choice ~ x + age", data).fit(disp=0)
    found, exact = simulate(fit, draws=1000).marginal_effects("x"), fit.get_margeff()
    assert found.estimate.to_numpy() == pytest.approx(exact.margeff[0], rel=1e-4)
    assert found.sd.to_numpy() == pytest.approx(exact.margeff_se[0], rel=0.1)


def test_a_fit_without_a_formula_and_bare_estimates_agree(data):
    fit = sm.Logit(data.vote, sm.add_constant(data[["x", "d"]])).fit(disp=0)
    bare = simulate(fit.params, fit.cov_params().iloc[::-1, ::-1], link="logit")
    pd.testing.assert_frame_equal(bare.marginal_effects(at=data).summary(), simulate(fit).marginal_effects().summary())
    unnamed = simulate(fit.params.to_numpy(), fit.cov_params().to_numpy(), link=special.expit)
    assert unnamed.predict({0: 1, 1: 0.5, 2: 1}).draws.to_numpy() == pytest.approx(
        bare.predict({"x": 0.5, "d": 1}).draws.to_numpy()
    )


def test_coefficients_of_very_different_sizes():
    found = simulate({"big": 0, "small": 0}, [[1e12, 0.9e-3], [0.9e-3, 1e-18]], draws=20_000)
    assert list(found.sd) == pytest.approx([1e6, 1e-9], rel=0.02, abs=0)
    assert found.draws.corr().iloc[0, 1] == pytest.approx(0.9, abs=0.01)


def test_the_recorded_seed_replays(logit):
    first = simulate_coefficients(logit, draws=10)
    assert first.draws.equals(simulate_coefficients(logit, draws=10, rng=first.seed).draws)


@pytest.mark.filterwarnings("ignore")
def test_a_doubtful_fit_is_said(data):
    assert "did not converge" in repr(simulate(smf.logit("vote ~ x", data).fit(disp=0, maxiter=1)).predict())
    assert "collinear" in repr(simulate(smf.ols("y ~ x + I(2 * x)", data).fit()))


def test_formulas_that_would_give_wrong_answers_are_refused(data):
    with pytest.raises(InputError, match="more than its own row"):
        simulate(smf.ols("y ~ I(x - x.mean())", data).fit()).predict({"x": 1})
    changing = data.copy()
    fit = smf.ols("y ~ x", changing).fit()
    changing["x"] *= 2
    with pytest.raises(InputError, match="have changed"):
        simulate(fit).marginal_effects()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: simulate(fit.model), "result of a statsmodels"),
        (lambda fit: simulate(fit, link="log"), "its own covariance and link"),
        (lambda fit: simulate([1, 2], np.eye(3)), "2 x 2"),
        (lambda fit: simulate([1, 2], [[1, 2], [2, 1]]), "positive semi-definite"),
        (lambda fit: simulate([1, 2], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda fit: simulate([1, np.nan], np.eye(2)), "missing"),
        (lambda fit: simulate([1, 2], np.eye(2), link="logti"), "did you mean 'logit'"),
        (lambda fit: simulate({"a": 1, "b": 2}, np.eye(2)).predict({"a": 1}), "without their data"),
        (lambda fit: simulate(fit).predict({"agee": 1}), "did you mean 'age'"),
        (lambda fit: simulate(fit).predict(pd.DataFrame({"x": [1], "agee": [1]})), "no column 'age'"),
        (lambda fit: simulate(fit).predict({"age": [1, None]}), "missing values in age"),
        (lambda fit: simulate(fit).predict({"party": "green"}), "green"),
        (lambda fit: simulate(fit).predict({"x": range(10**4), "age": range(10**4)}), "the limit is"),
        (lambda fit: simulate(fit).first_difference("vote", 0, 1), "no variable 'vote'"),
    ],
)
def test_bad_input(logit, call, message):
    with pytest.raises(InputError, match=message):
        call(logit)
