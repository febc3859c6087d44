import copy
import heapq
import math
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_same_history, run_both

import abm
from abm.models.queue import QueueModel, erlang_b, erlang_c, lindley, mmc_wait, pollaczek_khinchine, read_trace

EVERYTHING = {
    "customers": 1500,
    "arrival_rates": [4, 0, 2],
    "staffing": {0: 2, 5: 0, 7: 3},
    "period": 12,
    "service": stats.gamma(2, scale=0.5),
    "patience": [0.5, 2, 9],
    "priorities": [0.3, 0.7],
    "room": 6,
    "warm_up": 10,
}


def run(**options):
    model = QueueModel(**{"rng": 1, "engine": "compiled", "collect_every": None} | options)
    model.run()
    return model


def assert_mean(values, expected):
    """Within four standard errors, from the means of batches that are long enough to be independent."""
    means = [batch.mean() for batch in np.array_split(np.asarray(values, float), 40)]
    assert stats.sem(means) < 0.03 * expected
    assert np.mean(means) == pytest.approx(expected, abs=4 * stats.sem(means))


def test_defaults():
    model = abm.load_model("queue")(rng=1, engine="compiled")
    model.run()
    records, series = model.records(), model.datacollector.get_model_vars_dataframe()
    assert list(records)[:6] == ["interarrival", "arrival", "service", "wait", "departure", "outcome"]
    assert records["outcome"].tolist() == ["served"] * 100
    assert (model.time, model.running) == (records["departure"].max(), False)
    np.testing.assert_allclose(records["departure"], records["arrival"] + records["wait"] + records["service"])
    np.testing.assert_allclose(records["interarrival"].cumsum(), records["arrival"])
    inside = [((records["arrival"] <= t) & (records["departure"] > t)).sum() for t in series.index]
    assert series["in_system"].tolist() == inside
    assert series["waiting"].tolist() == [max(0, count - 1) for count in inside]
    assert model.mean_wait() == pytest.approx(records["wait"].mean())
    assert model.utilization() == pytest.approx(records["service"].sum() / model.time)


def test_the_fifth_customers_wait():
    waits = np.array([run(customers=5, rng=seed).log.table()["wait"].iloc[4] for seed in range(2000)])
    assert waits.mean() == pytest.approx(1.4609375, abs=4 * stats.sem(waits))
    assert stats.binomtest(int((waits < 0.9014).sum()), len(waits)).pvalue > 0.001


def test_closed_forms():
    assert mmc_wait(2.7, 1, 3) == pytest.approx(2.724, abs=5e-4)
    assert erlang_b(4, 2.5) == pytest.approx(stats.poisson(2.5).pmf(4) / stats.poisson(2.5).cdf(4))
    assert erlang_c(1, 0.7) == pytest.approx(0.7)
    assert pollaczek_khinchine(0.9, 1, 1) == pytest.approx(mmc_wait(0.9, 1)) == pytest.approx(9)
    assert mmc_wait(3, 1, 3) == pollaczek_khinchine(1, 1, 0) == math.inf
    assert lindley([0, 1, 2, 9], [3, 1, 1, 1]).tolist() == [0, 2, 2, 0]


def test_erlang_c_and_littles_law():
    model = run(servers=3, arrival_rate=2.7, customers=2_000_000)
    waits = model.records()["wait"]
    assert_mean(waits, 2.724)
    assert_mean(waits > 0, erlang_c(3, 2.7))
    assert model.line_length.mean() == pytest.approx(len(waits) / model.time * waits.mean(), rel=1e-9)
    assert model.utilization() == pytest.approx(0.9, abs=0.006)


def test_erlang_b_whatever_the_service_times():
    model = run(servers=3, arrival_rate=2.5, room=0, service="lognorm(0.5)", customers=100_000)
    assert_mean(model.records()["outcome"] == "blocked", erlang_b(3, 2.5 * stats.lognorm(0.5).mean()))
    assert model.mean_wait() == 0


@pytest.mark.parametrize(("service", "variance"), [(1, 0), (stats.gamma(4, scale=0.25), 0.25), ([0.5, 0.5, 2], 0.5)])
def test_pollaczek_khinchine(service, variance):
    model = run(arrival_rate=0.7, service=service, customers=200_000)
    assert_mean(model.records()["wait"], pollaczek_khinchine(0.7, 1, variance))


def test_priorities_against_cobhams_formula():
    records = run(arrival_rate=0.8, priorities=[0.25, 0.75], customers=400_000).records()
    assert_mean(records["wait"][records["priority"] == 0], 0.8 / 0.8)
    assert_mean(records["wait"][records["priority"] == 1], 0.8 / (0.8 * 0.2))


def test_patience_as_long_as_service_leaves_a_poisson_number_inside():
    model = run(servers=2, arrival_rate=3, patience=stats.expon(), customers=100_000)
    in_line = stats.poisson(3).expect(lambda inside: np.maximum(inside - 2, 0))
    assert_mean(model.records()["outcome"] == "abandoned", in_line / 3)


def test_a_trace_follows_lindleys_recursion(tmp_path):
    rng = np.random.default_rng(1)
    trace = pd.DataFrame({"Arrival": rng.integers(0, 500, 400), "service": rng.uniform(0, 2.4, 400)})
    trace.to_csv(tmp_path / "day.csv", index=False)
    ordered = trace.sort_values("Arrival", kind="stable")
    records = run(trace=tmp_path / "day.csv").records()
    assert records["arrival"].tolist() == ordered["Arrival"].tolist()
    np.testing.assert_allclose(records["wait"], lindley(ordered["Arrival"], ordered["service"]), atol=1e-9)


def test_servers_change_only_the_waits_which_follow_the_first_free_server():
    one, three = (run(servers=servers, arrival_rate=2.7, customers=3000).records() for servers in (1, 3))
    pd.testing.assert_frame_equal(one[["arrival", "service"]], three[["arrival", "service"]], check_exact=True)
    free = [0.0] * 3
    for arrival, service, departure in three[["arrival", "service", "departure"]].itertuples(index=False):
        assert departure == max(arrival, free[0]) + service
        heapq.heapreplace(free, departure)


def test_a_departure_makes_room_for_an_arrival_at_the_same_moment():
    records = run(trace=pd.DataFrame({"arrival": [0, 1, 4, 4.5], "service": [2, 2, 2, 2]}), room=1).records()
    assert records["wait"].tolist() == [0, 1, 0, 1.5]
    assert run(interarrival=1, service=1, room=0).records()["outcome"].tolist() == ["served"] * 100


def test_arrival_rates_that_vary():
    arrivals = run(arrival_rates=[4, 0, 1], period=3, service=0, customers=50_000).records()["arrival"]
    counts = np.bincount(arrivals.astype(int))[:27_000].reshape(-1, 3)
    assert counts[:, 1].sum() == 0
    for slot, rate in (0, 4), (2, 1):
        assert_mean(counts[:, slot], rate)
        assert_mean((counts[:, slot] - rate) ** 2, rate)
    rare = run(arrival_rates=[0.01, 0], period=2, service=0, customers=5000).records()
    assert_mean(rare["interarrival"], 200)
    assert (rare["arrival"] % 2 < 1).all()


def test_the_doors_close_and_the_last_customers_are_served():
    model = run(arrival_rates={0: 5, 100: 0}, customers=None, servers=2)
    records = model.records()
    assert len(records) == pytest.approx(500, abs=4 * 500**0.5)
    assert records["arrival"].max() < 100 < model.time == records["departure"].max()
    assert run(customers=None).time == 100


def test_a_server_whose_shift_ends_finishes_its_customer():
    model = run(trace=pd.DataFrame({"arrival": [0, 0, 0, 0], "service": [3, 4, 1, 1]}), staffing={0: 2, 1: 0, 6: 1})
    assert model.records()["departure"].tolist() == [3, 4, 7, 8]
    assert model.utilization() == 1


def test_warm_up_is_left_out_of_the_averages():
    model = run(trace=pd.DataFrame({"arrival": [0, 0, 5, 9], "service": [4, 3, 1, 1]}), warm_up=5)
    assert (model.mean_wait(), model.utilization(), model.line_length.mean()) == (1, 0.8, 0.4)


def test_those_still_inside_are_listed():
    model = QueueModel(trace=pd.DataFrame({"arrival": [0, 1, 1, 9], "service": [2, 5, 1, 1]}), engine="python")
    assert model.records().empty
    model.run_until(3)
    records = model.records()
    assert records["outcome"].tolist() == ["served", "in service", "waiting"]
    np.testing.assert_array_equal(records[["wait", "departure"]], [[0, 2], [1, np.nan], [np.nan, np.nan]])


@pytest.mark.parametrize("options", [{}, EVERYTHING])
def test_one_history(options):
    whole = run_both(QueueModel, until=math.inf, collect_every=None, **options)
    pd.testing.assert_frame_equal(whole.records(), run(engine="python", **options).records(), check_exact=True)
    pd.testing.assert_frame_equal(whole.records(), run(collect_every=7, **options).records(), check_exact=True)
    model = QueueModel(rng=1, collect_every=None, **options)
    for clone in copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model)):
        model.run_for(20.5)
        model = clone(model)
    model.run()
    assert_same_history(whole, model)
    pd.testing.assert_frame_equal(whole.records(), model.records(), check_exact=True)
    assert len(QueueModel._kernels) == 1


def test_memory_is_constant_without_records():
    def peak(customers):
        tracemalloc.start()
        try:
            run(customers=customers, arrival_rate=0.9, keep_records=False)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    run()
    assert peak(2_000_000) < 1.1 * peak(200_000)
    with pytest.raises(abm.InputError, match="keep_records"):
        run(keep_records=False).records()


def test_the_balking_example_is_a_queue_with_limited_room():
    shop = abm.load_model(Path(__file__).parents[2] / "examples" / "balking.py")
    model = run_both(shop, until=math.inf, tolerance=2, customers=500, collect_every=None)
    balked = model.records()["outcome"] == "balked"
    assert balked.any()
    assert balked.equals(run(room=2, customers=500).records()["outcome"] == "blocked")


@pytest.mark.parametrize(
    "text",
    [
        "arrival,service\n481.5,2.5\n480,1\n",
        "arrival;service\n481,5;2,5\n480;1\n",
        "arrival,service\n08:01:30,0:02:30\n8:00,0:01:00\n",
        "arrival,service\n2024-03-01 08:01:30,2.5\n2024-03-01 08:00:00,1\n",
        "arrival,service\n2024-03-01T08:01:30+02:00,2.5\n2024-03-01T08:00+02:00,1\n",
    ],
)
def test_forms_of_a_trace(tmp_path, text):
    (tmp_path / "day.csv").write_text(text)
    assert read_trace(tmp_path / "day.csv").to_dict("list") == {"arrival": [480, 481.5], "service": [1, 2.5]}


def test_the_night_before_a_trace_by_the_clock_is_not_idle_time():
    assert run(trace=pd.DataFrame({"arrival": ["9:00", "9:03"], "service": [2, 1]})).utilization() == 0.75


def test_a_file_of_observed_times(tmp_path):
    (tmp_path / "times.csv").write_text("minutes\n1.5\n4\n")
    assert set(run(service=str(tmp_path / "times.csv")).records()["service"]) == {1.5, 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("when,service\n1,1\n", "no column 'arrival'"),
        ("arrival,duration\n1,1\n", "no column 'service'"),
        ("arrival,service\n", "no customers"),
        ("arrival,service\n1,1\n2,-1\n", "line 3: service is '-1'"),
        ("arrival,service\n1,1\n2,\n", "line 3: service has no value"),
        ("arrival,service\n1,1\nsoon,1\n", "line 3: arrival is 'soon'"),
        ("arrival,service\n1,2:30\n", "line 2: service is '2:30'"),
        ("arrival,service\n0830,1\n", "arrival is '0830'"),
        ("arrival,service\n1700000000,1\n", "timestamp"),
    ],
)
def test_broken_traces(tmp_path, text, message):
    (tmp_path / "day.csv").write_text(text)
    with pytest.raises(abm.InputError, match=message):
        QueueModel(trace=tmp_path / "day.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arrival_rate": 0}, "arrival_rate must be above 0"),
        ({"service": stats.norm(5)}, "cannot be negative"),
        ({"service": stats.gamma(-1)}, "valid parameters"),
        ({"service": stats.gamma}, "valid parameters"),
        ({"service": "nonesuch(1)"}, "not a distribution"),
        ({"patience": []}, "patience must be"),
        ({"priorities": [0.5, 0.6]}, "sum to 1"),
        ({"staffing": [1, 2]}, "needs the period"),
        ({"staffing": {0: 1, 5: 0}}, "stay at 0"),
        ({"staffing": {0: 1.5}}, "whole numbers"),
        ({"arrival_rates": {3: 1}}, "start at time 0"),
        ({"arrival_rates": {0: -1}}, "negative"),
        ({"arrival_rates": {0: 1}, "interarrival": 1}, "give one"),
        ({"interarrival": 0, "customers": None}, "for ever"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(abm.InputError, match=message):
        QueueModel(**options)
