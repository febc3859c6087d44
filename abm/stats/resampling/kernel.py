"""The compiled loop of the bootstrap. It is a module of its own so that small jobs need not import Numba."""

import contextlib

import numba
import numpy as np
from numpy.typing import NDArray

_U = np.uint64


@numba.njit(nogil=True, error_model="numpy")  # type: ignore[untyped-decorator]
def resampled_sums(
    values: NDArray[np.float64], edges: NDArray[np.intp], state: NDArray[np.uint64], sums: NDArray[np.float64]
) -> None:
    """Fill `sums` with totals of `values`, resampled between each pair of `edges`.

    The positions are those that NumPy's `integers` would draw from an SFC64 generator in this `state`: each half
    of a word gives one, by Lemire's multiply-and-reject (2019).
    """
    a, b, c, counter = state[0], state[1], state[2], state[3]
    half, low_half = _U(32), _U(0xFFFFFFFF)
    spare, has_spare = _U(0), False
    for resample in range(len(sums)):
        first = second = 0.0
        for stratum in range(len(edges) - 1):
            own = values[edges[stratum] : edges[stratum + 1]]
            left, size = len(own), _U(len(own))
            if left == 1:
                first += own[0]
                continue
            biased = np.uint32(_U(2**32) % size)
            if has_spare and np.uint32(spare * size) >= biased:
                first, left = first + own[spare * size >> half], left - 1
            has_spare = False
            while left:
                word = a + b + counter
                a, b, c = b ^ b >> _U(11), c + (c << _U(3)), (c << _U(24) | c >> _U(40)) + word
                counter += _U(1)
                one, other = (word & low_half) * size, (word >> half) * size
                if np.uint32(one) >= biased:
                    first, left = first + own[one >> half], left - 1
                    if not left:
                        spare, has_spare = word >> half, True
                        break
                if np.uint32(other) >= biased:
                    second, left = second + own[other >> half], left - 1
        sums[resample] = first + second


# The loop uses nothing from outside this file, so Numba's key covers all of it.
with contextlib.suppress(RuntimeError):  # no folder can be written to, as in some containers
    resampled_sums.enable_caching()
