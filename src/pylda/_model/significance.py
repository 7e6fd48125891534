"""The classical tests that go with a discriminant analysis. Each gives entries of a `Summary`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc, fdtri, polygamma

from pylda import _core
from pylda._inputs.labelled import LabelledRows
from pylda._model.features import between_squares, within_squares
from pylda._model.summary import BoxM, FeatureTest
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics

# Rao's F is used where its 5% test rejects between 4% and 6% of Gaussian noise.
_NOMINAL_LEVEL, _MAX_LEVEL_ERROR = 0.05, 0.01


class _ShiftedChiSquare(NamedTuple):
    """The distribution of ``shift + scale`` · χ²(``degrees_of_freedom``)."""

    shift: Array
    scale: Array
    degrees_of_freedom: Array

    def compute_p_value(self, statistic: ArrayLike) -> Array:
        chi_square = (np.asarray(statistic) - self.shift) / self.scale
        return chdtrc(self.degrees_of_freedom, np.maximum(chi_square, 0))


def _match_cumulants(mean: Array, variance: Array, third: Array) -> _ShiftedChiSquare:
    """Return the shifted χ² distribution with these first three cumulants (Pearson, 1959)."""
    scale = third / (4 * variance)
    degrees_of_freedom = variance / (2 * scale**2)
    return _ShiftedChiSquare(mean - scale * degrees_of_freedom, scale, degrees_of_freedom)


def _compute_log_chi_square_cumulants(degrees_of_freedom: Array) -> Array:
    """Return the first three cumulants of −log(χ²/2), along a new first axis."""
    return np.array([(-1) ** (k + 1) * polygamma(k, degrees_of_freedom / 2) for k in range(3)])


def compute_wilks_tests(
    eigenvalues: Array, statistics: Statistics, d: int, notes: list[str]
) -> dict[str, Any]:
    """Test Λᵢ = Π 1/(1 + λⱼ) over j ≥ i, for each axis i and ``d`` varying features."""
    c, removed = len(statistics.classes), np.arange(len(eigenvalues))
    nu, p, q = statistics.size - c, d - removed, c - 1 - removed
    minus_log_lambda = np.log1p(eigenvalues[::-1]).cumsum()[::-1]
    multiplier = statistics.size - 1 - (d + c) / 2
    # Rao's F, which is exact if p or q is at most 2.
    power = np.sqrt(np.where(p * q > 2, ((p * q) ** 2.0 - 4) / np.maximum(p**2 + q**2 - 5, 1), 1))
    numerator, denominator = p * q, multiplier * power - p * q / 2 + 1
    f = np.expm1(minus_log_lambda / power) * denominator / numerator
    entries = {
        "wilks_lambda": np.exp(-minus_log_lambda).tolist(),
        "chi_square": (multiplier * minus_log_lambda).tolist(),
        "degrees_of_freedom": numerator.tolist(),
        "f_values": f.tolist(),
        "denominator_degrees_of_freedom": denominator.tolist(),
    }
    if not statistics.weights_are_counts:
        return entries

    # Under the null hypothesis, Λᵢ is the product of p independent beta variables.
    j, cumulants = np.arange(d), _compute_log_chi_square_cumulants
    sums = np.cumsum(cumulants(nu - j) - cumulants(nu + c - d + j), axis=1)
    null = _match_cumulants(*sums[:, p - 1])
    critical_f = fdtri(numerator, denominator, 1 - _NOMINAL_LEVEL)
    level = null.compute_p_value(power * np.log1p(critical_f * numerator / denominator))
    is_accurate = abs(level - _NOMINAL_LEVEL) < _MAX_LEVEL_ERROR
    if not is_accurate.all():
        notes.append(
            f"Rao's F is inaccurate for {d} features, {c} groups and {statistics.size:g} samples. "
            "Where it is, the p-value comes from the exact cumulants of Wilks' lambda."
        )
    p_values = np.where(
        is_accurate, fdtrc(numerator, denominator, f), null.compute_p_value(minus_log_lambda)
    )
    return entries | {"p_values": p_values.tolist()}


def feature_tests(statistics: Statistics, names: list[str]) -> dict[str, FeatureTest]:
    """A one-way analysis of variance of each feature that varies within the classes."""
    c, within = len(statistics.classes), within_squares(statistics)
    tested, freedom = np.flatnonzero(within > 0), [c - 1, statistics.size - c]
    ratios = between_squares(statistics)[tested] / within[tested]
    f = ratios * freedom[1] / freedom[0]
    p_values = fdtrc(*freedom, f) if statistics.weights_are_counts else np.full(len(f), None)
    columns = (column.tolist() for column in (tested, 1 / (1 + ratios), f, p_values))
    return {
        names[j]: FeatureTest(wilks_lambda=wilks, f=value, degrees_of_freedom=freedom, p_value=p)
        for j, wilks, value, p in zip(*columns, strict=True)
    }


def box_m(data: LabelledRows) -> BoxM | None:
    """Box's (1949) test that the classes share a covariance, for rows that are `loaded`."""
    if (m := _core.box_m(data.for_kernels())) is None:
        return None
    each, d = np.bincount(data.labels.codes) - 1, data.rows.shape[1]
    c = len(each)
    bias = ((1 / each).sum() - 1 / each.sum()) * (2 * d * d + 3 * d - 1) / (6 * (d + 1) * (c - 1))
    chi_square, freedom = float(m * (1 - bias)), (c - 1) * d * (d + 1) // 2
    p_value = float(_approximate_box_m_null(each, d).compute_p_value(m))
    return BoxM(m=m, chi_square=chi_square, degrees_of_freedom=freedom, p_value=p_value)


def _approximate_box_m_null(class_degrees: Array, d: int) -> _ShiftedChiSquare:
    """Match M's exact cumulants. Box's own χ² rejects too often unless each νₖ is far above d.

    M is independent of the pooled scatter, so each cumulant of Σ −νₖ log|Sₖ| is that of M plus that
    of −ν log|S|. Each determinant is a product of d independent χ² variables.
    """
    degrees, class_counts = np.unique(class_degrees, return_counts=True)
    nu, signs = np.append(degrees, class_degrees.sum()).astype(float), np.append(class_counts, -1)
    cumulants = _compute_log_chi_square_cumulants(nu[:, None] - np.arange(d)).sum(axis=2)
    cumulants[0] += d * np.log(nu / 2)
    return _match_cumulants(*(signs * cumulants * nu ** np.arange(1, 4)[:, None]).sum(axis=1))
