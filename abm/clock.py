"""Arithmetic on model time."""

import math


def snapped(time: float) -> float:
    """The time without the rounding error of a sum or product, so that ten tenths reach 1."""
    if math.isinf(time):
        return time
    neat = float(f"{time:.12g}")
    return neat if abs(neat - time) <= 16 * math.ulp(time) else time
