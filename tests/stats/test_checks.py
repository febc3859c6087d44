import numpy as np
import pandas as pd
import pytest

from abm.errors import InputError
from abm.stats.checks import check_count, check_level, check_sample, seeded


def test_a_count_may_be_written_as_a_float():
    assert repr(check_count("draws", 1e3, most=1000)) == "1000"


@pytest.mark.parametrize("value", [0, 1001, 2.5, "3", True, None, np.nan, np.inf])
def test_a_bad_count_is_told_its_limits(value):
    with pytest.raises(InputError, match="draws must be a whole number from 1 to 1,000"):
        check_count("draws", value, most=1000)


@pytest.mark.parametrize("level", [0, 1, 95, "0.9", np.nan])
def test_a_bad_level(level):
    with pytest.raises(InputError, match="between 0 and 1"):
        check_level(level)


@pytest.mark.parametrize(
    "values", [[1, 0], (True, False), range(1, -1, -1), pd.Series([1, 0]), pd.Series([1, 0], dtype="Int64")]
)
def test_a_sample_becomes_floats(values):
    sample = check_sample("x", values)
    assert (type(sample), sample.dtype, sample.tolist()) == (np.ndarray, float, [1, 0])


def test_a_table_is_a_sample_only_if_allowed():
    table = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    assert check_sample("x", table, dimensions=(1, 2)).tolist() == [[1, 3], [2, 4]]
    with pytest.raises(InputError, match="one column"):
        check_sample("x", table)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, None, 3], r"missing values in 1 of its 3 rows \(at 1\)"),
        (pd.Series([1, None], index=["a", "b"], dtype="Int64"), r"missing .*\(at b\)"),
        (np.ma.array([1, 2], mask=[True, False]), r"missing .*\(at 0\)"),
        ([np.inf] * 9, r"infinite .*\(at 0, 1, 2, 3, 4, …\)"),
        (["a", "b"], "real numbers"),
        ([1j, 2], "real numbers"),
        (pd.Series(pd.to_datetime(["2020-01-01"] * 2)), "real numbers"),
        ([1], "at least 2 values, but has 1"),
    ],
)
def test_a_bad_sample_is_explained(values, message):
    with pytest.raises(InputError, match=message):
        check_sample("x", values, least=2)


@pytest.mark.parametrize("rng", [None, 3, np.random.default_rng(1)])
def test_the_recorded_seed_replays(rng):
    seed, generator = seeded(rng)
    assert generator.random() == seeded(seed)[1].random()
