import re
import subprocess
import sys

import pytest


def test_the_shipped_models_are_listed(command):
    assert re.search(r"^voter +Opinions spread", command("list").stdout, re.M)


@pytest.mark.parametrize("line", ["list voter", "run voter --params"])
def test_parameters_are_listed_with_defaults_and_limits(command, line):
    assert re.search(r"^prophets +0 +Number of prophets; at least 0$", command(line).stdout, re.M)


def test_help_text_is_not_markup(command, own_model):
    own_model('size: int = abm.param(1, help="[/bold] in [m] :smile:")')
    assert "[/bold] in [m] :smile:" in command("list own.py").stdout


def test_version(command):
    assert re.fullmatch(r"abm \d+\.\d+\S*\n", command("--version").stdout)


@pytest.mark.parametrize("line", ["--help", "list", "run --help"])
def test_quick_commands_import_nothing_heavy(line):
    arguments = [sys.executable, "-X", "importtime", "-m", "abm", *line.split()]
    report = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {row.rpartition("|")[2].strip() for row in report.splitlines()}
    assert "typer" in imported and not imported & {"mesa", "numpy", "pandas", "numba", "matplotlib"}
