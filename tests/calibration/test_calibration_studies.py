"""The worked studies, the guide, and coverage on the shipped models."""

import re
from pathlib import Path

import calibration_coverage
import pandas as pd
import pytest
from scipy import stats
from studies import run_study


def test_marbles():
    study = run_study("marbles")
    table, fit = study["table"], study["fit"]
    assert table["exact"].tolist() == pytest.approx([0, 3 / 20, 8 / 20, 9 / 20, 0])
    assert (abs(table["probability"] - table["exact"]) <= 3 * table["mcse"]).all()
    assert study["exact"].evidence == pytest.approx(1 / 16)
    assert abs(fit.evidence - 1 / 16) < 3 * fit.evidence_error < 0.006


def test_coin():
    study = run_study("coin_posterior")
    exact, fit = study["exact"], study["fit"]
    assert exact.interval().loc["chance"].tolist() == pytest.approx(stats.beta(3, 2).interval(0.9), abs=0.001)
    assert exact.evidence == pytest.approx(1 / 12, rel=1e-4)
    assert stats.kstest(fit.draws["chance"], stats.beta(3, 2).cdf).pvalue > 0.01
    assert abs(fit.mean["chance"] - 0.6) < 3 * fit.mcse["chance"] < 0.02
    assert abs(fit.evidence - 1 / 12) < 3 * fit.evidence_error < 0.007


def test_influenza(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # the same result, compiled once
    study = run_study("influenza")
    fit, least_squares = study["fit"], study["least_squares"]
    assert least_squares == pytest.approx([1.67, 0.44], abs=0.005)
    low, high = fit.interval().to_numpy().T
    assert all((low < least_squares) & (least_squares < high))
    assert all(high - low < [1, 0.25])
    assert fit.mean.tolist() == pytest.approx([1.8, 0.46], rel=0.04)
    assert fit.reaches_data


def test_intervals_cover_the_truth_and_are_no_wider_than_they_need_be():
    tables = [calibration_coverage.trials(case, count=12, budget=600) for case in calibration_coverage.CASES]
    for table in tables:
        assert table["90% held"].mean() >= 0.75
        assert table["width / prior's"].mean() < 0.5
    means = pd.concat(tables).mean()
    assert 0.8 < means["90% held"] < 0.98
    assert 0.35 < means["50% held"] < 0.65
    assert 0.6 < means["squared error / variance"] < 1.6
    assert means["called out of reach"] == 0


def test_the_guide_runs(run_page):
    page = (Path(__file__).parents[2] / "docs/calibration.md").read_text(encoding="utf-8")
    Path("heard.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1])
    scope = run_page("docs/calibration.md")
    intervals = scope["fit"].interval()
    assert intervals.loc["tell", "low"] < 0.6 < intervals.loc["tell", "high"]
    assert scope["rate"].mean["rate"] == pytest.approx(stats.gamma(16, scale=1 / 4.1).mean(), abs=0.1)
