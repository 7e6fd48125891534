"""Checks a fitted model against the NumPy reference."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pylda import reference
from pylda._estimators.base import checked_rows, learned_by
from pylda._estimators.classifier import edits_of
from pylda._estimators.lda import LinearDiscriminantAnalysis
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.rows import in_memory
from pylda._inputs.weights import as_priors
from pylda._model.by_class import class_covariances
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import BLOCK_BYTES
from pylda._runtime.text import format_table
from pylda._statistics.statistics import Statistics, statistics_of

_DOUBLE_TOLERANCE, _SINGLE_TOLERANCE = 1e-9, 1e-5
# However ill-conditioned the problem, a model that is further off than this is of no use.
_LOOSEST_TOLERANCE = 0.1
_EPSILON = float(np.finfo(np.float64).eps)
_CHECKS = ("scatter", "eigenvalues", "subspace", "posteriors")


@dataclass(frozen=True, repr=False)
class Validation:
    """How far a model is from the reference.

    Attributes
    ----------
    scatter : float
        The largest difference in the class means and in Sw, on standardised features.
    eigenvalues : float
        The largest difference, relative to the largest eigenvalue.
    subspace : float
        How far the axes are from spanning the reference's, and from whitening Σ and Sb.
    posteriors : float
        The largest difference in any posterior.
    tolerance : float
        1e-9, or 1e-5 for float32 rows and for wide 8-bit ones under the default solver; more only
        where the problem is so ill-conditioned that float64 cannot give that.
    ok : bool
        Whether every difference is within the tolerance.
    """

    scatter: float
    eigenvalues: float
    subspace: float
    posteriors: float
    tolerance: float

    @property
    def ok(self) -> bool:
        return all(getattr(self, check) <= self.tolerance for check in _CHECKS)

    def __repr__(self) -> str:
        differences = {check: getattr(self, check) for check in _CHECKS}
        rows = [
            [check, f"{difference:.1e}", "ok" if difference <= self.tolerance else "FAILED"]
            for check, difference in differences.items()
        ]
        title = f"Differences from the NumPy reference (tolerance {self.tolerance:.0e})"
        return f"{title}\n{format_table(rows)}"


def validate(
    model: LinearDiscriminantAnalysis,
    X: MatrixLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
) -> Validation:
    """Refit in plain NumPy, and report how far a model is from the result.

    Parameters
    ----------
    model : LinearDiscriminantAnalysis
        Fitted on these rows, by any route.
    X : array-like of shape (n, d)
        If it is wide, the reference holds several float64 copies of it.
    y : array-like of shape (n,)
    sample_weight : array-like of shape (n,), optional

    Returns
    -------
    Validation
        With ``scatter``, ``eigenvalues``, ``subspace``, ``posteriors``, ``tolerance`` and ``ok``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from pylda import LDA, validate
    >>> X, y = load_wine(return_X_y=True)
    >>> validate(LDA().fit(X, y), X, y).ok
    True
    """
    if not isinstance(model, LinearDiscriminantAnalysis):
        raise TypeError(f"model must be a pylda.LDA, not {type(model).__name__}.")
    data, fit = (
        LabelledRows.of(checked_rows(model, X), y, sample_weight).loaded(),
        learned_by(model),
    )
    rows, options, seen = (
        in_memory(data.rows),
        fit.options,
        np.isin(fit.classes, data.labels.classes),
    )
    if seen.sum() < len(data.labels.classes):
        raise ValueError("y has classes that the model was not fitted on.")
    estimator = options.covariance_estimator
    estimates = None if estimator is None else np.array(list(class_covariances(data, estimator)))
    twin = reference.lda(
        rows,
        data.labels.codes,
        data.weights,
        solver=options.solver,
        shrinkage=options.shrinkage,
        priors=None if options.priors is None else as_priors(options.priors, fit.classes)[seen],
        tol=options.tol,
        unbiased=options.unbiased,
        class_covariances=estimates,
        temperature=options.temperature,
    )
    statistics = fit.accumulator.statistics() if fit.accumulator else statistics_of(data)
    precision = float(np.finfo(model.means_.dtype).eps)
    found = np.zeros(max(len(model.eigenvalues_), len(twin.eigenvalues)))
    found[: len(model.eigenvalues_)] = model.eigenvalues_
    found[: len(twin.eigenvalues)] -= twin.eigenvalues
    wide = statistics.wide_rows
    is_rounded = wide and wide.rows.dtype in (np.uint8, np.bool_) and options.solver == "auto"
    tolerance = _SINGLE_TOLERANCE if fit.is_single or is_rounded else _DOUBLE_TOLERANCE
    return Validation(
        scatter=_scatter_difference(statistics, model.means_[seen], twin.rows, precision),
        eigenvalues=float(np.abs(found).max() / max(twin.eigenvalues.max(initial=0), _EPSILON)),
        subspace=_subspace_difference(edits_of(model).get("scalings_", fit.solved().axes), twin),
        posteriors=_posterior_difference(model, twin, rows, seen),
        tolerance=max(tolerance, _rounding(twin)),
    )


def _posterior_difference(
    model: LinearDiscriminantAnalysis, twin: reference.Model, rows: Array, seen: Array
) -> float:
    step = max(1, BLOCK_BYTES // (16 * max(rows.shape[1], len(seen))))
    blocks = (rows[first : first + step] for first in range(0, len(rows), step))
    with warnings.catch_warnings(action="ignore"):  # The columns' names have been checked.
        gaps = [np.abs(model.predict_proba(b)[:, seen] - twin.posteriors(b)).max() for b in blocks]
    return float(np.max(gaps))


def _rounding(twin: reference.Model) -> float:
    """What float64 alone can do to a posterior: through Σ⁻¹, and the size of the scores."""
    variances = (twin.factor**2).sum(axis=0) + twin.ridge
    gains = variances @ twin.whitening**2  # Each is about one over an eigenvalue of the scaled Σ.
    # Rounding moves an eigenvalue by about ε d, and so its inverse by that share of its gain.
    inverse = gains.sum() + len(gains) * gains.max(initial=0)
    condition = inverse + twin.eigenvalues.sum() + _gram_condition(twin.rows, variances)
    return min(float(4 * _EPSILON * condition), _LOOSEST_TOLERANCE)


def _gram_condition(rows: reference.Rows, variances: Array) -> float:
    """Wide rows are solved in a basis that comes from their Gram matrix."""
    if len(rows.x) >= len(variances):
        return 0
    used = variances > 0
    scaled = np.vstack([rows.within_factor(), rows.between_factor()])[:, used] / np.sqrt(
        variances[used]
    )
    values = np.linalg.eigvalsh(scaled @ scaled.T)
    return values[-1] / values[values > 1e-13 * values[-1]].min(initial=np.inf)


def _scatter_difference(
    statistics: Statistics, means: Array, rows: reference.Rows, eps: float
) -> float:
    z = rows.within_factor()
    size = np.sqrt((z**2).sum(axis=0) + (rows.between_factor() ** 2).sum(axis=0))
    scale = np.divide(1, size, np.zeros_like(size), where=size > 0)
    # Sw is compared through its action on random directions, so that wide data needs no d × d.
    probes = scale[:, None] * np.random.default_rng(0).standard_normal((len(scale), 4))
    gaps = scale[:, None] * (statistics.for_kernels().within_times(probes) - z.T @ (z @ probes))
    expected = rows.origin + rows.means
    # A mean cannot be closer than its last digit. Files leave out the mean of a class of one.
    mean_gaps = (np.abs(means - expected) - eps * np.abs(expected)) * scale
    mean_gaps[np.isnan(means) & (rows.counts < 2)[:, None]] = 0
    worst_mean = mean_gaps.max() * np.sqrt(rows.counts.sum())
    return float(np.max([np.abs(gaps).max() / np.sqrt(len(scale)), worst_mean]))


def _subspace_difference(axes: Array, twin: reference.Model) -> float:
    if not np.isfinite(axes).all():
        return np.inf
    axes = axes[:, axes.any(axis=0)]
    # In whitened coordinates the axes must be orthonormal, and make Sb diagonal.
    scale = np.linalg.norm(twin.whitening, axis=1, keepdims=True)
    scale[scale == 0] = np.abs(scale).max()
    whitened = np.linalg.lstsq(twin.whitening / scale, axes / scale)[0]
    outside = np.linalg.norm((twin.whitening @ whitened - axes) / scale, axis=0)
    outside /= np.linalg.norm(axes / scale, axis=0)
    scores = twin.rows.between_factor(twin.priors) @ axes / np.sqrt(twin.rows.counts.sum())
    expected = np.diag(np.append(twin.eigenvalues, np.zeros(axes.shape[1]))[: axes.shape[1]])
    gaps = [
        outside,
        whitened.T @ whitened - np.eye(axes.shape[1]),
        (scores.T @ scores - expected) / max(twin.eigenvalues.max(initial=0), _EPSILON),
        twin.eigenvalues[axes.shape[1] :] / max(twin.eigenvalues.max(initial=0), _EPSILON),
    ]
    return float(max(np.abs(gap).max(initial=0) for gap in gaps))
