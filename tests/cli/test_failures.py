from pathlib import Path

import pytest

RULE = """import abm

class Cell(abm.Agent):
    size: int = 0

    def step(self):
        {}

class Own(abm.Model):
    def setup(self):
        Cell.create_agents(self, 2)
        self.schedule = abm.Sequential()
"""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("votr", "did you mean 'voter'"),
        ("voter --set prophet=1", "did you mean 'prophets'"),
        ("voter --set share=2", "from 0 to 1"),
        ("voter --set size=[/big]", "'[/big]'"),
        ("voter --set size", "NAME=VALUE"),
        ("voter --set seed=4", "--seed 4"),
        ("voter --set network=gone.csv", "gone.csv"),
        ("voter --set network=broken.csv", "broken.csv"),
        ("voter --until -1", "--until"),
        ("voter --until nan", "--until"),
        ("voter --every 0", "--every"),
        ("voter --seed -1", "seed"),
        ("voter --out r.txt", ".csv or .parquet"),
        ("voter --plot gone/r.png", "no folder gone"),
        ("voter --out folder.csv", "is a folder"),
        ("voter --set network=broken.csv --out broken.csv", "also an input"),
        ("voter --plot r.png --color-by opinon", "did you mean 'opinion'"),
    ],
)
def test_bad_input_gets_one_line(command, line, message):
    Path("broken.csv").write_text("from,to\n1,2\n3\n4,5\n")
    Path("folder.csv").mkdir()
    result = command(f"run {line} --engine python")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_an_error_in_a_rule_quotes_the_user_s_line(command, engine):
    Path("own.py").write_text(RULE.format("self.size = 1 // self.size"))
    result = command(f"run own.py --seed 7 --engine {engine}")
    error, place, quoted, moment = result.stderr.splitlines()
    assert result.exit_code == 1 and error.startswith("Error: ZeroDivisionError")
    assert place.startswith("  at own.py:7") and quoted.strip() == "self.size = 1 // self.size"
    assert "seed 7" in moment


@pytest.mark.parametrize(
    ("body", "line", "quoted"),
    [
        ("def setup(self):\n    self.rng.integers(5, 1)", 4, "self.rng.integers(5, 1)"),
        ("@abm.reporter\ndef r(self):\n    return {}['[/x]']", 5, "return {}['[/x]']"),
        ("def setup(self)\n    pass", 3, "def setup(self)"),
        ("import not_installed", 3, "import not_installed"),
    ],
)
def test_other_errors_in_the_user_s_file_quote_their_line(command, own_model, body, line, quoted):
    own_model(body)
    result = command("run own.py --seed 1")
    _, place, source, *_ = result.stderr.splitlines()
    assert result.exit_code == 1 and place.startswith(f"  at own.py:{line}") and source.strip() == quoted


def test_the_whole_traceback_is_there_on_request(command, own_model):
    own_model("def setup(self):\n    1 / 0")
    assert "Traceback (most recent call last)" in command("run own.py --seed 1 --traceback").stderr


def test_a_definition_error_is_shown_as_it_is(command, own_model):
    own_model("time: int = abm.param(1)")
    result = command("run own.py --seed 1")
    assert result.exit_code == 1 and result.stderr.startswith("Error: Own: the parameter 'time' clashes")


@pytest.mark.parametrize(("engine", "status", "start"), [("auto", 0, "Notice:"), ("compiled", 1, "Error:")])
def test_a_rule_that_does_not_compile_gets_one_line(command, engine, status, start):
    Path("own.py").write_text(RULE.format("self.size = eval('1')"))
    result = command(f"run own.py --seed 1 --until 3 --engine {engine}")
    assert result.exit_code == status and result.stderr.startswith(start)
    assert "own.py" in result.stderr and result.stderr.count("\n") == 1


def test_ctrl_c_ends_cleanly_and_leaves_files_alone(command, own_model):
    own_model("def step(self):\n    raise KeyboardInterrupt")
    Path("r.csv").write_text("earlier")
    result = command("run own.py --seed 1 --out r.csv")
    assert (result.exit_code, result.stderr) == (130, "Interrupted.\n")
    assert Path("r.csv").read_text() == "earlier"
