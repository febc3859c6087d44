"""Running a driver, a scheduler or sweep, in slices short enough for progress bars and Ctrl-C."""

import time
from typing import Any

from abm.engine.markers import unchecked

# Why a driver's `_run` returned.
FINISHED, PAUSED, UNTIDY, HANDED_OVER = 0, 1, 2, 3

_SECONDS_TO_GO_ON = 0.02  # so a slice lasts at most about four times this
_FIRST_BUDGET, _GROWTH = 8, 4


def seconds() -> float:
    """A clock that compiled code can read without the GIL."""
    return time.perf_counter()


@unchecked
def run_slice(driver: Any) -> int:
    """Give the driver ever larger budgets of activations, until it is done or the slice is over."""
    started = seconds()
    budget = _FIRST_BUDGET
    while True:
        driver.budget = budget
        outcome: int = driver._run()
        if outcome != PAUSED or not 0.0 <= seconds() - started < _SECONDS_TO_GO_ON:
            return outcome
        budget *= _GROWTH
