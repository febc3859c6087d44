"""Holding each prior to what its parameter allows."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from abm import kinds
from abm.errors import InputError, ParameterError
from abm.parameters import Parameter
from abm.running import Constructor
from abm.stats.priors import Marginal, Prior

_WORTH_A_NOTE = 0.001  # the share of a prior that is cut off


def held_to_limits(constructor: Constructor, distributions: Mapping[str, Any]) -> tuple[Prior, list[str]]:
    """The prior, and a note for each part of it that was cut."""
    given = Prior(distributions)
    held = {name: _held(constructor.parameter(name), marginal) for name, marginal in given.items()}
    notes = [
        f"{name} must be {constructor.parameter(name).limits or 'within its type'}, which cuts {cut:.1%} off its prior."
        for name in given
        if (cut := 1 - held[name].mass / given[name].mass) >= _WORTH_A_NOTE
    ]
    return Prior(held), notes


def _held(parameter: Parameter, marginal: Marginal) -> Marginal:
    low = -math.inf if parameter.min is None else parameter.min
    high = math.inf if parameter.max is None else parameter.max
    if isinstance(parameter.kind, kinds.Whole):
        if not marginal.whole:
            example = "bernoulli(0.5)" if isinstance(parameter.kind, kinds.Truth) else "randint(0, 10)"
            raise InputError(
                f"{parameter.name} is {parameter.kind.description}, so its prior must be too, as {example} is"
            )
        low, high = max(low, parameter.kind.low), min(high, parameter.kind.high)
    held = marginal.within(low, high)
    for value in np.unique(held.quantile(np.linspace(0.001, 0.999, 999 if held.discrete else 4))).tolist():
        try:
            parameter.check(int(value) if held.whole else value)
        except ParameterError as error:
            raise InputError(f"the prior of {parameter.name} does not suit it: {error}") from None
    return held
