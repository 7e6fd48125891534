"""Computes the `Summary` of a fitted LDA."""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

from pylda import _core
from pylda._inputs.labelled import LabelledRows
from pylda._model.covariance import kernel_options, pooled_covariance
from pylda._model.discriminant import Discriminant, solve
from pylda._model.features import loadings, varying_features, within_squares
from pylda._model.options import Options, priors_of
from pylda._model.significance import box_m, compute_wilks_tests, feature_tests
from pylda._model.summary import Summary
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics, statistics_of

_TEXTBOOK = Options(shrinkage=0.0, unbiased=True)
# Past this, a table with a cell for each pair of groups is mostly a way to fill the memory.
_MOST_PAIRED_GROUPS = 2000
# In standard deviations. Rounding the rows to float32 moves a class mean by less.
_SAME_MEAN = 1e-3


def summarise(
    solution: Discriminant,
    options: Options,
    statistics: Statistics | None,
    names: Array | None,
    data: LabelledRows | None = None,
) -> Summary:
    """``data`` are the training rows, `loaded`."""
    if data is not None:
        statistics = _statistics_of_training_rows(data, solution)
    features, shrinkage = _distinct_names(names, len(solution.mean)), solution.covariance.shrinkage
    shrunk = [
        f"The axes, eigenvalues and distances are those of the model's own covariance, which is "
        f"shrunk by {shrinkage:.3g}."
    ] * bool(shrinkage)
    if statistics is None:
        lacking = "Tests, group sizes and loadings need a model saved with resumable=True."
        return Summary(**_of_solution(solution, features), notes=[*shrunk, lacking])

    d = int(varying_features(statistics).sum())
    notes, tests = shrunk, {}
    if (rank := solution.covariance.rank) < d:
        notes.append(
            "Wilks' tests, Box's M and the leave-one-out table do not apply: the within-class "
            f"scatter is singular (rank {rank} of {d})."
        )
    else:
        covariance = pooled_covariance(statistics, _TEXTBOOK)
        textbook = solve(covariance, priors_of(_TEXTBOOK, statistics), _TEXTBOOK)
        priors = solution.priors[_has_rows(solution)]
        if shrinkage and options.shrinkage is None and options.covariance_estimator is None:
            notes = [
                "These are the textbook figures. With so few rows the model itself predicts with "
                f"a covariance shrunk by {shrinkage:.3g}."
            ]
            solution = solve(covariance, priors, _TEXTBOOK)
        own, plain = _eigenvalues(solution), _eigenvalues(textbook)
        if own.shape != plain.shape or not np.allclose(own, plain):
            notes.append("The tests are for the textbook axes: no shrinkage and no priors.")
        tests = compute_wilks_tests(plain, statistics, d, notes)
        if data is not None:
            tests |= _of_rows(data, statistics, priors, notes)

    if not statistics.weights_are_counts:
        notes.append("There are no p-values: with fractional sample weights the tests do not hold.")
    if data is not None and _core.find_first_copies(data.for_kernels()).size:
        notes.append(
            "Some samples are identical. The tests count them as independent observations, so "
            "remove any that are copies. Leave-one-out holds them out together."
        )
    standardised = solution.axes * np.sqrt(within_squares(statistics) / solution.divisor)[:, None]
    return Summary(
        **_of_solution(solution, features),
        standardised_coefficients=_by_feature(features, standardised),
        structure_loadings=_by_feature(features, loadings(statistics, solution.axes)),
        group_sizes=statistics.counts.tolist(),
        feature_tests=feature_tests(statistics, features),
        notes=notes,
        **tests,
    )


def _has_rows(solution: Discriminant) -> Array:
    """A stream may have been told of classes that it has not seen."""
    return ~np.isnan(solution.relative_means[:, 0])


def _eigenvalues(solution: Discriminant) -> Array:
    return solution.eigenvalues * solution.n_rows / solution.divisor


def _distinct_names(names: Array | None, d: int) -> list[str]:
    features = [f"x{j}" for j in range(d)] if names is None else names.tolist()
    return features if len(set(features)) == d else [f"{n} ({j})" for j, n in enumerate(features)]


def _by_feature(features: list[str], values: Array) -> dict[str, list[float]]:
    return dict(zip(features, values.tolist(), strict=True))


def _statistics_of_training_rows(data: LabelledRows, solution: Discriminant) -> Statistics:
    statistics, seen = statistics_of(data), _has_rows(solution)
    if statistics.size == solution.n_rows and np.array_equal(
        statistics.classes, solution.classes[seen]
    ):
        means, spread = solution.means[seen], np.sqrt(within_squares(statistics) / statistics.size)
        if np.allclose(statistics.means, means, rtol=1e-6, atol=_SAME_MEAN * spread):
            return statistics
    raise ValueError(
        "summary(X, y) needs the rows that the model was fitted on, without weights, but these "
        "differ in their number, classes or means. To test on other rows, use score or evaluate."
    )


def _of_solution(solution: Discriminant, features: list[str]) -> dict[str, Any]:
    eigenvalues, seen = _eigenvalues(solution), _has_rows(solution)
    # R and SPSS give the scores unit variance under the unbiased covariance.
    unbiased = np.sqrt((solution.n_rows - seen.sum()) / solution.divisor)
    coefficients, distances = unbiased * solution.axes, None
    if seen.sum() <= _MOST_PAIRED_GROUPS:
        distances = squareform(pdist(unbiased * solution.centres[seen], "sqeuclidean")).tolist()
    return {
        "axes": [f"LD{axis + 1}" for axis in range(len(eigenvalues))],
        "eigenvalues": eigenvalues.tolist(),
        "variance_shares": solution.variance_ratios.tolist(),
        "canonical_correlations": np.sqrt(eigenvalues / (1 + eigenvalues)).tolist(),
        "raw_coefficients": _by_feature(features, coefficients),
        "constants": (-np.einsum("d,dk", solution.mean, coefficients)).tolist(),
        "groups": list(map(str, solution.classes[seen].tolist())),
        "priors": solution.priors[seen].tolist(),
        "group_means": _by_feature(features, solution.means[seen].T),
        "group_distances": distances,
    }


def _of_rows(
    data: LabelledRows, statistics: Statistics, priors: Array, notes: list[str]
) -> dict[str, Any]:
    c, entries = len(priors), dict[str, Any](box_m=box_m(data))
    if entries["box_m"] is None:
        notes.append("Box's M does not apply: the covariance of a group is singular.")
    if statistics.size - c <= varying_features(statistics).sum():
        notes.append("There is no leave-one-out table: without any one row, Sw is singular.")
    elif c <= _MOST_PAIRED_GROUPS:
        posteriors = _core.leave_one_out(
            statistics.for_kernels(), data.for_kernels(), kernel_options(_TEXTBOOK), priors
        )
        cells = c * data.labels.codes + posteriors.argmax(axis=1)
        entries["leave_one_out"] = np.bincount(cells, minlength=c * c).reshape(c, c).tolist()
    return entries
