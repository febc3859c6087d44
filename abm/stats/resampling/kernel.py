"""The compiled loop of the bootstrap. It is a module of its own so that small jobs need not import Numba."""

import numba
import numpy as np
from numpy.typing import NDArray

_U = np.uint64


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def resampled_sums(
    values: NDArray[np.float64], edges: NDArray[np.intp], state: NDArray[np.uint64], sums: NDArray[np.float64]
) -> None:
    """Fill `sums` with totals of `values`, resampled between each pair of `edges`.

    `state` is that of NumPy's SFC64, and is left as it was. Each word gives two positions, by Lemire's
    multiply-and-reject (2019), so they are exactly uniform.
    """
    a, b, c, counter = state[0], state[1], state[2], state[3]
    half, low_half = _U(32), _U(0xFFFFFFFF)
    for resample in range(len(sums)):
        first = second = 0.0
        for stratum in range(len(edges) - 1):
            start, left = _U(edges[stratum]), edges[stratum + 1] - edges[stratum]
            size = _U(left)
            biased = (low_half + _U(1)) % size
            while left > 0:
                word = a + b + counter
                a, b, c, counter = (
                    b ^ b >> _U(11),
                    c + (c << _U(3)),
                    (c << _U(24) | c >> _U(40)) + word,
                    counter + _U(1),
                )
                one, other = (word & low_half) * size, (word >> half) * size
                if one & low_half < biased or other & low_half < biased:
                    continue
                first += values[start + (one >> half)]
                left -= 2
                if left < 0:
                    break
                second += values[start + (other >> half)]
        sums[resample] = first + second
