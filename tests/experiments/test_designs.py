import enum
import random

import mesa
import mesa.examples
import numpy as np
import pandas as pd
import pytest
from experiment_models import Ishigami, Walk
from scipy import stats

import abm
from abm.replication.seeds import nth_seed
from abm.running import Run


def study(*arguments, **options):
    return abm.experiment(*arguments, **{"rng": 1, "workers": 1} | options)


def test_a_grid_shares_seeds_between_settings_and_any_row_replays():
    results = study(Walk, {"drift": [1, 0], "noise": [1, 2]}, replicates=3)
    runs = results.runs
    assert list(runs) == ["drift", "noise", "replicate", "seed", "status", "time", "position", "ahead"]
    assert results.settings.to_numpy().tolist() == [[1, 1], [1, 2], [0, 1], [0, 2]]
    assert runs["seed"].tolist() == study(Walk, replicates=3).runs["seed"].tolist() * 4
    assert len(results.series) == 12 * 5
    for row in runs.itertuples():
        model = Walk(drift=row.drift, noise=row.noise, rng=row.seed)
        model.run()
        assert model.x == row.position == results.replay(row.Index).x


def test_seeds_never_repeat_or_change():
    assert len({nth_seed(1, "replicates", index) for index in range(200_000)}) == 200_000
    assert [nth_seed(1, "replicates", index) for index in range(2)] == [1178174856, 3821108821]


def test_a_vast_grid_starts_at_once():
    def stop(done, total):
        assert (done > 0, total) == (True, 150**3)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study(Walk, dict.fromkeys(["drift", "noise", "laps"], range(150)), progress=stop)


def test_a_latin_hypercube_fills_each_stratum_and_each_point_has_its_own_seed():
    ranges = {"drift": (0, 20), "laps": (1, 5), "noise": stats.expon()}
    runs = study(Walk, abm.LatinHypercube(ranges, 20), replicates=2).runs
    assert runs["seed"].nunique() == 40
    points = runs[runs["replicate"] == 0]
    assert sorted(points["drift"].astype(int)) == list(range(20))
    assert sorted((stats.expon.cdf(points["noise"]) * 20).astype(int)) == list(range(20))
    assert points["laps"].value_counts().to_dict() == dict.fromkeys(range(1, 6), 4)


def test_a_sobol_sample_grows_but_a_hypercube_cannot(tmp_path):
    ranges = {"drift": (0, 1)}
    few, more = (study(Walk, abm.Sobol(ranges, n), out=tmp_path / "sobol").runs for n in (4, 8))
    pd.testing.assert_frame_equal(more.head(4), few)
    assert sorted((more["drift"] * 8).astype(int)) == list(range(8))
    study(Walk, abm.LatinHypercube(ranges, 4), out=tmp_path / "latin")
    with pytest.raises(abm.InputError, match="other points"):
        study(Walk, abm.LatinHypercube(ranges, 8), out=tmp_path / "latin")


def test_scenarios_from_a_file_a_frame_and_dicts_agree(tmp_path):
    path = tmp_path / "plans.csv"
    path.write_text("Scenario;Drift;laps;note\ncalm;0,5;;007\nwild;;3;\n")
    rows = [{"scenario": "calm", "drift": 0.5, "note": "007"}, {"scenario": "wild", "laps": 3}]
    tables = [study(Walk, scenarios=s, fixed={"drift": 2}).runs for s in (path, rows, pd.DataFrame(rows))]
    assert tables[0].iloc[:, :4].to_numpy().tolist() == [["calm", 0.5, 1, "007"], ["wild", 2, 3, "plain"]]
    for table in tables[1:]:
        pd.testing.assert_frame_equal(table, tables[0], check_like=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("drift,noise\n(1.5),2\n", "use a minus sign"),
        ("drift,nois\n1,2\n", "did you mean 'noise'"),
        ("drift,noise\n1,2\n1,-2\n", "line 3: noise must be at least 0"),
    ],
)
def test_bad_scenarios(tmp_path, text, message):
    (tmp_path / "plans.csv").write_text(text)
    with pytest.raises(abm.InputError, match=message):
        study(Walk, scenarios=tmp_path / "plans.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"drif": [1]}}, "did you mean 'drift'"),
        ({"vary": {"drift": 1}}, "a list of values"),
        ({"vary": {"drift": []}}, "no values"),
        ({"vary": {"drift": [1, 1.0]}}, "listed twice"),
        ({"vary": {"noise": [1, -1]}}, "at least 0"),
        ({"vary": {"drift": [1]}, "fixed": {"drift": 1}}, "both varied and fixed"),
        ({"vary": abm.Sobol({"noise": (2, 1)}, 4)}, "range of noise"),
        ({"replicates": 0}, "replicates must be"),
        ({"until": -1}, "until must be"),
        ({"precision": {"position": 0}}, "half-width"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_bad_requests_leave_no_folder(tmp_path, options, message):
    with pytest.raises(abm.InputError, match=message):
        study(Walk, out=tmp_path / "runs", **options)
    assert not (tmp_path / "runs").exists()


def test_sobol_indices_of_the_ishigami_function():
    results = study(Ishigami, abm.Saltelli(dict.fromkeys("abc", (-np.pi, np.pi)), 1024))
    table = results.sensitivity("y")
    assert table["S1"].tolist() == pytest.approx([0.3139, 0.4424, 0], abs=0.04)
    assert table["ST"].tolist() == pytest.approx([0.5576, 0.4424, 0.2437], abs=0.04)


def test_morris_finds_the_slopes_of_a_line(tmp_path):
    study(Ishigami, abm.Morris({"a": (0, 1), "b": (0, 2), "c": (0, 1)}, 6), out=tmp_path)
    assert abm.load_results(tmp_path).sensitivity("line")["mu"].tolist() == pytest.approx([2, -10, 0])


def test_any_reporter_is_stored_and_a_run_cannot_spoil_a_parameter():
    class Mood(enum.Enum):
        CALM = 1

    class Odd(mesa.Model):
        def __init__(self, items=None, time=0, rng=None):
            super().__init__(rng=rng)
            items.append(0)
            reporters = {"status": len(items), "mood": Mood.CALM, "bins": np.arange(2), "map": {"a": 1}, "mixed": time}
            self.datacollector = mesa.DataCollector({k: lambda _, v=v: v for k, v in reporters.items()})
            self.datacollector.collect(self)

    runs = study(Odd, {"time": [1, None]}, {"items": []}, until=1, replicates=2).runs
    assert runs["status (reporter)"].tolist() == [1] * 4
    assert runs["time (parameter)"].isna().tolist() == runs["mixed"].isna().tolist() == [False, False, True, True]
    assert (runs["mood"][0], runs["bins"][0].tolist(), runs["map"][0]) == ("CALM", [0, 1], '{"a": 1}')


def test_a_model_that_takes_no_seed_runs_and_says_so():
    class Unseeded(mesa.Model):
        def __init__(self):
            super().__init__()

    with pytest.warns(UserWarning, match="takes no rng"):
        assert study(Unseeded, until=1).runs["seed"].isna().all()


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("name", mesa.examples.__all__)
def test_mesas_examples(name):
    cls = getattr(mesa.examples, name)
    random.seed(1)  # VirusOnNetwork draws its graph from the global generator
    results = study(cls, until=2)
    assert results.runs["status"].tolist() in (["finished"], ["stopped"])
    random.seed(1)
    alone = Run(cls, seed=int(results.runs["seed"][0]))
    alone.run(2)
    for reporter in results.numeric_reporters():
        np.testing.assert_array_equal(results.series[reporter], alone.table()[reporter].astype(float))
