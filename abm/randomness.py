"""The random stream that rules draw from: the standard library's interface, the same in both engines."""

from __future__ import annotations

import copy
import hashlib
import math
import operator
import random
import secrets
import threading
from collections.abc import MutableSequence, Sequence
from typing import Any, TypeVar

import numpy as np

from abm.engine.hints import usually
from abm.engine.markers import Component, Vector, rare, unchecked

T = TypeVar("T")
LANES, WORDS = 4, 2048
_SMALL = 2**31
_NO_LANES: Vector = np.zeros(0, np.longlong).data
_NO_WORDS: Vector = np.zeros(0, np.uint32).data
_UNCHANGING = (int, tuple)
_NUMPY = np.random.SFC64(0)
_NUMPY_STATE = _NUMPY.state
_NUMPY_IN_USE = threading.Lock()


class Random(Component, random.Random):
    """A `random.Random`. The distributions not written here are inherited, and compile as they are.

    It draws 32-bit words from a buffer that four SFC64 generators fill side by side, which lets compiled code
    step all four in each instruction.
    """

    def __init__(self, seed: Any = None) -> None:
        self.seed(seed)

    def seed(self, a: Any = None, version: int = 2) -> None:
        # Most streams, such as those of reporters, are never drawn from, so the work waits for `_start`.
        self.key = a if type(a) in _UNCHANGING else secrets.randbits(256) if a is None else _plain(a)
        self.lanes, self.words, self.left = _NO_LANES, _NO_WORDS, 0

    def _start(self) -> bool:
        """Returns whether that was still to do."""
        if self.lanes is not _NO_LANES:
            return False
        # A hash gives unrelated streams for related seeds, and is the same in every version of Python.
        state = hashlib.shake_256(repr(self.key).encode()).digest(8 * 4 * LANES)
        self.lanes = memoryview(bytearray(state)).cast("q")  # each generator's a, then b, c and counter
        self.words = np.empty(WORDS, np.uint32).data
        return True

    def getstate(self) -> tuple[Any, ...]:
        self._start()
        return self.lanes.tobytes(), self.words[: self.left].tobytes()

    def setstate(self, state: tuple[Any, ...]) -> None:
        self.seed(0)
        self._start()
        lanes, words = np.frombuffer(state[0], np.int64), np.frombuffer(state[1], np.uint32)
        self.left = len(words)
        np.asarray(self.lanes)[:], np.asarray(self.words)[: self.left] = lanes, words

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (0,), self.getstate()

    __setstate__ = setstate  # type: ignore[assignment]

    def _fill(self) -> None:
        """Fill `words` with NumPy's SFC64. Compiled code has the same generator in vector instructions."""
        self._start()
        lanes = np.asarray(self.lanes).view(np.uint64).reshape(4, LANES)
        drawn = np.asarray(self.words).view(np.uint64).reshape(-1, LANES)
        with _NUMPY_IN_USE:
            for lane in range(LANES):
                _NUMPY.state = {**_NUMPY_STATE, "state": {"state": lanes[:, lane]}}
                drawn[:, lane] = _NUMPY.random_raw(len(drawn))
                lanes[:, lane] = _NUMPY.state["state"]["state"]

    @rare
    def _refill(self) -> int:
        self._fill()
        return WORDS

    @unchecked
    def _word(self) -> int:
        self.left = left = (self.left or self._refill()) - 1
        return self.words[left]  # type: ignore[no-any-return]

    @unchecked
    def _bits(self) -> int:
        """63 random bits."""
        return self._word() << 31 | self._word() >> 1

    @unchecked
    def _below(self, n: int) -> int:
        """Exactly uniform on range(n), for 0 < n <= 2**31, by Lemire's multiply-and-reject (2019)."""
        self.left = left = (self.left or self._refill()) - 1  # `_word`, without the interpreter's cost of a call
        product: int = self.words[left] * n
        if product & 0xFFFFFFFF < n:
            product = self._unbiased(product, n)
        return product >> 32

    @rare
    @unchecked
    def _unbiased(self, product: int, n: int) -> int:
        while product & 0xFFFFFFFF < 0x100000000 % n:
            product = self._word() * n
        return product

    @unchecked
    def _many_below(self, n: int, drawn: Vector, count: int) -> None:
        """Put `count` draws like `_below(n)` in a vector, in a loop that compiles to vector instructions."""
        bound = n & 0xFFFFFFFF
        biased = 0x100000000 % n
        done = 0
        while done < count:
            left = self.left or self._refill()
            words = self.words
            taken = min(left, count - done)
            self.left = left = left - taken
            shift, margins = left - done, 0
            for i in range(done, done + taken):
                product = words[i + shift] * bound
                drawn[i] = product >> 32
                margins |= (product & 0xFFFFFFFF) - biased  # negative if any draw must be rejected
            end = done + taken
            for i in range(done, end if margins < 0 else done):
                if (words[i + shift] * bound) & 0xFFFFFFFF < biased:
                    end -= 1
                else:
                    drawn[i - (done + taken - end)] = drawn[i]
            done = end

    def _randbelow(self, n: int) -> int:
        if n <= _SMALL:
            return self._below(n)
        return self._far_below(n)

    @rare
    def _far_below(self, n: int) -> int:
        width = n.bit_length()
        while (drawn := self.getrandbits(width)) >= n:
            pass
        return drawn

    def getrandbits(self, k: int) -> int:
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        drawn = 0
        while k > 0:
            taken = min(k, 63)
            drawn = drawn << taken | self._bits() >> (63 - taken)
            k -= taken
        return drawn

    @unchecked
    def random(self) -> float:
        if usually(self.left >= 2):
            self.left = left = self.left - 2
            high, low = self.words[left + 1], self.words[left]
        else:
            high, low = self._word(), self._word()
        return (high << 21 | low >> 11) * 2.0**-53  # type: ignore[no-any-return]

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        first = 0 if stop is None else operator.index(start)
        end = operator.index(start if stop is None else stop)
        count = -((first - end) // operator.index(step))
        if count <= 0:
            raise ValueError(f"empty range in randrange({first}, {end}, {step})")
        return first + step * self._randbelow(count)

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Sequence[T]) -> T:  # type: ignore[override]
        count = len(seq)
        if count == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._randbelow(count)]

    def choices(  # type: ignore[override]
        self,
        population: Sequence[T],
        weights: Sequence[float] | None = None,
        *,
        cum_weights: Sequence[float] | None = None,
        k: int = 1,
    ) -> list[T]:
        if weights is None and cum_weights is None:
            return [self.choice(population) for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        totals = [0.0]
        for weight in weights if cum_weights is None else cum_weights:  # type: ignore[union-attr]
            totals.append(float(weight) + (totals[-1] if cum_weights is None else 0.0))
            if totals[-1] < totals[-2]:
                raise ValueError("Weights must not be negative")
        if len(totals) != len(population) + 1:
            raise ValueError("The number of weights does not match the population")
        if not 0.0 < totals[-1] < math.inf:
            raise ValueError("Total of weights must be finite and greater than zero")
        return [population[_interval(totals, self.random() * totals[-1])] for _ in range(k)]

    def sample(self, population: Sequence[T], k: int, *, counts: Any = None) -> list[T]:
        count = len(population)
        if counts is not None:
            return self.sample([population[i] for i in range(count) for _ in range(counts[i])], k)
        if not 0 <= k <= count:
            raise ValueError("Sample larger than population or is negative")
        if k * k < count:  # few enough that checking for repeats beats listing the population
            picks = [self._randbelow(count) for _ in range(min(k, 1))]
            while len(picks) < k:
                if (pick := self._randbelow(count)) not in picks:
                    picks.append(pick)
        else:
            picks = list(range(count))
            self._shuffle(picks, count)
        return [population[picks[i]] for i in range(k)]

    def shuffle(self, x: MutableSequence[Any]) -> None:
        self._shuffle(x, len(x))

    @unchecked
    def _shuffle(self, items: Any, count: int) -> None:
        for i in range(count - 1, 0, -1):
            j = self._below(i + 1)
            items[i], items[j] = items[j], items[i]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        # The inherited one keeps a spare value between calls, outside the stream's state.
        return self.normalvariate(mu, sigma)

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        u = self.random()
        if high == low:
            return float(low)
        peak = 0.5 if mode is None else (mode - low) / (high - low)
        if u <= peak:
            return low + (high - low) * math.sqrt(u * peak)
        return high - (high - low) * math.sqrt((1.0 - u) * (1.0 - peak))


def _plain(seed: Any) -> Any:
    return seed.item() if isinstance(seed, np.generic) else copy.copy(seed)


def _interval(totals: list[float], value: float) -> int:
    """The last i with totals[i] <= value, short of the end. `bisect` does not compile."""
    low, high = 0, len(totals) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if totals[middle] <= value:
            low = middle
        else:
            high = middle
    return low
