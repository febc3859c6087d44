"""The worked studies of Monte Carlo estimates and simulated data give their right answers."""

from studies import run_study


def test_random_walks():
    study = run_study("random_walks")
    assert study["best"] > 0.9
    assert abs(study["of_steps"]) < 0.5
