"""The discriminant axes of `Fisherfaces`, for each kind of features."""

import numpy as np

from pylda._model.covariance import pooled_covariance
from pylda._model.discriminant import Discriminant, solve
from pylda._model.linear_map import LinearMap
from pylda._model.options import Options, priors_of
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics

# With this many degrees of freedom per pixel that varies, pixels need no shrinkage.
_PLENTIFUL_FREEDOM = 5


def pixel_axes(statistics: Statistics, count: int | None) -> LinearMap:
    """Stored recognisers are fitted again on enrolling, so this does not follow LDA's default."""
    moments = statistics.moments
    varying = np.count_nonzero((moments.squares > 0) | (np.ptp(moments.means, axis=0) > 0))
    is_scarce = statistics.size - len(statistics.classes) < _PLENTIFUL_FREEDOM * varying
    solution = _solved(statistics, Options(shrinkage="auto" if is_scarce else 0))
    return LinearMap(solution.mean, solution.axes[:, :count].T)


def gabor_axes(statistics: Statistics, count: int | None) -> LinearMap:
    """On these features OAS is as accurate as LDA's default rule, and takes one factorisation."""
    if statistics.moments.squares.any():
        solution = _solved(statistics, Options(shrinkage="auto"))
    else:
        # With one picture each, scaling by what little is known would blow up chance agreements.
        solution = _solved(statistics, Options(shrinkage=1), np.ones(statistics.n_features))
    # Dividing by the root of its spread keeps a leading axis from deciding every cosine. The sum
    # puts people's centres about 1 from the origin, so that distances compare between fits.
    spreads = np.sqrt(solution.priors @ solution.centres**2)
    scales = np.sqrt(spreads * spreads.sum())
    axes = solution.axes / np.where(scales > 0, scales, 1)
    return LinearMap(solution.mean, axes[:, :count].T)


def _solved(statistics: Statistics, options: Options, target: Array | None = None) -> Discriminant:
    covariance = pooled_covariance(statistics, options, target)
    return solve(covariance, priors_of(options, statistics), options)
