"""Reading real plays, and what states and counts are worth."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import abm
from abm.models.baseball import STATES, count_values, read_plays, run_expectancy, transition_chain, transition_counts

EVENTS, PITCHES = (Path(__file__).parents[1] / "data" / name for name in ("events.csv", "pitches.csv"))


def moves(plays):
    rows = plays[["before", "after", "runs", "runs_to_end"]].itertuples(index=False)
    return [(STATES[before], STATES[after], *runs) for before, after, *runs in rows]


def edited(tmp_path, source, change):
    (path := tmp_path / "plays.csv").write_text("\n".join(change(source.read_text().splitlines())))
    return path


@pytest.fixture(scope="module")
def season(public_data):
    return read_plays(public_data("retrosheet_2019.csv.gz"))


def test_all_24_states_of_2019(season, public_data):
    reference = pd.read_csv(public_data("retrosheet_2019_run_expectancy.csv"), dtype={"bases": str})
    table = run_expectancy(season)
    pd.testing.assert_frame_equal(table[list(reference)], reference, check_dtype=False, rtol=0, atol=5e-7)
    assert table["markov"][0] == pytest.approx(0.53389, abs=5e-6)
    assert season.attrs["left_out"] == {"half-innings without three outs": 205, "events that change nothing": 54}


def test_intervals_of_2019_match_the_clustered_error_of_a_mean(season):
    table = run_expectancy(season)
    table.index = [STATES.index(f"{bases} {outs} out") for bases, outs in zip(table.bases, table.outs, strict=True)]
    misses = season["runs_to_end"] - season["before"].map(table["empirical"])
    errors = (misses.groupby([season["before"], season["game"]]).sum() ** 2).groupby("before").sum() ** 0.5 / table.n
    assert table["se"].sort_index().tolist() == pytest.approx(errors.tolist(), rel=0.08)
    assert (table["high"] - table["low"]).tolist() == pytest.approx((3.92 * table["se"]).tolist(), rel=0.12)


def test_intervals_count_games_not_plays():
    runs = np.random.default_rng(1).poisson(1, 50)
    halves = pd.DataFrame({"game": range(50), "before": 0, "after": STATES.index("0 left on"), "runs": runs})
    plays = pd.concat([halves] * 9 + [halves[:1].assign(before=1)] * 3).eval("runs_to_end = runs")
    table = run_expectancy(plays)
    common, rare = table.iloc[0], table[table["n"] == 3].iloc[0]
    assert (common["n"], common["games"], common["se"]) == pytest.approx((450, 50, runs.std() / 50**0.5), rel=0.08)
    assert common["low"] < runs.mean() < common["high"]
    assert rare[["se", "low", "high"]].isna().all()
    pd.testing.assert_frame_equal(run_expectancy(plays[::-1]), table)


def test_count_values_of_2019(season):
    values = count_values(season).set_index("count")["value"]
    expected = {"1-0": 0.036, "0-1": -0.049, "3-0": 0.200, "0-2": -0.109}
    assert values[list(expected)].to_dict() == pytest.approx(expected, abs=0.001)


def test_the_shipped_counts_are_the_seasons(season):
    pd.testing.assert_frame_equal(transition_counts(), transition_counts(season), check_dtype=False)


def test_a_raw_statcast_export(public_data):
    table = run_expectancy(public_data("statcast_2020-09-03_raw.csv.gz"))
    assert table["n"][:2].tolist() == [133, 89]
    assert table["empirical"][:2].tolist() == pytest.approx([0.586466, 0.269663], abs=5e-7)


def test_retrosheet_events():
    plays = read_plays(EVENTS)
    assert moves(plays)[:7] == [
        ("000 0 out", "100 0 out", 0, 2),
        ("100 0 out", "010 0 out", 0, 2),
        ("010 0 out", "000 0 out", 2, 2),
        ("000 0 out", "000 1 out", 0, 0),
        ("000 1 out", "000 2 out", 0, 0),
        ("000 2 out", "001 2 out", 0, 0),
        ("001 2 out", "1 left on", 0, 0),
    ]
    assert plays["runs"][7:].tolist() == [0, 1, 0, 0]
    assert plays.attrs["left_out"] == {"half-innings without three outs": 1, "events that change nothing": 1}


def test_expectancy_of_a_small_file():
    table = run_expectancy(EVENTS).set_index(["bases", "outs"])[["n", "empirical", "markov"]]
    # With one out, a home run has chance 1/3: x = (1 + x) / 3. With none, y = (2 + y) / 3 + 2x / 3.
    assert table.loc[("000", 1)].tolist() == pytest.approx([3, 1 / 3, 0.5])
    assert table.loc[("000", 0)].tolist() == pytest.approx([3, 1, 1.5])
    np.testing.assert_array_equal(table.loc[("111", 0)], [0, np.nan, np.nan])


def test_counts_of_a_small_file():
    table = count_values(EVENTS).set_index("count")
    seen = {"0-0": 9, "0-1": 2, "0-2": 1, "1-0": 2, "1-1": 1, "2-0": 1, "3-0": 1}
    assert table["n"][table["n"] > 0].to_dict() == seen
    assert table["value"][["3-0", "0-2", "1-1"]].tolist() == pytest.approx([2 - 1, 1 / 3 - 1, 1 - 2 + 2])
    assert np.isnan(table["value"]["3-2"])


def test_statcast_takes_the_last_pitch_and_the_next_halfs_score():
    plays = read_plays(PITCHES)
    assert moves(plays)[:5] == [
        ("000 0 out", "010 0 out", 0, 2),
        ("010 0 out", "001 0 out", 1, 2),
        ("001 0 out", "001 1 out", 0, 1),
        ("001 1 out", "001 2 out", 0, 1),
        ("001 2 out", "0 left on", 1, 1),
    ]
    assert plays.attrs["left_out"] == {"half-innings that end a game": 1}
    assert count_values(plays).set_index("count")["n"][["0-0", "1-0"]].tolist() == [8, 1]


@pytest.mark.parametrize("source", [EVENTS, PITCHES])
def test_order_repeats_and_gzip_change_nothing(tmp_path, source):
    header, *rows = source.read_text().splitlines()
    shuffled = np.random.default_rng(1).permutation(rows)
    (path := tmp_path / "plays.gz").write_bytes(gzip.compress("\n".join([header, *shuffled, header, *rows]).encode()))
    plays = read_plays(path)
    pd.testing.assert_frame_equal(plays, read_plays(source))
    assert plays.attrs["left_out"]["repeated rows"] == len(rows)


@pytest.mark.parametrize(("source", "lost"), [(EVENTS, {5}), (PITCHES, {6, 7})])
def test_a_half_inning_with_missing_plays_is_left_out(tmp_path, source, lost):
    plays = read_plays(edited(tmp_path, source, lambda lines: [x for i, x in enumerate(lines) if i not in lost]))
    assert plays.attrs["left_out"]["half-innings with gaps"] == 1
    assert plays["home"].all()


@pytest.mark.parametrize(
    ("source", "change", "message"),
    [
        (EVENTS, lambda _: ["a,b", "1,2"], "as Retrosheet it lacks GAME_ID, .* as Statcast it lacks game_pk"),
        (EVENTS, lambda lines: [lines[0].replace("RUN2_", "X"), *lines[1:]], "Retrosheet it lacks RUN2_DEST_ID$"),
        (EVENTS, lambda lines: lines[:1], "no plays"),
        (EVENTS, lambda lines: lines[:3], r"no complete half-inning \(half-innings without three outs: 1\)"),
        (EVENTS, lambda lines: [*lines, "XYZ1,14,2,1,5,0,,,,4,0,0,0,T,X"], "line 15: OUTS_CT is 5"),
        (EVENTS, lambda lines: [*lines, "XYZ1,14,2,1,,0,,,,4,0,0,0,T,X"], "line 15: OUTS_CT has no value"),
        (PITCHES, lambda lines: [x.replace("Bot", "Mid") for x in lines], "line 3: inning_topbot is Mid"),
    ],
)
def test_refusals(tmp_path, source, change, message):
    with pytest.raises(abm.InputError, match=message):
        read_plays(edited(tmp_path, source, change))


def test_a_table_of_transitions_is_checked():
    counts = transition_counts()
    with pytest.raises(abm.InputError, match="lead to '111 2 out', but none leads on"):
        transition_chain(counts[counts["from"] != "111 2 out"])
    with pytest.raises(abm.InputError, match="row 0: from is loaded"):
        transition_chain(counts.replace("000 0 out", "loaded"))
