import errno
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from experiment_models import Fragile, Walk, assert_same

import abm
from abm.experiments import simulation, store
from abm.experiments.fingerprints import fingerprint

SOURCE = """
import abm
RATES = {"up": 1}
def gain():
    return RATES["up"]
class Ant(abm.Agent):
    load: int = 2
class Own(abm.Model):
    def setup(self):
        self.ant = Ant(self)
    @abm.reporter
    def total(self):
        return self.ant.load + gain()
"""


def study(out, model=Walk, **options):
    usual = {"vary": {"drift": [0, 1]}, "replicates": 5, "rng": 1, "workers": 1}
    return abm.experiment(model, out=out, **usual | options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def defined(source):
    exec(source, scope := {"__name__": "__main__"})
    return scope["Own"]


def test_a_study_extends_without_changing_its_rows(tmp_path):
    first = study(tmp_path)
    parts = contents(tmp_path / "runs")
    larger = {"vary": {"drift": [0, 0.5, 1]}, "replicates": 8}
    assert_same(study(tmp_path, rng=None, **larger), study(None, **larger))
    assert parts.items() < contents(tmp_path / "runs").items()
    assert sum(len(pd.read_parquet(path)) for path in (tmp_path / "runs").iterdir()) == 24
    assert_same(study(tmp_path), first)
    assert abm.load_results(tmp_path).settings["drift"].tolist() == [0, 1, 0.5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rng": 2}, "seed is 1, not 2"),
        ({"until": 3}, "until is unset there, and 3.0 here"),
        ({"every": 2}, "every is"),
        ({"fixed": {"noise": 2}}, "fixed noise"),
        ({"vary": {"noise": [1]}}, "design varied"),
        ({"model": Fragile}, "model is Walk"),
    ],
)
def test_another_experiment_is_refused(tmp_path, change, message):
    study(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(abm.InputError, match=message):
        study(tmp_path, **change)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "edit", [('"up": 1', '"up": 2'), ("+ gain", "- gain"), ("int = 2", "int = 3"), ("int", "float")]
)
def test_edited_code_is_refused_but_not_comments(tmp_path, edit):
    study(tmp_path, defined(SOURCE), vary=None, until=1)
    commented = SOURCE.replace("def gain():", '# why\ndef gain():\n    "What it adds."') + "unused = 1\n"
    assert len(study(tmp_path, defined(commented), vary=None, until=1, replicates=6)) == 6
    with pytest.raises(abm.InputError, match="before its code"):
        study(tmp_path, defined(SOURCE.replace(*edit)), vary=None, until=1)


def test_running_a_model_leaves_its_fingerprint_alone():
    cls = defined(SOURCE)
    before = fingerprint(cls)
    cls(rng=1).run_for(1)
    assert fingerprint(cls) == before


def test_a_model_that_changes_its_own_global_can_be_resumed(tmp_path):
    cls = defined(SOURCE.replace('return RATES["up"]', 'RATES["calls"] = RATES.get("calls", 0) + 1; return 1'))
    assert [len(study(tmp_path, cls, vary=None, until=1, replicates=n)) for n in (1, 2, 3)] == [1, 2, 3]


def test_an_edited_input_file_is_refused(tmp_path):
    (path := tmp_path / "input.txt").write_text("1")
    study(tmp_path / "runs", fixed={"note": str(path)})
    path.write_text("2")
    with pytest.raises(abm.InputError, match=r"input\.txt was changed"):
        study(tmp_path / "runs", fixed={"note": str(path)})


def test_a_second_writer_and_a_folder_in_use_are_refused(tmp_path):
    def intrude(done, total):
        with pytest.raises(abm.InputError, match="another experiment is writing"):
            study(tmp_path / "runs")
        seen.append(len(abm.load_results(tmp_path / "runs")))

    seen = []
    study(tmp_path / "runs", progress=intrude)
    assert seen[-1] == 10
    with pytest.raises(abm.InputError, match="other files"):
        study(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]


@pytest.mark.parametrize("writes", range(5))
def test_a_full_disk_loses_nothing(tmp_path, monkeypatch, writes):
    def sync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    room = iter(range(writes))
    monkeypatch.setattr(simulation, "MOST_ROWS", 10)
    with monkeypatch.context() as patch, pytest.raises(abm.InputError, match="No space left"):
        patch.setattr(store.os, "fsync", sync)
        study(tmp_path)
    kept = contents(tmp_path / "runs")
    assert len(kept) == max(0, writes - 1) // 2
    assert_same(study(tmp_path), study(None))
    assert kept.items() <= contents(tmp_path).items()


def test_a_damaged_part_is_named_and_can_be_made_again(tmp_path):
    expected = study(None)
    study(tmp_path)
    part = next((tmp_path / "runs").iterdir())
    part.write_bytes(part.read_bytes()[:100])
    with pytest.raises(abm.InputError, match=f"damaged; delete runs.{part.name}"):
        abm.load_results(tmp_path)
    part.unlink()
    assert abm.load_results(tmp_path).series.empty
    assert_same(study(tmp_path), expected)


def test_format_1_opens_and_a_later_one_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "runs")
    results = abm.load_results(folder)
    assert results.settings["drift"].tolist() == [0, 1]
    assert results.runs["status"].tolist() == ["finished"] * 3 + ["failed", "stopped", "stopped"]
    assert results.runs["seed"][0] == 1178174856
    assert results.failures["error"].tolist() == ["ZeroDivisionError: no luck"]
    assert results.series.query("drift == 1")["position"].tolist() == [0, 1, 2, 3] * 2
    assert results.bands("position")["mean"].tolist() == [0] * 5 + [0, 1, 2, 3, 3]
    (folder / "manifest.json").write_text(json.dumps(results.manifest | {"format": 2}))
    with pytest.raises(abm.InputError, match="upgrade abm"):
        abm.load_results(folder)
