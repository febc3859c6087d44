"""Seeds that depend only on a study's seed and a run's place in it."""

import functools
import hashlib
import secrets
from typing import Any

import numpy as np

from abm.errors import ParameterError

_ROUNDS = 4


def as_seed(rng: Any) -> int:
    """A whole number that replays the run, whatever kind of seed was given."""
    if rng is None:
        return secrets.randbits(48)  # few enough digits to survive a spreadsheet
    if isinstance(rng, (int, np.integer)) and rng >= 0:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**48))
    except (TypeError, ValueError):
        raise ParameterError(f"the seed must be a whole number from 0 up, or a NumPy generator; not {rng!r}") from None


def nth_seed(root: int, stream: str, index: int) -> int:
    """A seed of 32 bits, which any generator takes. Stored results depend on it, so it must never change.

    A hash that short would repeat within 100,000 runs. This is a keyed permutation (a Feistel network), so
    no two indices of one stream share a seed.
    """
    left, right = divmod(index, 2**16)
    for prefix in _round_prefixes(root, stream):
        mask = prefix.copy()
        mask.update(b"%d" % right)
        left, right = right, left ^ int.from_bytes(mask.digest(), "big")
    return left * 2**16 + right


@functools.lru_cache(maxsize=64)
def _round_prefixes(root: int, stream: str) -> list[Any]:
    return [hashlib.blake2s(f"{root}/{stream}/{turn}/".encode(), digest_size=2) for turn in range(_ROUNDS)]
