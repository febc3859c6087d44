import os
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
