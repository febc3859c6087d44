"""Fitting models whose posterior is known."""

import itertools

import mesa
import numpy as np
import pandas as pd
import pytest
from experiment_models import Walk
from scipy import stats

import abm
from abm.replication.workers import Lost, Workers
from abm.stats.approximate.runs import FailedSimulationsWarning

DRIFT = {"drift": stats.uniform(-5, 10)}
PATH = pd.DataFrame({"position": [1.5, 3.1, 8.0]}, index=[1, 2, 4])  # the drift is then normal: 2 ± 0.5


def fit_walk(prior=DRIFT, observed=PATH, model=Walk, **options):
    return abm.calibrate(model, prior, observed, **{"budget": 1000, "rng": 1, "workers": 1} | options)


def assert_exact(fit):
    assert abs(fit.mean["drift"] - 2) < 3 * fit.mcse["drift"] < 0.35
    assert fit.sd["drift"] == pytest.approx(0.5, rel=0.25)


class PlainWalk(mesa.Model):
    def __init__(self, drift=0.0, wall=np.inf, rng=None):
        super().__init__(rng=rng)
        self.drift, self.wall, self.position = drift, wall, 0.0
        self.datacollector = mesa.DataCollector({"position": "position"})

    def step(self):
        self.position = min(self.position + self.drift + self.rng.normal(), self.wall)
        self.running = self.position < self.wall
        self.datacollector.collect(self)


@pytest.mark.parametrize(
    "observed", [PATH, PATH.iloc[::-1].reset_index(names="time"), PATH["position"], {"position": 8}]
)
def test_each_form_of_data_gives_the_exact_posterior(observed):
    assert_exact(fit := fit_walk(observed=observed))
    assert not fit.notes
    assert fit.predictions.iloc[:, -1].mean() == pytest.approx(8, abs=1.2)
    assert fit.plot().axes[1].get_legend()


def test_until_says_when_final_values_were_seen():
    assert fit_walk(observed={"position": 8}, until=2, budget=400).mean["drift"] == pytest.approx(4, abs=0.4)


def test_a_plain_mesa_model():
    assert_exact(fit_walk(model=PlainWalk, budget=600))
    for time in 0, 1.5:
        with pytest.raises(abm.InputError, match=f"collects nothing at time {time}"):
            fit_walk(model=PlainWalk, observed=pd.DataFrame({"position": [0, 8]}, [time, 4]))


@pytest.mark.parametrize("model", [Walk, PlainWalk])
def test_a_run_that_stops_keeps_its_last_values(model):
    observed = pd.DataFrame({"position": [3.0, 3.0]}, [3, 50])
    fit = fit_walk({"drift": stats.uniform(3, 1)}, observed, model, fixed={"wall": 3}, budget=200)
    assert (fit.predictions["position", 50] == fit.predictions["position", 3]).all()
    assert "100% of the fitted model's runs stop before time 50" in fit.notes[-1]


def test_missing_observations_are_named_and_still_predicted():
    fit = fit_walk(observed=PATH.reindex([1, 2, 3, 4]))
    assert fit.notes == ["Missing, and so left out of the fit: 1 of 4 values (position at time 3)."]
    pd.testing.assert_frame_equal(fit.draws, fit_walk().draws)
    assert fit.predictions["position", 3].mean() == pytest.approx(6, abs=1)


def test_a_summary_sees_runs_as_it_sees_the_data():
    seen = []

    def last(table):
        seen.append(table.isna().to_numpy().tolist())
        return table["position"].loc[4]

    assert_exact(fit := fit_walk(observed=PATH.reindex([1, 3, 4]), summary=last))
    assert all(gaps == [[False], [True], [False]] for gaps in seen)
    assert fit.predictions.shape[1] == 3


def test_priors_are_held_to_the_limits():
    fit = fit_walk({"noise": stats.norm(0, 2), "laps": stats.randint(-2, 4)}, fixed={"drift": 2}, budget=600)
    assert fit.failures.empty and (fit.draws >= 0).all(axis=None)
    assert "noise must be at least 0, which cuts 50.0% off its prior." in fit.notes
    assert "The data leave laps much as the prior had it." in fit.notes


def test_it_says_which_value_is_out_of_reach():
    fit = fit_walk({"drift": stats.uniform(-1, 1)}, PATH.assign(position=[0, 0, 72]), budget=600)
    assert "cannot come near the data: position at time 4 is 72" in fit.notes[0]


class Brittle(Walk):
    def step(self):
        if self.drift < -4:
            raise ZeroDivisionError("no luck")
        super().step()


def test_workers_change_nothing():
    with pytest.warns(FailedSimulationsWarning, match="ZeroDivisionError: no luck"):
        alone = fit_walk(model=Brittle, budget=450, rng=4)
    with pytest.warns(FailedSimulationsWarning):
        shared = fit_walk(model=Brittle, budget=450, rng=4, workers=2)
    pd.testing.assert_frame_equal(shared.draws, alone.draws, check_exact=True)
    pd.testing.assert_frame_equal(shared.predictions, alone.predictions, check_exact=True)
    assert shared.weights.tolist() == alone.weights.tolist()
    assert shared.failures["seed"].tolist() == alone.failures["seed"].tolist()
    first = alone.failures.iloc[0]
    with pytest.raises(ZeroDivisionError):
        Brittle(**first["parameters"], rng=first["seed"]).run()


def test_a_run_whose_process_dies_is_a_failure(monkeypatch):
    run = Workers.run

    def lose_the_first(self, calls, count):
        yield from [Lost(call) for call in itertools.islice(calls, 1)]
        yield from run(self, calls, count)

    monkeypatch.setattr(Workers, "run", lose_the_first)
    with pytest.warns(FailedSimulationsWarning, match="3 of 200 runs failed.*process died"):
        assert fit_walk(budget=200).runs == 200


def test_a_dask_cluster_gives_the_same():
    from distributed import Client

    local = {"protocol": "tcp://", "host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, n_workers=1, threads_per_worker=1, set_as_default=False, **local) as client:
        shared = fit_walk(budget=200, workers=None, executor=client)
    pd.testing.assert_frame_equal(shared.draws, fit_walk(budget=200).draws, check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": {"drft": stats.norm()}}, "did you mean 'drift'"),
        ({"prior": {"laps": stats.uniform(0, 9)}}, "laps is a whole number.*randint"),
        ({"prior": {"noise": stats.uniform(-2, 1)}}, "no probability"),
        ({"prior": {"note": stats.randint(0, 3)}}, "prior of note does not suit it"),
        ({"fixed": {"drift": 1}}, "both a prior and a fixed value"),
        ({"observed": {"positon": 1}}, "no reporter 'positon'; did you mean 'position'"),
        ({"observed": {"position": [1, 2]}}, "give their times too"),
        ({"observed": {"position": np.nan}}, "has no value"),
        ({"observed": {"position": np.inf}}, "infinite"),
        ({"observed": {"position": "far"}}, "must be numbers"),
        ({"observed": [1, 2]}, "must be a DataFrame"),
        ({"observed": PATH.iloc[:0]}, "no values"),
        ({"observed": PATH.set_axis([1, 2, 2])}, "time 2 is observed twice"),
        ({"observed": PATH.set_axis([1, 2, -1])}, "from 0 up"),
        ({"observed": PATH.set_axis(pd.date_range("2020", periods=3))}, "not dates"),
        ({"observed": PATH.rename_axis("line")}, "set its index to the times"),
        ({"until": 3}, "runs to its last time"),
        ({"method": "mcmc"}, "choose from smc, rejection"),
        ({"model": Walk()}, "class or name"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(abm.InputError, match=message):
        fit_walk(**options)
