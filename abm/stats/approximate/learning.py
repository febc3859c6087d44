"""Learning from the runs themselves which features of the data tell about the parameters.

The features are weighed by regression, after Fearnhead and Prangle (2012), and the accepted draws are corrected for
what is left of their distance, after Beaumont, Zhang and Balding (2002).
"""

from __future__ import annotations

import math

import numpy as np

from abm.stats.priors import Floats

_RUNS_PER_FEATURE = 20
_MOST_FEATURES = 100
_MOST_TRAINING = 20_000
_FOLDS = 10
_RARE = 0.025
_RIDGES = 10.0 ** np.arange(-9, 3.1, 0.5)


def informative_misses(misses: Floats, scores: Floats) -> tuple[Floats, float]:
    """Each run's miss along the directions that best predict its scores, in posterior standard deviations.

    Also the share of the posterior's variance by which chance in these runs moves the prediction for the data.
    """
    stride = math.ceil(len(misses) / _MOST_TRAINING)
    training = slice(None, None, stride)
    features = _features(misses, misses[training])
    whitening, leverage = _whitening(features[training])
    white = (features[training] - features[training].mean(axis=0)) @ whitening

    centred = scores[training] - scores[training].mean(axis=0)
    # With the squares, a feature counts that gives a parameter's size but not its sign.
    targets = np.hstack([centred, centred**2 - np.mean(centred**2, axis=0)])
    basis = np.linalg.qr(targets)[0] * np.sqrt(len(white))
    _, correlations, directions = np.linalg.svd(white.T @ basis / len(white), full_matrices=False)
    explained = np.minimum(correlations**2, 1 - 1e-6)
    by_chance = (np.sqrt(np.sum(white**2) / len(white)) + 1) ** 2 / len(white)
    telling = max(1, int(np.sum(explained > by_chance)))
    slopes = _held_out_slopes(white, basis @ directions[:telling].T, np.full(len(white), 1 / len(white)))
    return _by_fold(features, whitening @ slopes, stride) / np.sqrt(1 - explained[:telling]), leverage


def adjusted(scores: Floats, misses: Floats, weights: Floats) -> tuple[Floats, float]:
    """The scores as they would be had each run hit the data, and the share of their variance that chance adds."""
    whitening, leverage = _whitening(misses, weights)
    white, centred = (misses - weights @ misses) @ whitening, scores - weights @ scores
    explained = np.sum(((white.T * weights) @ centred) ** 2, axis=0)
    # Slopes that are mere chance would blur a posterior of sharp and separate modes.
    real = explained > (np.sqrt(white.shape[1]) + 2.5) ** 2 * np.sum(weights**2) * (weights @ centred**2)
    moved = scores - _by_fold(misses, whitening @ _held_out_slopes(white, centred, weights)) * real
    return np.clip(moved, scores.min(axis=0), scores.max(axis=0)), leverage


def _held_out_slopes(white: Floats, targets: Floats, weights: Floats) -> Floats:
    """For each fold of the rows, the slopes of a regression on the others.

    Slopes fit their own runs better than they fit the data, which would make intervals too narrow.
    """
    weighted = white.T * weights
    folds = [slice(fold, None, _FOLDS) for fold in range(_FOLDS)]
    squares = np.eye(white.shape[1]) * (1 + 1e-9) - np.array([weighted[:, fold] @ white[fold] for fold in folds])
    products = weighted @ targets - np.array([weighted[:, fold] @ targets[fold] for fold in folds])
    return np.asarray(np.linalg.solve(squares, products), float)


def _by_fold(rows: Floats, slopes: Floats, stride: int = 1) -> Floats:
    """Each row times its own fold's slopes, where every `stride`-th row was trained on."""
    folds = np.arange(len(rows)) // stride % _FOLDS
    products = np.empty((len(rows), slopes.shape[2]))
    for fold, own in enumerate(slopes):
        products[folds == fold] = rows[folds == fold] @ own
    return products


def is_unlike(misses: Floats) -> bool:
    """Whether the data's Mahalanobis distance from these runs is among the greatest of the runs' own.

    A learned distance then leans on details that the model has wrong, and an adjustment extrapolates (Frazier,
    Robert and Rousseau 2020).
    """
    centre, scale = misses.mean(axis=0), misses.std(axis=0)
    varies = scale > 1e-12 * np.abs(centre)
    levels = _pooled(misses[:, varies] / scale[varies], int(np.clip(len(misses) // 5, 1, _MOST_FEATURES)))
    points = np.vstack([levels, np.zeros(levels.shape[1])])  # the data are one more, so all are treated alike
    directions, sizes, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    strangeness = np.sum(directions[:, sizes > 1e-9 * sizes.max(initial=0)] ** 2, axis=1)
    return bool(np.mean(strangeness >= strangeness[-1] * (1 - 1e-9)) <= _RARE)


def oddness(misses: Floats) -> float:
    """The data's mean squared standard score among these runs, each value taken alone."""
    centre, variance = misses.mean(axis=0), misses.var(axis=0)
    return float(np.mean(centre**2 / np.maximum(variance + centre**2 / len(misses), np.finfo(float).tiny)))


def _features(misses: Floats, training: Floats) -> Floats:
    """Levels, spreads and roughness, each less its value for the data. Neighbours are pooled if runs are few."""
    most = int(np.clip(len(training) // _RUNS_PER_FEATURE, 1, _MOST_FEATURES))
    centre, scale = training.mean(axis=0), training.std(axis=0)
    varies = scale > 1e-12 * np.abs(centre)
    if not varies.any():
        return misses[:, :1]
    runs, data = ((misses - centre)[:, varies] / scale[varies]), (-centre[varies] / scale[varies])
    levels = _pooled(runs - data, most)
    spreads = _pooled(np.abs(runs) - np.abs(data), most // 8)
    roughness = _pooled(np.abs(np.diff(runs)) - np.abs(np.diff(data)), most // 16)
    return np.hstack([levels, spreads, roughness])


def _pooled(columns: Floats, most: int) -> Floats:
    count = min(most, columns.shape[1])
    return np.add.reduceat(columns, np.arange(count) * columns.shape[1] // count, axis=1) if count else columns[:, :0]


def _whitening(rows: Floats, weights: Floats | None = None) -> tuple[Floats, float]:
    """A matrix that gives the columns unit variance and no correlation, and the leverage of the origin.

    Real data differ from any model in ways that its runs hardly vary in. Whitening would magnify just those, so it is
    damped until the origin, which stands for the data, is no stranger than the runs themselves.
    """
    shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights
    centre = shares @ rows
    scale = np.sqrt(shares @ (rows - centre) ** 2)
    scale[scale <= 1e-12 * np.abs(centre)] = np.inf
    standard = (rows - centre) / scale
    variances, axes = np.linalg.eigh((standard.T * shares) @ standard)
    precisions = 1 / (np.maximum(variances, 0)[:, None] + _RIDGES)
    of_runs, of_data = (standard @ axes) ** 2 @ precisions, (centre / scale @ axes) ** 2 @ precisions
    ordinary = of_data <= of_runs.max(axis=0)
    ridge = int(ordinary.argmax()) if ordinary.any() else -1
    return axes / scale[:, None] * np.sqrt(precisions[:, ridge]), float(of_data[ridge] * np.sum(shares**2))
