from pathlib import Path

import matplotlib.image
import numpy as np
import pandas as pd
import pytest

from abm.stats import bootstrap

TABLE = pd.DataFrame({"city": ["10", "9", "NA", "=1+1"] * 10, "x": np.arange(40) ** 2 / 8, "y": np.arange(40) % 7})


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx", "data.parquet"])
def test_each_format_gives_the_librarys_result(command, name):
    getattr(TABLE, "to_" + name[5:].replace("xlsx", "excel"))(name, index=False)
    result = command(f"bootstrap {name} --column x --statistic std --seed 1 --out fit.csv")
    fit, written = bootstrap(TABLE["x"], "std", rng=1), pd.read_csv("fit.csv").iloc[0]
    assert (written["low"], written["high"], written["seed"]) == pytest.approx((fit.low, fit.high, 1))
    assert f"{fit.high:.2f}" in result.stdout


def test_groups_stay_as_written(command):
    TABLE.to_csv("data.csv", index=False)
    result = command("bootstrap data.csv --column x --by city --out fit.csv --plot fit.png")
    written = pd.read_csv("fit.csv", keep_default_na=False)
    assert written["city"].tolist() == ["9", "10", "'=1+1", "NA"]
    assert written["estimate"].tolist() == pytest.approx(TABLE.groupby("city").x.mean()[["9", "10", "=1+1", "NA"]])
    assert "10 rows is small" in result.stdout
    assert matplotlib.image.imread("fit.png").std() > 0.1


def test_several_columns(command):
    TABLE.to_csv("data.csv", index=False)
    command("bootstrap data.csv --column x --column y --statistic correlation --out one.csv")
    assert pd.read_csv("one.csv")["estimate"].item() == pytest.approx(TABLE.x.corr(TABLE.y))
    command("bootstrap data.csv --column x --column y --by city --out each.parquet")
    assert pd.read_parquet("each.parquet")["column"].tolist() == ["x", "y"] * 4


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x\n1\n\n2\n6\n", "", "counting empty lines"),
        ("x,g\n1,a\nNA,a\n2,a\n6,a\n", "", "line 3: x has no value"),
        ("x,g\n1,a\n9,\n2,a\n6,a\n", "--by g", "line 3: g has no value"),
    ],
)
def test_missing_values_are_refused_or_counted(command, text, options, cause):
    Path("data.csv").write_text(text)
    refused = command(f"bootstrap data.csv --column x {options}")
    assert refused.exit_code == 2
    assert cause in refused.stderr
    result = command(f"bootstrap data.csv --column x {options} --drop-missing --out fit.csv")
    assert "missing in 1 of 4 rows" in result.stdout
    assert pd.read_csv("fit.csv")[["n", "estimate"]].iloc[0].tolist() == [3, 3]


def test_the_decimal_mark_and_the_sheet(command):
    Path("data.csv").write_text("x;y\n1.234;1\n3.234;2\n")
    assert "2,234" in command("bootstrap data.csv --column x --decimal ,").stdout
    with pd.ExcelWriter("book.xlsx") as book:
        TABLE.to_excel(book, sheet_name="all", index=False)
        TABLE[:25].to_excel(book, sheet_name="some", index=False)
    assert " 25 " in command("bootstrap book.xlsx --column x --sheet some").stdout


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x\n1\nmany\n", "", "line 3"),
        ("x\n1\ninf\n", "", "line 3: x is infinite"),
        ("x\n1\n", "", "only one row"),
        ("x\n", "", "no rows"),
        ("y\n1\n2\n", "", "'x'"),
        ("x\n1\n2\n", "--statistic mode", "no statistic named"),
        ("x\n1\n2\n", "--plot data.gif", "--plot takes"),
        ("x\n1\n2\n", "--out data.csv", "also an input"),
    ],
)
def test_refusals_write_nothing(command, text, options, cause):
    Path("data.csv").write_text(text)
    result = command(f"bootstrap data.csv --column x --out fit.csv {options}")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr
    assert [path.name for path in Path().iterdir()] == ["data.csv"]
