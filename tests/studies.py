"""Running the scripts of examples/studies as a student would."""

import contextlib
import io
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock

FOLDER = Path(__file__).parents[1] / "examples" / "studies"


def run_study(name, *arguments):
    """The script's globals, with its output under "printed". It must print something and save NAME.png."""
    script = FOLDER / f"{name}.py"
    output = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        with mock.patch.object(sys, "argv", [str(script), *map(str, arguments)]), contextlib.redirect_stdout(output):
            found = runpy.run_path(str(script), run_name="__main__")
        assert Path(f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert output.getvalue().strip(), f"{name} printed nothing"
    return {**found, "printed": output.getvalue()}
