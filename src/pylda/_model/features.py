"""What the statistics say of each feature."""

import numpy as np

from pylda import _core
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics


def _between_factor(statistics: Statistics) -> Array:
    """H, with Sb = HᵀH."""
    counts, means = statistics.counts, statistics.moments.means
    return np.sqrt(counts)[:, None] * (means - np.average(means, axis=0, weights=counts))


def within_squares(statistics: Statistics) -> Array:
    return (statistics.weight_unit * statistics.moments.squares).clip(min=0)


def between_squares(statistics: Statistics) -> Array:
    return (_between_factor(statistics) ** 2).sum(axis=0)


def varying_features(statistics: Statistics) -> Array:
    return within_squares(statistics) + between_squares(statistics) > 0


def loadings(statistics: Statistics, axes: Array) -> Array:
    """The within-class correlation of each feature with each axis."""
    products = statistics.for_kernels().within_times(axes)
    scale = np.sqrt(np.outer(within_squares(statistics), (products * axes).sum(axis=0).clip(min=0)))
    return np.divide(products, scale, np.zeros(axes.shape), where=scale > 0).clip(-1, 1)


def patterns(statistics: Statistics, weights: Array) -> Array:
    """The covariance of the features with the score that each row of ``weights`` gives."""
    between = _between_factor(statistics)
    within = statistics.for_kernels().within_times(weights.T).T
    total = within + _core.times_transpose(_core.times_transpose(weights, between), between.T)
    return total / (statistics.size - 1)
