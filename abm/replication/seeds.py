"""Seeds that depend only on a study's seed and a run's place in it."""

import hashlib
import secrets
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from abm.errors import ParameterError

_ROUNDS = 4


def as_seed(rng: Any) -> int:
    """A whole number that replays the run, whatever kind of seed was given."""
    if rng is None:
        return secrets.randbits(48)  # few enough digits to survive a spreadsheet
    if isinstance(rng, int | np.integer) and rng >= 0:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**48))
    except (TypeError, ValueError):
        raise ParameterError(f"the seed must be a whole number from 0 up, or a NumPy generator; not {rng!r}") from None


def keyed_generator(key: Any) -> np.random.Generator:
    """A generator for a whole number, a name or a tuple of them. It is made in a fifth of `default_rng`'s time."""
    parts = [part if type(part) in (int, str) else as_seed(part) for part in (key if type(key) is tuple else [key])]
    return np.random.Generator(np.random.PCG64(_HashedSeed(repr(parts).encode())))


class _HashedSeed(ISeedSequence):
    def __init__(self, key: bytes) -> None:
        self.key = key

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.frombuffer(hashlib.shake_256(self.key).digest(8 * n_words), dtype, n_words)


def nth_seed(root: int, stream: str, index: int) -> int:
    """A seed of 32 bits, which any generator takes. Stored results depend on it, so it must never change.

    A hash that short would repeat within 100,000 runs. This is a keyed permutation (a Feistel network), so
    no two indices of one stream share a seed.
    """
    left, right = divmod(index, 2**16)
    for turn in range(_ROUNDS):
        mask = hashlib.blake2s(f"{root}/{stream}/{turn}/{right}".encode(), digest_size=2).digest()
        left, right = right, left ^ int.from_bytes(mask, "big")
    return left * 2**16 + right
