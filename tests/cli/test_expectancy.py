from pathlib import Path

import matplotlib.image
import pandas as pd

from abm.models.baseball import run_expectancy

EVENTS = Path(__file__).parents[1] / "data" / "events.csv"


def test_the_table_what_was_left_out_and_the_files(command):
    result = command("run-expectancy --out re.csv --plot re.png", str(EVENTS))
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert {"left out half-innings without three outs: 1", "111 2 0 never seen"} <= set(lines)
    assert "000 0 3 1.0000 1.5000 one game only" in lines
    pd.testing.assert_frame_equal(pd.read_csv("re.csv", dtype={"bases": str}), run_expectancy(EVENTS))
    assert matplotlib.image.imread("re.png").std() > 0.1


def test_a_file_of_another_kind(command):
    Path("shop.csv").write_text("arrival,service\n1,2\n")
    result = command("run-expectancy shop.csv --out re.csv")
    assert result.exit_code != 0
    assert result.stderr.count("\n") == 1
    assert "OUTS_CT" in result.stderr
    assert not Path("re.csv").exists()
