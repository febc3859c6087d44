import pytest
from studies import run_study


def test_the_share_of_items_in_a_resample():
    study = run_study("bootstrap_share")
    assert study["mean"] == pytest.approx(0.63397, abs=0.001)
    assert (study["shares"].low, study["shares"].high) == pytest.approx((0.57, 0.69), abs=0.011)


def test_tied_ratings():
    study = run_study("city_ratings")
    for fit in study["means"], study["medians"]:
        assert ((fit.low <= fit.estimate) & (fit.estimate <= fit.high)).all()
    medians = study["medians"]
    assert (medians.low["Avon"], medians.high["Avon"]) == (3.5, 4)
    assert medians.low["Brill"] == medians.high["Brill"] == 3.5
    assert "Brill: Nearly every resample gave the same value" in study["printed"]
    assert study["missed"] == pytest.approx(0.029, abs=0.0005)
    assert "simulated" in study["printed"]


def test_the_law_schools(public_data):
    fit = run_study("law_schools", public_data("law.csv"))["fit"]
    assert (fit.estimate, fit.se) == pytest.approx((0.7764, 0.1335), abs=0.001)
    assert (fit.low, fit.high) == pytest.approx((0.430, 0.927), abs=0.005)


def test_simulated_law_schools():
    study = run_study("law_schools")
    assert study["fit"].low < 0.777 < study["fit"].high
    assert "simulated" in study["printed"]


def test_proschans_failure_hours():
    fit = run_study("failure_hours")["fit"]
    assert (fit.estimate, fit.se) == (pytest.approx(108.08, abs=0.005), pytest.approx(37.65, abs=0.2))
    assert (fit.low, fit.high) == (pytest.approx(56.9, abs=0.5), pytest.approx(226.6, abs=2))
