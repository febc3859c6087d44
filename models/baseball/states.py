"""The 24 base-out states and the four ends of a half-inning, and how they are numbered."""

from typing import Any

# The bases are a sum of these, so that in binary they read as they are written: "100" is a man on first.
FIRST, SECOND, THIRD = 4, 2, 1
BASES = tuple(f"{bases:03b}" for bases in range(8))
OVER = 24  # three outs and nobody left on base; the next three states leave 1, 2 and 3
STATES = (
    *(f"{bases} {outs} out" for outs in range(3) for bases in BASES),
    *(f"{left} left on" for left in range(4)),
)


def state_of(bases: Any, outs: Any) -> Any:
    """The position in `STATES`, for numbers or arrays."""
    return 8 * outs + bases


def runners_on(bases: Any) -> Any:
    return (bases >> 2) + (bases >> 1 & 1) + (bases & 1)


def count_bit(balls: Any, strikes: Any) -> Any:
    """The bit that stands for a ball-strike count in the `counts` of a play."""
    return 1 << (3 * balls + strikes)
