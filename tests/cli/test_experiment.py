import shutil

import experiment_models
import pandas as pd
import pytest

import abm


@pytest.fixture
def experiment(command, tmp_path):
    shutil.copy(experiment_models.__file__, tmp_path / "walks.py")
    return lambda line: command(f"experiment {line} --workers 1")


def test_options_and_a_file_give_the_same_study(experiment, tmp_path):
    done = experiment(
        "walks.py:Walk --vary drift=0:0.3:0.1 --vary note==1+1,b --set noise=2 --until 3 --replicates 4 --seed 1 "
        "--out a --summary a.csv --plot a.png --bands b.png"
    )
    assert done.exit_code == 0
    assert "32 (32 finished)" in done.stdout
    (tmp_path / "plans").mkdir()
    (tmp_path / "plans/study.toml").write_text(
        'model = "../walks.py:Walk"\nuntil = 3\nreplicates = 2\nseed = 1\nout = "b"\n'
        '[vary]\ndrift = [0, 0.1, 0.2, 0.3]\nnote = ["=1+1", "b"]\n[set]\nnoise = 2\n'
    )
    assert experiment("plans/study.toml --replicates 4").exit_code == 0
    results = abm.load_results("a")
    pd.testing.assert_frame_equal(abm.load_results("plans/b").series, results.series, check_exact=True)
    written = pd.read_csv("a.csv")
    assert written["mean"].tolist() == pytest.approx(results.summary()["mean"].tolist())
    assert written["note"][0] == "'=1+1"
    assert all((tmp_path / name).read_bytes().startswith(b"\x89PNG") for name in ("a.png", "b.png"))


def test_failed_runs_set_the_exit_status_every_time(experiment):
    for _ in range(2):
        done = experiment("walks.py:Fragile --vary drift=0,1 --replicates 3 --seed 1 --out runs")
        assert done.exit_code == 1
        assert "1 of 6 runs failed" in done.stderr
        assert "seed 1178174856" in done.stderr
        assert "ZeroDivisionError: no luck" in done.stderr
        assert "failed" in done.stdout


def test_sensitivity(experiment):
    done = experiment("walks.py:Ishigami --sample morris --points 4 --vary a=0:1 --vary b=0:1 --summary s.csv")
    assert done.exit_code == 0
    assert pd.read_csv("s.csv").query("reporter == 'line'")["mu"].tolist() == pytest.approx([2, -5])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("walks.py:Walk --vary drift", "--vary takes NAME=VALUE"),
        ("walks.py:Walk --vary drift=1,,2", "empty value"),
        ("walks.py:Walk --vary drift=0:1", "needs a step"),
        ("walks.py:Walk --vary drift=1:0:1", "does not get from"),
        ("walks.py:Walk --vary seed=1,2", "--replicates"),
        ("walks.py:Walk --vary drift=0:1 --sample sobol --points 100", "such as 128"),
        ("walks.py:Walk --sample latin", "go together"),
        ("walks.py:Walk --precision positon=1", "did you mean 'position'"),
        ("walks.py:Walk --out walks.py", "is a file"),
        ("walks.py:Walk --cluster tcp://127.0.0.1:1", "not both"),
        ("absent.toml", "cannot read"),
        ("slip.toml", "did you mean 'replicates'"),
    ],
)
def test_bad_input_gets_one_line(experiment, tmp_path, line, message):
    (tmp_path / "slip.toml").write_text("replicate = 3")
    done = experiment(line)
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


def test_series_are_recorded_only_if_kept_and_the_summary_is_the_same(experiment, tmp_path):
    (tmp_path / "tally.py").write_text(
        "import abm\n\n"
        "class Tally(abm.Model):\n"
        "    x: float = 0.0\n\n"
        "    def step(self):\n"
        "        self.x += self.random.random()\n\n"
        "    @abm.reporter\n"
        "    def place(self):\n"
        "        print('recorded')\n"
        "        return self.x\n"
    )
    line = "tally.py:Tally --until 5 --replicates 3 --seed 1 --summary"
    counts = [experiment(f"{line} {rest}").stdout.count("recorded") for rest in ("a.csv", "b.csv --out runs")]
    assert counts == [3 * 2, 3 * 6]
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
