import shutil

import experiment_models
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.cli.priors import parse_prior


@pytest.fixture
def calibrate(command, tmp_path):
    shutil.copy(experiment_models.__file__, tmp_path / "walks.py")
    (tmp_path / "seen.csv").write_text("time,position\n1,1.5\n2,3.125\n3,\n4,8\n")
    return lambda line, *more: command(f"calibrate walks.py:Walk --workers 1 --budget 200 --seed 1 {line}", *more)


def test_the_command_writes_what_python_gives(calibrate, tmp_path):
    done = calibrate("seen.csv --prior drift=-5:5 --set noise=2 --out d.parquet --summary s.csv --plot f.png")
    assert done.exit_code == 0
    assert "position at time 3" in done.stdout
    prior = {"drift": stats.uniform(-5, 10)}
    fit = abm.calibrate(experiment_models.Walk, prior, "seen.csv", {"noise": 2}, budget=200, rng=1, workers=1)
    pd.testing.assert_frame_equal(pd.read_parquet("d.parquet"), fit.draws.assign(weight=fit.weights))
    assert pd.read_csv("s.csv")["mean"].tolist() == pytest.approx(fit.mean.tolist())
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")


def test_other_spellings_of_the_file_give_the_same(calibrate, tmp_path):
    expected = calibrate("seen.csv --prior drift=-5:5").stdout
    (tmp_path / "de.csv").write_text("Tag;Ort;Wetter\n4;8;gut\n1;1,5;gut\n2;3,125;\n3;NA;\n")
    assert calibrate("de.csv --prior drift=-5:5 --time tag --match position=Ort --decimal ,").stdout == expected
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"time": [1], "position": [0]}).to_excel(book, sheet_name="old", index=False)
        pd.read_csv("seen.csv").rename(columns={"time": "Time"}).to_excel(book, sheet_name="new", index=False)
    assert calibrate("book.xlsx --prior drift=-5:5 --sheet new").stdout == expected


def test_final_values_come_from_options_or_one_row(calibrate, tmp_path):
    (tmp_path / "end.csv").write_text("position\n8\n")
    done = calibrate("--observed position=8 --prior drift=norm(0,3) --until 2")
    assert done.exit_code == 0
    assert done.stdout == calibrate("end.csv --prior drift=norm(0,3) --until 2").stdout


def test_no_draws_is_a_failure_that_replaces_no_file(calibrate, tmp_path):
    (tmp_path / "d.csv").write_text("earlier")
    done = calibrate("seen.csv --prior drift=-5:5 --tolerance 0 --out d.csv")
    assert done.exit_code == 1
    assert "No draw was accepted" in done.stdout
    assert (tmp_path / "d.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("drift", "-1:3", stats.uniform(-1, 4)),
        ("laps", "2:5", stats.randint(2, 6)),
        ("drift", "uniform(0, 5)", stats.uniform(0, 5)),
        ("drift", "scipy.stats.lognorm(0.5, loc=-1, scale=2e1)", stats.lognorm(0.5, -1, 20)),
    ],
)
def test_priors_as_text(name, text, expected):
    parsed = parse_prior(experiment_models.Walk.parameters[name], text)
    assert parsed.ppf([0.01, 0.5, 0.99]).tolist() == expected.ppf([0.01, 0.5, 0.99]).tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("seen.csv", "name a parameter to fit"),
        ("--prior drift=0:1", "give a file of observations"),
        ("seen.csv --prior drift=1:0", "the lower first"),
        ("seen.csv --prior laps=0:2.5", "whole number"),
        ("seen.csv --prior drift=normal(0,1)", "did you mean 'norm'"),
        ("seen.csv --prior drift=beta(1)", "beta(a, b, loc=0, scale=1)"),
        ("seen.csv --prior drift=norm(0,-1)", "impossible parameters"),
        ("seen.csv --prior drift=uniform(1,3)", "would run from 1 to 4"),
        ("seen.csv --prior drift=norm(len('ab'))", "plain numbers"),
        ("seen.csv --prior drift=0:1 --out seen.csv", "it is also an input"),
        ("seen.csv --prior drift=0:1 --out a.csv --summary a.csv", "the same file"),
        ("seen.csv --prior drift=0:1 --plot no/f.png", "there is no folder"),
        ("absent.csv --prior drift=0:1", "absent.csv"),
        ("bad.csv --prior drift=0:1", "line 3: position"),
        ("days.csv --prior drift=0:1", "no column 'time'"),
    ],
)
def test_bad_input_is_named(calibrate, tmp_path, line, message):
    (tmp_path / "bad.csv").write_text("time,position\n1,2\n2,far\n")
    (tmp_path / "days.csv").write_text("day,position\n1,2\n2,3\n")
    done = calibrate(line)
    assert done.exit_code == 2
    assert message in done.stderr
