"""The queue's parameters for random times and classes, checked and made into sources for `abm.Draws`."""

from __future__ import annotations

import ast
import math
import os
import re
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import abm
from abm.models.queue.traces import read_times


def exponential(name: str, rate: float) -> Any:
    if not 0 < rate < math.inf:
        raise abm.ParameterError(f"{name} must be above 0 and finite, not {rate:g}")
    return partial(_exponential, rate)


def _exponential(rate: float, generator: np.random.Generator, count: int) -> NDArray[np.float64]:
    return generator.exponential(1 / rate, count)


def times(name: str, given: Any) -> Any:
    """A distribution, a sample or a fixed time. Text is a file, or a distribution like `gamma(2, scale=0.5)`."""
    if isinstance(given, str) and re.fullmatch(r"\w+\(.*\)", given) and not os.path.exists(given):
        given = _distribution_named(name, given)
    elif isinstance(given, str | os.PathLike):
        given = read_times(given, name)
    try:
        if hasattr(given, "support"):
            lowest = float(given.support()[0])
        else:
            values = np.asarray(given, float)
            lowest = float(values.min())
            if values.ndim > 1 or (name != "patience" and values.max() == math.inf):
                lowest = math.nan
            given = values if values.ndim else lowest
    except (TypeError, ValueError):
        lowest = math.nan
    if math.isnan(lowest):
        raise abm.ParameterError(f"{name} must be a SciPy distribution with valid parameters, or finite times")
    if lowest < 0:
        raise abm.ParameterError(f"{name} can be as low as {lowest:g}, and a time cannot be negative")
    return given


def _distribution_named(name: str, text: str) -> Any:
    from scipy import stats  # slow to import, and seldom needed

    try:
        call: Any = ast.parse(text, mode="eval").body
        family = getattr(stats, call.func.id)
        if isinstance(family, stats.rv_continuous | stats.rv_discrete):
            keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            return family(*map(ast.literal_eval, call.args), **keywords)
    except (SyntaxError, AttributeError, TypeError, ValueError):
        pass
    raise abm.ParameterError(f"{name}: {text} is not a distribution of scipy.stats, like gamma(2, scale=0.5)")


def classes(shares: Any) -> Any:
    """Classes 0, 1, 2... in these shares."""
    try:
        chances = np.asarray(shares, float)
    except (TypeError, ValueError):
        chances = np.zeros(0)
    if chances.ndim != 1 or (chances < 0).any() or not math.isclose(chances.sum(), 1):
        raise abm.ParameterError(f"priorities must be shares that sum to 1, like [0.2, 0.8]; not {shares!r}")
    return partial(_classes, chances)


def _classes(chances: NDArray[np.float64], generator: np.random.Generator, count: int) -> NDArray[Any]:
    return generator.choice(len(chances), count, p=chances)
