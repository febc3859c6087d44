"""The large cases of the `field` suite with 10 and 100 times the agents, at equal density."""

import math
from collections.abc import Iterator

from suite_field import CASES, Case, ours
from timing import Result, medians, shown

COUNTS = ("population", "sheep", "wolves")
MOST_GROWTH = 5  # in the cost of an agent; a search through all of them would give 100
# One cell in 10,000 is empty, and nobody is ever happy, so each turn looks for it.
NEARLY_FULL = Case("schelling", 20, 0, {"size": 100, "population": 9999, "radius": 1, "min_same": 9})
LARGE = {name: case for name, case in CASES.items() if name.endswith("large")} | {"schelling, nearly full": NEARLY_FULL}


def scaled(case: Case, times: int) -> tuple[Case, int]:
    """The case on about so many times the area, and its agents at the start."""
    size = round(case.parameters["size"] * math.sqrt(times))
    area = (size / case.parameters["size"]) ** 2
    counts = {name: round(case.parameters[name] * area) for name in COUNTS if name in case.parameters}
    return case._replace(parameters=case.parameters | counts | {"size": size}), sum(counts.values())


def scaling(name: str) -> Iterator[Result]:
    costs = []
    for times in 1, 10, 100:
        case, agents = scaled(LARGE[name], times)
        [seconds] = medians((ours(case, {}), 1), rounds=1 if times == 100 else 5)
        costs.append(seconds / agents / case.steps)
        growth = costs[-1] / costs[0]
        figure = f"{shown(costs[-1])} an agent and step, {growth:.2f}x"
        required = f"under {MOST_GROWTH}x" if times > 1 else ""
        yield Result(f"{name}, {agents:,} agents", shown(seconds), "", figure, required, growth < MOST_GROWTH)


def results() -> Iterator[Result]:
    for name in LARGE:
        yield from scaling(name)
