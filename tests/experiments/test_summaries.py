import io
import pickle

import numpy as np
import pandas as pd
import pytest
from experiment_models import Fragile, Ishigami, Walk
from scipy import stats

import abm
from abm.experiments import bands
from abm.visualizations import experiments as figures


@pytest.fixture(scope="module")
def walks():
    return abm.experiment(Walk, {"drift": [0, 1], "noise": [1, 2]}, replicates=200, rng=1, workers=1)


def finals(results, query):
    return results.runs.query(query)["position"].to_numpy()


def test_summary_agrees_with_scipy_and_theory(walks):
    row = walks.summary("position", level=0.9).iloc[2]
    values = finals(walks, "drift == 1 and noise == 1")
    assert (row["drift"], row["noise"], row["runs"]) == (1, 1, 200)
    assert (row["low"], row["high"]) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(0.9))
    assert row["5%"] == pytest.approx(np.quantile(values, 0.05))
    assert row["mcse"] == pytest.approx(2 / np.sqrt(200), rel=0.15)
    assert abs(row["mean"] - 4) < 3 * row["mcse"]


def test_a_share_that_never_varies_still_has_an_interval():
    row = abm.experiment(Walk, fixed={"drift": 99}, replicates=20, rng=1, workers=1).summary("ahead").iloc[0]
    assert (row["low"], row["high"]) == pytest.approx(stats.binomtest(20, 20).proportion_ci(method="wilson"))


def test_comparison_is_paired(walks):
    same_noise = walks.compare({"drift": 0, "noise": 1}, {"drift": 1, "noise": 1}).loc["position"]
    assert (same_noise["difference"], same_noise["mcse"]) == pytest.approx((4, 0))
    row = walks.compare({"drift": 0, "noise": 1}, {"drift": 0, "noise": 2}).loc["position"]
    test = stats.ttest_rel(finals(walks, "drift == 0 and noise == 2"), finals(walks, "drift == 0 and noise == 1"))
    assert (row["p_value"], row["low"], row["high"]) == pytest.approx((test.pvalue, *test.confidence_interval()))
    with pytest.raises(abm.InputError, match="2 settings have drift=0"):
        walks.compare({"drift": 0}, {"drift": 1})


def test_bands_keep_runs_that_stopped(monkeypatch):
    monkeypatch.setattr(bands, "_MOST_CELLS", 1500)  # several passes
    results = abm.experiment(Walk, fixed={"wall": 1}, until=12, replicates=400, rng=1, workers=1)
    wide = results.series.pivot(index="time", columns="replicate", values="position")
    carried, dropped = results.bands("position"), results.bands("position", stopped="drop")
    np.testing.assert_allclose(carried["mean"], wide.ffill().mean(axis=1))
    np.testing.assert_allclose(carried["95%"], wide.ffill().quantile(0.95, axis=1))
    np.testing.assert_allclose(dropped["mean"], wide.mean(axis=1))
    assert carried["running"].tolist() == dropped["runs"].tolist() == wide.count(axis=1).tolist()
    # A stopped martingale keeps its mean, which the survivors alone do not.
    assert abs(carried["mean"].iloc[-1]) < 3 * carried["mcse"].iloc[-1]
    assert dropped["high"].iloc[-1] < -1


def test_precision_gives_noisy_settings_more_runs_whatever_is_stored(tmp_path):
    options = {"vary": {"noise": [0.1, 1]}, "rng": 1, "workers": 1}
    results = abm.experiment(Walk, precision={"position": 0.25}, **options)
    summary = results.summary("position")
    assert (summary["high"] - summary["mean"] <= 0.25).all()
    assert summary["runs"].tolist() == [30, pytest.approx((1.96 * 2 / 0.25) ** 2, rel=0.3)]
    abm.experiment(Walk, replicates=70, out=tmp_path, **options)
    again = abm.experiment(Walk, precision={"position": 0.25}, out=tmp_path, **options)
    pd.testing.assert_frame_equal(again.series, results.series)
    with pytest.warns(UserWarning, match="fell short"):
        assert len(abm.experiment(Walk, precision={"position": 1e-9}, max_replicates=40, **options)) == 80


def test_failures_are_recorded_and_counted_and_can_be_retried(tmp_path, monkeypatch):
    options = {"vary": {"drift": [0, 1]}, "replicates": 12, "rng": 1, "workers": 1, "out": tmp_path}
    with pytest.warns(UserWarning, match="runs failed"):
        results = abm.experiment(Fragile, **options)
    unlucky = results.runs.query("drift == 1 and seed % 3 == 0")
    assert results.failures["seed"].to_dict() == unlucky["seed"].to_dict() != {}
    assert "raise ZeroDivisionError" in results.failures["traceback"].iloc[0]
    counts = results.summary("position")[["runs", "failed"]]
    assert counts.to_numpy().tolist() == [[12, 0], [12 - len(unlucky), len(unlucky)]]
    assert results.compare(0, 1)["pairs"].tolist() == [12 - len(unlucky)] * 2
    with pytest.raises(ZeroDivisionError):
        results.replay(unlucky.index[0])
    monkeypatch.setenv("MENDED", "1")
    mended = abm.experiment(Fragile, retry_failed=True, **options)
    pd.testing.assert_frame_equal(mended.series, abm.experiment(Walk, **options | {"out": None}).series)
    assert abm.load_results(tmp_path).failures.empty


def test_results_pickle_with_their_series():
    results = abm.experiment(Walk, replicates=2, rng=1, workers=1)
    pickled, series = pickle.dumps(results), pd.concat(results.iter_series())
    del results
    pd.testing.assert_frame_equal(pickle.loads(pickled).series, series)


def test_figures_show_the_numbers(walks):
    summary = figures.plot_summary(walks, "position")
    means = walks.summary("position").query("noise == 1")["mean"]
    assert summary.axes[0].lines[0].get_ydata().tolist() == means.tolist()
    over_time = figures.plot_bands(walks, "position")
    assert [line.get_ydata()[-1] for line in over_time.axes[0].lines] == walks.summary("position")["mean"].tolist()
    comparison = figures.plot_comparison(walks, {"drift": 0, "noise": 1}, {"drift": 1, "noise": 1}, "position")
    assert sum(bar.get_height() for bar in comparison.axes[0].containers[0]) == 200
    screened = abm.experiment(Ishigami, abm.Morris({"a": (0, 1), "b": (0, 1)}, 4), rng=1, workers=1)
    effects = figures.plot_sensitivity(screened, "line")
    assert [bar.get_width() for bar in effects.axes[0].patches[:2]] == pytest.approx([2, 5])
    for figure in (summary, over_time, comparison, effects, figures.plot_summary(screened)):
        figure.savefig(io.BytesIO(), dpi=30)
