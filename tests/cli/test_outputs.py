import csv
import errno

import pandas as pd
import pytest

import abm
from abm.cli.outputs import TABLE_SUFFIXES, Output


def output(path):
    return Output(str(path), "--out", TABLE_SUFFIXES)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1", "@x", "fine"], "mixed": [-1, "-1+A1", None], "number": [-1, -2, 3]})
    output(tmp_path / "r.csv").write_table(table)
    assert list(csv.reader((tmp_path / "r.csv").read_text().splitlines())) == [
        ["'=name", "mixed", "number"],
        ["'=1+1", "-1", "-1"],
        ["'@x", "'-1+A1", "-2"],
        ["fine", "", "3"],
    ]


def test_parquet_keeps_what_it_can_and_holds_the_rest_as_text(tmp_path):
    table = pd.DataFrame({"text": ["=1", "b"], "lists": [[1], [2, 3]], "mixed": [1, "a"], "z": [1j, 2j]})
    output(tmp_path / "r.parquet").write_table(table)
    read = pd.read_parquet(tmp_path / "r.parquet")
    assert list(read["text"]) == ["=1", "b"] and list(read["lists"][1]) == [2, 3]
    assert list(read["mixed"]) == ["1", "a"] and list(read["z"]) == ["1j", "2j"]


def test_a_failed_write_leaves_the_earlier_file_and_no_other(tmp_path):
    path = tmp_path / "r.csv"
    path.write_text("earlier")
    with pytest.raises(abm.InputError, match="No space left"), output(path).open() as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]
