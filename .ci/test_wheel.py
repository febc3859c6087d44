"""The installed wheel, as a new user meets it. `.ci/run` runs this where the source cannot be imported."""

import importlib
import os
import pkgutil
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from browsing import Tab, abm_serve, chromium

import abm
from abm.models import SHIPPED

INSTALLED = Path(sysconfig.get_path("purelib"), "abm")
SCRIPT = Path(sysconfig.get_path("scripts"), "abm")


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """A folder whose files are named like our own folders."""
    shutil.copy(Path(__file__).parents[1] / "examples" / "town.py", tmp_path / "models.py")
    (tmp_path / "visualizations.py").write_text("raise RuntimeError('this is not ours to import')")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def output_of(line, command=(SCRIPT,)):
    done = subprocess.run([*command, *line.split()], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_every_source_file_is_installed():
    assert Path(abm.__file__).parent == INSTALLED
    listed = Path(os.environ["ABM_SOURCE_FILES"]).read_text().splitlines()
    assert "abm/__init__.pyi" in listed
    assert [name for name in listed if not (INSTALLED / name.removeprefix("abm/")).is_file()] == []


def test_every_module_and_public_name_imports():
    for module in pkgutil.walk_packages(abm.__path__, "abm."):
        importlib.import_module(module.name)
    for package in abm, abm.stats:
        assert package.__all__ and all(hasattr(package, name) for name in package.__all__)


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_model_compiles(name):
    model = abm.load_model(name)(rng=1, engine="compiled")
    model.run_for(1)
    assert (model.engine, model.time) == ("compiled", 1)


def test_the_readmes_first_run(own_folder):
    assert "compiled" in output_of("run voter --set prophets=5 --seed 1 --plot voter.png")
    assert (own_folder / "voter.png").read_bytes().startswith(b"\x89PNG")


def test_a_models_py_of_ones_own_runs_alone_and_on_workers(own_folder):
    study = "experiment models.py:Town --until 3 --replicates 4 --seed 1"
    output_of(f"{study} --workers 2 --out runs", command=(sys.executable, "-m", "abm"))  # which searches this folder
    last = abm.load_results("runs").runs.iloc[-1]
    assert "compiled" in output_of(f"run models.py:Town --until 3 --seed {last['seed']} --out alone.csv")
    assert pd.read_csv("alone.csv")["share"].iloc[-1] == pytest.approx(last["share"], abs=1e-12)


@pytest.mark.parametrize(("arguments", "page"), [((), "/voter"), (("models.py:Town",), "")])
def test_the_browser_plays(own_folder, arguments, page):
    with chromium() as browser, abm_serve(*arguments, "--engine", "python") as address:
        tab = Tab(browser.new_page()).open(address + page)
        tab.step()
        assert tab.time > 0
