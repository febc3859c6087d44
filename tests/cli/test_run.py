import io
import itertools
import re
from pathlib import Path
from types import SimpleNamespace

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from rich.console import Console

from abm import progress
from abm.models.voter import VoterModel
from abm.visualizations import PALETTE

SMALL = "run voter --set size=6 --seed 1 --engine python"


def summary(result):
    assert result.exit_code == 0, result.stderr
    return dict(re.findall(r"^(\S+)  +(.*)$", result.stdout, re.M))


def test_the_summary_tells_how_the_run_went(command):
    model = VoterModel(size=6, rng=1, engine="python")
    model.run_until(2)
    result = command(f"{SMALL} --until 2")
    expected = {"seed": "1", "engine": "python", "time": "2 (still running)", "a": str(model.a())}
    assert expected.items() <= summary(result).items()
    assert result.stderr == ""


def test_without_until_the_model_runs_to_its_end(command):
    assert "stopped by itself" in summary(command(SMALL))["time"]


def test_the_seed_shown_replays_the_run(command):
    line = "run voter --set size=6 --engine python --until 2"
    first = summary(command(line))
    assert summary(command(line, "--seed", first["seed"])) == first


@pytest.mark.parametrize(("name", "read"), [("r.csv", pd.read_csv), ("r.parquet", pd.read_parquet)])
def test_out_holds_time_and_the_reporters(command, name, read):
    command(f"{SMALL} --until 1.25 --every 0.5 --out {name}")
    table = read(name)
    assert list(table) == ["time", "a", "b", "prophet", "disagreement"]
    assert list(table["time"]) == [0, 0.5, 1, 1.25] and set(table["a"] + table["b"]) == {36}


def test_only_the_ends_are_collected_for_a_summary(command, own_model):
    own_model("""
        calls: int = 0
        @abm.reporter
        def asked(self):
            self.calls += 1
            return self.calls
    """)
    assert summary(command("run own.py --seed 1"))["asked"] == "2"


def test_a_plain_mesa_model_runs_and_is_drawn(command):
    result = command("run mesa.examples:BoltzmannWealth --set n=9 --until 3 --seed 1 --out r.csv --plot r.svg")
    assert "Gini" in summary(result) and list(pd.read_csv("r.csv")["time"]) == [0, 1, 2, 3]
    assert "<svg" in Path("r.svg").read_text()


def test_a_long_run_in_a_terminal_shows_a_bar(command, monkeypatch):
    screen = io.StringIO()
    monkeypatch.setattr(progress, "stderr", Console(file=screen, force_terminal=True, force_interactive=True))
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    command(f"{SMALL} --until 3")
    assert "3 of 3" in screen.getvalue()


def test_the_voter_runs_compiled_on_a_real_network_and_is_drawn(command, public_data):
    network = f"network={public_data('twitch_ENGB_edges.csv')}"
    shown = summary(command("run voter --set prophets=5 --until 500 --seed 1 --plot voter.png --set", network))
    assert shown["engine"] == "compiled"
    assert sum(int(shown[belief]) for belief in ("a", "b", "prophet")) == 7126
    picture = matplotlib.image.imread("voter.png")[..., :3]
    curves = picture[:, picture.shape[1] // 2 :]
    for color in PALETTE[:3]:
        assert np.isclose(curves, to_rgb(color), atol=0.02).all(axis=-1).sum() > 300
