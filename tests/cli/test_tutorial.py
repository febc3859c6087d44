"""The tutorial's code and commands, the port from Mesa, and the examples that they lead to."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import run_both

import abm

ROOT = Path(__file__).parents[2]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


def test_the_tutorial(command):
    *parts, script = blocks("python")
    assert "\n\n".join(parts) == (ROOT / "examples/epidemic.py").read_text(encoding="utf-8")
    Path("epidemic.py").write_text("\n\n".join(parts))
    Path("cases.csv").write_text(*blocks("csv"))

    run, serve, experiment, calibrate = (line.strip().removeprefix("abm ") for line in blocks("sh"))
    assert serve == "serve epidemic.py"
    assert blocks("text")[0] in command(run).stdout
    for line, smaller in (experiment, "--replicates 2"), (calibrate, "--budget 100 --set people=100"):
        result = command(f"{line} {smaller} --workers 1 --engine compiled")
        assert result.exit_code == 0, result.output
    assert sorted(path.name for path in Path().glob("*.png")) == ["epidemic.png", "fit.png", "spread.png"]

    scope = {}
    exec(script, scope)
    assert scope["model"].recovered() == run_both(type(scope["model"]), until=60, rng=2).recovered() == 358


def test_the_port_from_mesa(run_page):
    scope = run_page("docs/from-mesa.md")
    original, ported, last = (
        scope[name].datacollector.get_model_vars_dataframe()["broke"].to_numpy()
        for name in ("original", "ported", "model")
    )
    assert ported[-20:].mean() == pytest.approx(original[-20:].mean(), abs=0.06)
    np.testing.assert_array_equal(ported, last[1:])


def test_the_forest_fire():
    model = run_both(abm.load_model(ROOT / "examples/forest_fire.py"), until=25, size=12)
    assert model.burnt() > 0.5


def test_the_market():
    model = run_both(abm.load_model(ROOT / "examples/market.py"), until=20, traders=20)
    table = model.agent_table()
    assert (table["cash"].sum(), table["goods"].sum()) == (pytest.approx(2000), 200)
    assert table["suppliers"].map(len).max() == 3


def test_mesas_names_are_answered_with_ours(command, own_model):
    own_model("def setup(self):\n    abm.Grid(2, 2).get_neighborhood((0, 0))")
    assert "use space.adjacent(pos)" in command("run own.py --seed 1").stderr
    own_model("status: int = 0")
    assert "rename it, to 'state' for instance" in command("run own.py --seed 1").stderr
