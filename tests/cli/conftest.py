import sys
import textwrap

import pytest
from typer.testing import CliRunner

from abm.cli import app


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `abm` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda line, *more: CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False)


@pytest.fixture
def own_model(tmp_path):
    """Writes own.py, whose model has this body from line 3 on."""

    def write(body):
        indented = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        (tmp_path / "own.py").write_text(f"import abm\nclass Own(abm.Model):\n{indented}\n")

    return write
