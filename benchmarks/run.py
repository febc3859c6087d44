"""Times abm beside its peers in one run, and prints the ratios.

    python benchmarks/run.py [SUITE ...]

Exits with status 1 if a required figure is missed. Run it on an otherwise idle machine.
"""

import importlib
import platform
import sys
from importlib.metadata import version
from pathlib import Path

from rich.console import Console
from rich.table import Table

SUITES = sorted(path.stem.removeprefix("suite_") for path in Path(__file__).parent.glob("suite_*.py"))


def main(names: list[str]) -> int:
    if unknown := set(names) - set(SUITES):
        sys.exit(f"no such suite: {', '.join(sorted(unknown))}; choose from {', '.join(SUITES)}")
    packages = ", ".join(f"{name} {version(name)}" for name in ("mesa", "numba", "numpy"))
    table = Table(
        "case",
        "abm",
        "peer",
        "figure",
        "required",
        "",
        title=f"Python {platform.python_version()}, {packages}",
    )
    console = Console(width=120)
    missed = False
    for name in names or SUITES:
        for result in importlib.import_module(f"suite_{name}").results():
            table.add_row(*result[:-1], "" if not result.required else "met" if result.met else "MISSED")
            missed |= not result.met
    console.print(table)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
