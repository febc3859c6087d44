"""Checks of the arguments that every tool takes."""

import numbers
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError
from abm.replication.seeds import as_seed

_PLACES_NAMED = 5


def check_count(name: str, value: Any, most: int, least: int = 1) -> int:
    """A whole number within its limits. It may be written as 1e6."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and value == int(value)):
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)


def check_level(level: Any, name: str = "level") -> float:
    if not (isinstance(level, numbers.Real) and 0 < float(level) < 1):
        raise InputError(f"{name} must be between 0 and 1, as in 0.95; not {level!r}")
    return float(level)


def check_sample(name: str, values: Any, least: int = 1, dimensions: tuple[int, ...] = (1,)) -> NDArray[np.float64]:
    """Finite numbers, with at least `least` rows. `dimensions=(1, 2)` allows a table as well as a column."""
    try:
        if hasattr(values, "iloc"):
            values, labels = values.to_numpy(na_value=np.nan), values.index
        else:
            labels = None
        given = np.ma.asarray(values)
        if given.dtype.kind in "cmM":
            raise TypeError(f"its values are {given.dtype}")
        sample: NDArray[np.float64] = np.asarray(np.ma.filled(given.astype(float, copy=False), np.nan))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers ({error})") from None
    if sample.ndim not in dimensions:
        wanted = "one column of numbers" if dimensions == (1,) else "a column or a table of numbers"
        raise InputError(f"{name} must be {wanted}, but its shape is {sample.shape}")
    if not np.isfinite(sample).all():
        missing = np.isnan(sample)
        kind, bad = ("missing", missing) if missing.any() else ("infinite", np.isinf(sample))
        rows = np.flatnonzero(bad.reshape(len(sample), -1).any(axis=1))
        places = _listed(rows[:_PLACES_NAMED] if labels is None else labels[rows[:_PLACES_NAMED]], len(rows))
        raise InputError(
            f"{name} has {kind} values in {len(rows):,} of its {len(sample):,} rows ({places}); drop or replace them"
        )
    if len(sample) < least:
        raise InputError(f"{name} needs at least {least:,} value{'s' * (least > 1)}, but has {len(sample):,}")
    return sample


def seeded(rng: Any) -> tuple[int, np.random.Generator]:
    """The seed for a result to record, and a generator that `rng=seed` gives again."""
    seed = as_seed(rng)
    return seed, np.random.default_rng(seed)


def _listed(first: Iterable[Hashable], count: int) -> str:
    return "at " + ", ".join(map(str, first)) + (", …" if count > _PLACES_NAMED else "")
