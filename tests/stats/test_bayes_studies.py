"""The worked studies of posteriors and simulated coefficients give their right answers, and the manual runs."""

import numpy as np
import pytest
from studies import run_study


def test_prior_predictive():
    study = run_study("prior_predictive")
    assert study["expected"].sd["outcome"] == pytest.approx(2**0.5, abs=0.02)
    assert study["risks"].summary()["risk"].to_dict() == pytest.approx({"y": 1, "posterior mean": 0.5}, rel=0.06)


def test_protest_logit(public_data):
    study = run_study("protest_logit", public_data("protest_survey.csv"))
    coefficients, variances = study["coefficients"], [0.0023083, 0.0049816]
    assert list(coefficients.estimate) == pytest.approx([-0.3419, -0.5526], abs=5e-5)
    assert np.diag(study["fit"].cov_params()) == pytest.approx(variances, abs=5e-8)
    assert list(coefficients.sd**2) == pytest.approx(variances, rel=0.06)
    assert list(study["chances"].estimate) == pytest.approx([741 / 1784, 527 / 1816])
    assert study["difference"].mean.item() == pytest.approx(-0.125, abs=0.001)
    assert "data are simulated" not in study["printed"]


def test_protest_logit_on_simulated_data():
    study = run_study("protest_logit")
    groups, difference = study["survey"].groupby("VIOLENT")["agrees"], study["difference"]
    assert difference.estimate.item() == pytest.approx(groups.mean()[1] - groups.mean()[0])
    assert difference.sd.item() == pytest.approx(np.hypot(*groups.sem()), rel=0.04)
    assert "data are simulated" in study["printed"]


def test_likelihood_surface():
    study = run_study("likelihood_surface")
    surface, line = study["surface"], study["least_squares"]
    assert (abs(surface.peak - [line.intercept, line.slope]) < 0.1 * surface.sd).all()
    assert list(surface.mean) == pytest.approx([line.intercept, line.slope], abs=1e-5)
    assert np.isfinite(surface.log_likelihood).all()
    design = np.column_stack([np.ones(10_000), study["x"]])
    volume = 2 * np.pi * 10**2 / np.linalg.det(design.T @ design) ** 0.5
    exact = study["log_likelihood"](line.intercept, line.slope) + np.log(volume / 100**2)
    assert surface.log_evidence == pytest.approx(exact, abs=1e-4)


def test_bayesian_regression(public_data):
    study = run_study("bayesian_regression", public_data("protest_survey.csv"))
    assert len(study["y"]) == 3599
    assert list(study["posterior"].mean) == pytest.approx([0.04, 0.26, -0.08, 0.11, 0.95], abs=0.01)
    assert study["posterior"].rhat.max() <= 1.01


def test_bayesian_regression_on_simulated_data():
    import statsmodels.api as sm

    def design(x, college):
        return np.column_stack([np.ones(len(x)), x, college, x * college])

    study = run_study("bayesian_regression")
    posterior, fit = study["posterior"], sm.OLS(study["y"], design(study["x"], study["college"])).fit()
    assert "data are simulated" in study["printed"]
    assert posterior.converged
    assert (abs(posterior.mean.iloc[:4] - fit.params) < 3.5 * posterior.mcse.iloc[:4]).all()
    assert list(posterior.sd.iloc[:4]) == pytest.approx(fit.bse, rel=0.04)
    exact = fit.get_prediction(design(study["new_x"], study["new_college"]))
    for name, of_one, slack in [("means", False, 0.01), ("people", True, 0.12)]:
        bands = study[name].summary()[["low", "high"]].to_numpy()
        assert bands == pytest.approx(exact.conf_int(obs=of_one, alpha=0.1), abs=slack)


def test_the_manual(run_page):
    scope = run_page("docs/bayes.md")
    assert scope["exact"].evidence == pytest.approx(1 / 12, rel=1e-4)
    assert scope["posterior"].converged
