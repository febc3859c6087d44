"""Where the next parameters are drawn from.

The sampler works on normal scores: a parameter is its prior's quantile at Φ(score). Every prior is then a standard
normal, so no proposal falls outside its limits, and discrete parameters need no kernel of their own.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from abm.stats.priors import Floats

_KERNELS = 32
_NEIGHBOURS = 0.25  # the share of the accepted draws that shapes a local kernel
_MOST_SHAPING = 2000
_ROWS_AT_ONCE = 1024
_NARROWEST = 1e-20  # a variance: doubles can hardly tell closer scores apart


class Mixture:
    """Normal kernels of equal weight."""

    def __init__(self, centres: Floats, covariances: Floats) -> None:
        variances, axes = np.linalg.eigh(covariances)
        spreads = np.sqrt(np.maximum(variances, np.maximum(1e-12 * variances[:, -1:], _NARROWEST)))
        self._centres = centres
        self._colouring, self._whitening = axes * spreads[:, None, :], axes.mT / spreads[:, :, None]
        self._log_heights = -np.log(spreads).sum(axis=1) - np.log(len(centres))

    @classmethod
    def standard(cls, dimensions: int) -> Mixture:
        return cls(np.zeros((1, dimensions)), np.eye(dimensions)[None])

    @classmethod
    def around(cls, guides: Sequence[tuple[Floats, Floats]], generator: np.random.Generator) -> Mixture:
        """An equal number of kernels for each guide, which is scores and their weights."""
        parts = [_kernels(scores, weights, _KERNELS // len(guides), generator) for scores, weights in guides]
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))

    def sample(self, count: int, generator: np.random.Generator) -> Floats:
        kernels = generator.integers(len(self._centres), size=count)
        scores = generator.standard_normal((count, self._centres.shape[1]))
        for kernel, (centre, colouring) in enumerate(zip(self._centres, self._colouring, strict=True)):
            chosen = kernels == kernel
            scores[chosen] = centre + scores[chosen] @ colouring.T
        return scores

    def log_density(self, scores: Floats) -> Floats:
        """Up to the constant that all mixtures of these dimensions share."""
        densities = np.empty(len(scores))
        for at in range(0, len(scores), _ROWS_AT_ONCE):
            white = self._whitening @ scores[at : at + _ROWS_AT_ONCE].T
            white -= self._whitening @ self._centres[:, :, None]
            logs = self._log_heights[:, None] - 0.5 * np.einsum("kdn,kdn->kn", white, white)
            highest = logs.max(axis=0)
            densities[at : at + _ROWS_AT_ONCE] = highest + np.log(np.exp(np.maximum(logs - highest, -50)).sum(axis=0))
        return densities


def _kernels(scores: Floats, weights: Floats, count: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
    """Local kernels, which follow ridges and separate modes, and wide ones, which keep the tails covered."""
    cloud = scores[generator.choice(len(scores), min(4 * len(scores) + count, _MOST_SHAPING), p=weights)]
    spread = np.atleast_2d(np.cov(cloud, rowvar=False))
    offsets = cloud[None] - cloud[:count, None]
    lengths = np.sum(offsets @ np.linalg.pinv(spread, hermitian=True) * offsets, axis=2)
    nearest = np.argsort(lengths, axis=1)[:, : int(_NEIGHBOURS * len(cloud))]
    near = np.take_along_axis(offsets, nearest[:, :, None], axis=1)
    covariances = near.transpose(0, 2, 1) @ near / near.shape[1] + spread / 400
    covariances[::2] = spread
    return cloud[:count], covariances
