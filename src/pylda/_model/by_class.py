"""The ways to make a `CovarianceModel` class by class, which need a second look at the rows."""

import copy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn import clone, config_context

from pylda import _core
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.rows import in_memory
from pylda._inputs.weights import are_counts
from pylda._model.covariance import CovarianceModel, pooled_covariance
from pylda._model.options import CovarianceEstimator, Options
from pylda._runtime.arrays import Array
from pylda._runtime.memory import allocate
from pylda._statistics.statistics import Statistics, tall_statistics, wide_statistics

# Keeps the mean of a class whose covariance is to count for nothing.
_NEGLIGIBLE_WEIGHT = 1e-30


def covariance_by_class(
    data: LabelledRows, statistics: Statistics, priors: Array, options: Options
) -> CovarianceModel:
    """Σ = Σₖ pₖ Cₖ, where Cₖ is the covariance of class k as the options shrink or estimate it."""
    if options.covariance_estimator is not None:
        estimated = _estimated(data.loaded(), statistics, priors, options.covariance_estimator)
        model = pooled_covariance(estimated, replace(options, shrinkage=0.0))
        rank = pooled_covariance(statistics, Options("svd", tol=options.tol)).factored.rank
        return replace(model, rank=rank)
    shares, added = priors, None
    if options.shrinkage == "auto":
        fitted = _core.ledoit_wolf(data.loaded().for_kernels(), statistics.weight_unit)
        # Ledoit–Wolf finds no error in a class of two rows. Pooled OAS takes over from it.
        if priors @ (fitted.amounts == 0) < 0.5:
            shares, added = priors * (1 - fitted.amounts), np.einsum("c,cd", priors, fitted.added)
            options = replace(options, shrinkage=float(priors @ fitted.amounts))
    return pooled_covariance(reweighted(data, statistics, shares), options, added)


def reweighted(data: LabelledRows, statistics: Statistics, shares: Array) -> Statistics:
    """The statistics of the same rows, with the classes' weights in proportion to ``shares``."""
    factors = np.maximum(shares, _NEGLIGIBLE_WEIGHT) / statistics.moments.counts
    factors /= factors.max()
    if factors.min() > 1 - 1e-14:
        return statistics
    data = statistics.wide_rows or data
    weights = factors[data.labels.codes] * (1 if data.weights is None else data.weights)
    gather = wide_statistics if statistics.wide_rows else tall_statistics
    return gather(replace(data, weights=weights)).standing_for(statistics.size)


def class_covariances(data: LabelledRows, template: CovarianceEstimator) -> Iterator[Array]:
    """What the estimator finds in each class of some `loaded` rows."""
    if not are_counts(data.weights):
        raise ValueError("With covariance_estimator, sample_weight must hold whole numbers.")
    X, unfitted = in_memory(data.rows), clone(template, safe=False)
    if type(unfitted).__module__.startswith("sklearn.covariance."):
        unfitted.store_precision = False  # Inverting each class's matrix is most of the time.
    for code in range(len(data.labels.classes)):
        members = np.flatnonzero(data.labels.codes == code)
        if data.weights is not None:
            members = members.repeat(data.weights[members].astype(np.intp))
        estimator = copy.deepcopy(unfitted)
        with config_context(assume_finite=True):
            estimator.fit(X[members])
        if not hasattr(estimator, "covariance_"):
            raise ValueError(f"{type(estimator).__name__} does not have a covariance_ attribute")
        yield np.atleast_2d(estimator.covariance_)


def _estimated(
    data: LabelledRows, statistics: Statistics, priors: Array, estimator: CovarianceEstimator
) -> Statistics:
    """Statistics like these, whose Sw / n is Σₖ pₖ Cₖ."""
    d, moments = statistics.n_features, statistics.moments
    within = allocate((d, d), np.dtype(np.float64), "the covariance")
    within.fill(0)
    for prior, covariance in zip(priors, class_covariances(data, estimator), strict=True):
        within += statistics.size * prior * covariance
    estimated = _core.Moments(moments.counts, moments.origin, moments.means, within)
    return Statistics(statistics.classes, estimated, statistics.n_rows, weights_are_counts=True)
