"""The worked studies of Monte Carlo estimates and simulated data give their right answers."""

import math

import numpy as np
import pytest
from studies import run_study


def assert_near(result, truth):
    assert np.all(np.abs(result.estimate - np.array(truth)) < 3 * result.mcse)


def assert_measure(row, measure, truth):
    assert np.all(np.abs(row[measure] - np.array(truth)) < 3 * row[f"{measure}_mcse"])


def test_coin_tosses():
    study = run_study("coin_tosses")
    assert_near(study["shares"], [0.5, 0.6])
    assert_near(study["chances"], [0.2051, 0.171875])
    gaps = (study["shares"].running.query("output == 'bent coin'").set_index("draws")["estimate"] - 0.6).abs()
    assert gaps.loc[5000:].max() < 0.02 < gaps.loc[:100].max()


def test_pi():
    study = run_study("pi")
    assert_near(study["random"], math.pi)
    assert_near(study["even"], math.pi)
    assert study["even"].mcse < study["random"].mcse / 4 < 0.0005


def test_ordered_normals():
    chance = run_study("ordered_normals")["chance"]
    assert_near(chance, 0.53615)
    assert chance.high - chance.low <= 0.002


def test_maximum_likelihood():
    study = run_study("maximum_likelihood")
    assert study["coin"].best.kwds["p"] == pytest.approx(0.35)
    assert list(study["fits"]) == ["lognorm", "norm"]
    assert "simulated" in study["printed"]


def test_maximum_likelihood_of_real_incomes(public_data):
    study = run_study("maximum_likelihood", public_data("incomes.csv"))
    assert (study["mu"], study["sigma"]) == pytest.approx((10.009, 1.073), abs=5e-4)
    assert list(study["fits"]) == ["lognorm", "norm"]
    assert "simulated" not in study["printed"]


def test_straight_line():
    table = run_study("straight_line")["study"].summary()
    assert_measure(table, "empirical_se", [0.1, 0.05])
    assert_measure(table, "coverage", 0.95)
    assert_measure(table, "bias", 0)


def test_counties():
    study = run_study("counties")
    assert np.quantile(study["many"].draws, [0.025, 0.5, 0.975]) == pytest.approx([2776, 3013, 3256], abs=10)
    assert study["one"].se == pytest.approx(study["many"].draws.std(), rel=0.2)


def test_random_walks():
    study = run_study("random_walks")
    assert study["best"] > 0.9
    assert abs(study["of_steps"]) < 0.5


def test_confounding():
    study = run_study("confounding")
    table, world = study["study"].summary(), study["world"]
    assert table.index.unique("tau").tolist() == [0.25, 0.5, 1, 2, 3, 5]
    assert_measure(table.xs("naive", level="estimator"), "bias", 0.94)
    assert_measure(table.xs("adjusted", level="estimator"), "bias", 0)
    assert world.adjustment_sets("z", "y") == [{"x1", "x2"}]

    assert world.sample(50_000, 1, hidden=True)["mu"].std() == pytest.approx(study["SD"], abs=0.01)
    naive, error = study["effect_of_z"](world.do(confounding=0).sample(50_000, 1))
    assert abs(naive - 1) < 3 * error
    assert study["effect_of_z"](world.do(confounding=0, noise=3).sample(50_000, 1))[1] > 2 * error
    assert_near(world.do(subgroup=2).effect("z", "y", draws=10_000, rng=1), 2)


def test_regression_under_stress():
    study = run_study("regression_under_stress")
    assert_near(study["mean_noise"], 2.1)
    table = study["study"].summary()
    assert_measure(table.drop(("grows with x1", "usual")), "coverage", 0.95)
    assert table.loc[("grows with x1", "usual"), "coverage"] < 0.85
    assert study["held_out"].estimate.tolist() == pytest.approx([math.sqrt(21.49 * 1.02)] * 2, abs=0.1)


def test_pulse_and_pairs():
    recovered = run_study("pulse_and_pairs")["recovered"]
    assert recovered.estimate.tolist() == pytest.approx([10, -10, 1, 1, 5, 1, 2, 0.8], abs=0.01)


def test_fork():
    study = run_study("fork")
    assert (study["true_slope"], study["formula"]) == pytest.approx((0.3, -0.3424), abs=1e-4)
    assert_measure(study["study"].summary(), "bias", [study["formula"], 0])
