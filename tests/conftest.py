import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data() -> Callable[[str], Path]:
    """Finds a public data set that is not ours to ship, or skips the test."""

    def find(name: str) -> Path:
        folder = os.environ.get("ABM_TEST_DATA")
        if not folder:
            pytest.skip(f"set ABM_TEST_DATA to a folder that holds {name}")
        path = Path(folder, name)
        if not path.is_file():
            pytest.skip(f"{name} is not in ABM_TEST_DATA ({folder})")
        return path

    return find


@pytest.fixture
def run_page(tmp_path, monkeypatch) -> Callable[[str], dict]:
    """Runs the Python examples of a page of the manual in order, in an empty folder, and gives what they defined."""
    monkeypatch.chdir(tmp_path)

    def run(page: str) -> dict:
        scope = {"__name__": "__main__"}
        text = (Path(__file__).parents[1] / page).read_text(encoding="utf-8")
        for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(example, scope)
        return scope

    return run
