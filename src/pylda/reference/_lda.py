"""LDA under each solver and shrinkage rule."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pylda.reference._algebra import (
    EPSILON,
    Array,
    descending_eigh,
    inverse,
    signed,
    softmax,
)
from pylda.reference._duplicates import are_repeats_independent
from pylda.reference._few_rows import scarce_class_sizes, shrink
from pylda.reference._rows import Rows, scatter


class Model(NamedTuple):
    """An LDA. Σ = ``factor``ᵀ ``factor`` + diag(``ridge``), and ``axes``ᵀ Σ ``axes`` = I.

    Examples
    --------
    >>> from pylda import reference
    >>> X, y = [[0.0], [2.0], [4.0], [6.0]], [0, 0, 1, 1]
    >>> reference.lda(X, y, shrinkage=0).posteriors([[3.0]])
    array([[0.5, 0.5]])
    """

    rows: Rows
    priors: Array
    factor: Array
    ridge: Array
    shrinkage: float
    #: A map P with PᵀΣP = I, on the directions that count.
    whitening: Array
    axes: Array
    eigenvalues: Array
    #: What each class's score gets besides its log prior.
    offsets: Array

    def posteriors(self, X: ArrayLike, n_axes: int | None = None) -> Array:
        """Bayes' rule for Gaussian classes that share Σ, or within the first ``n_axes`` axes."""
        to = self.whitening if n_axes is None else self.axes[:, :n_axes]
        mean = self.priors @ self.rows.means
        z = (np.asarray(X, dtype=np.float64) - self.rows.origin - mean) @ to
        centres = (self.rows.means - mean) @ to
        return softmax(z @ centres.T - (centres**2).sum(axis=1) / 2 + self.offsets, self.priors)


def _squared_norm_of_gram(factor: Array) -> float:
    return ((factor @ factor.T if len(factor) < factor.shape[1] else factor.T @ factor) ** 2).sum()


def _oas(z: Array, d: int, freedom: float) -> float:
    trace, squares = (z**2).sum(), _squared_norm_of_gram(z)
    divisor = (freedom + 1 - 2 / d) * (squares - trace**2 / d)
    return min(1.0, ((1 - 2 / d) * squares + trace**2) / divisor) if divisor > 0 and d > 1 else 1.0


def _ledoit_wolf(residuals: Array, weights: Array) -> tuple[float, Array]:
    """One class's α, and the diagonal that it adds to (1 − α) Cₖ."""
    shares = weights / weights.sum()
    variances = shares @ residuals**2
    z = residuals * np.sqrt(inverse(variances))
    squares, mu = _squared_norm_of_gram(np.sqrt(shares)[:, None] * z), (variances > 0).mean()
    noise = (shares @ (z**2).sum(axis=1) ** 2 - squares) / weights.sum()
    distance = squares - len(variances) * mu**2
    has_noise = len(variances) > 1 and noise > 1e-12 * squares
    amount = noise / max(noise, distance) if has_noise else 0.0
    return amount, amount * mu * np.where(variances > 0, variances, 1)


def _beats_chance(chi_square: Array, freedom: float) -> Array:
    return chi_square > freedom + 8 * np.sqrt(freedom) + 16


def _is_round_off(within: Array, between: Array, freedom: float, c: int) -> Array:
    """The columns that are twelve digits smaller than all the others, and separate nothing."""
    sizes = np.sort(within + between)[::-1]
    is_tiny = within + between < sizes[:-1][sizes[1:] < 1e-24 * sizes[:-1]].max(initial=0)
    return is_tiny & (within > 0) & ~_beats_chance(freedom * between * inverse(within), c - 1)


def _covariance(
    rows: Rows, solver: str, shrinkage: Any, priors: Array, estimates: Array | None
) -> tuple[Array, Array, float]:
    """F, t and α, where n Σ = FᵀF + diag(t)."""
    n, d = round(rows.counts.sum()), len(rows.origin)
    if estimates is not None:
        values, vectors = np.linalg.eigh(n * np.tensordot(priors, estimates, 1))
        return np.sqrt(values.clip(min=0))[:, None] * vectors.T, np.zeros(d), 0.0
    by_class = solver in ("lsqr", "eigen")
    z = rows.within_factor(priors if by_class else None)
    if by_class and shrinkage == "auto":
        members = [rows.codes == k for k in range(len(priors))]
        fits = [_ledoit_wolf(rows.residuals_of(m), rows.weights[m]) for m in members]
        amounts, added = map(np.array, zip(*fits, strict=True))
        if priors @ (amounts == 0) < 0.5:
            return rows.within_factor(priors * (1 - amounts)), n * priors @ added, priors @ amounts
    within, freedom = (z**2).sum(axis=0), n - len(priors)
    total = within + (rows.between_factor(priors if by_class else None) ** 2).sum(axis=0)
    varying = int(np.count_nonzero(total))
    if shrinkage is None:
        shrinkage = "auto" if solver == "auto" and freedom < 5 * varying else 0
    if solver != "auto" and not isinstance(shrinkage, str):
        return np.sqrt(1 - shrinkage) * z, np.full(d, shrinkage * within.mean()), shrinkage
    target = (freedom * within + 2 * total) / (freedom + 2)
    scaled = z * np.sqrt(inverse(target))
    amount = _oas(scaled, varying, freedom) if shrinkage == "auto" else shrinkage
    return np.sqrt(1 - amount) * z, amount * ((scaled**2).sum() / varying or 1) * target, amount


def lda(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    solver: str = "auto",
    shrinkage: float | str | None = None,
    priors: ArrayLike | None = None,
    tol: float = 1e-4,
    unbiased: bool = False,
    class_covariances: Array | None = None,
    temperature: float = 1.0,
) -> Model:
    """Fit an LDA.

    Parameters
    ----------
    X, y, sample_weight, solver, shrinkage, priors, tol, unbiased
        As for :class:`pylda.LinearDiscriminantAnalysis`; priors go by position.
    class_covariances : ndarray of shape (c, d, d), optional
        What a ``covariance_estimator`` found.
    temperature : float, default=1
        A factor on a shrunk Σ, as :class:`pylda.LinearDiscriminantAnalysisCV` finds one.

    Returns
    -------
    Model

    Examples
    --------
    >>> from pylda import reference
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> reference.lda(X, y).eigenvalues.round(2)
    array([32.19,  0.29])
    """
    rows = Rows.of(X, y, sample_weight)
    n, (c, d) = round(rows.counts.sum()), rows.means.shape
    p = np.asarray(rows.counts if priors is None else priors, dtype=np.float64)
    p = p / p.sum()
    by_separation = (
        solver == "auto"
        and shrinkage != 0
        and not isinstance(shrinkage, str)
        and class_covariances is None
    )
    if by_separation and (sizes := scarce_class_sizes(rows)) is not None:
        factor, ridge, amount, offsets = shrink(
            rows, sizes, None if shrinkage is None else float(shrinkage)
        )
    else:
        factor, ridge, amount = _covariance(rows, solver, shrinkage, p, class_covariances)
        factor, ridge, offsets = (
            factor / np.sqrt(n - c * unbiased),
            ridge / (n - c * unbiased),
            0 * p,
        )
    factor, ridge, offsets = (
        factor * np.sqrt(temperature),
        ridge * temperature,
        offsets / temperature,
    )
    h = rows.between_factor(p) / np.sqrt(n)

    # Standardise, by the ridge if there is one: it is then the identity in any orthonormal basis.
    within, between = (factor**2).sum(axis=0), (rows.between_factor() ** 2).sum(axis=0) / n
    flat_decides = solver == "auto" and n - c >= np.count_nonzero(within + between)
    variances = ridge if amount else np.where(within > 0, within, between * flat_decides)
    used = within + between > 0
    if solver == "lsqr" and (shrinkage == "auto" or not amount):
        used &= ~_is_round_off((rows.within_factor(p) ** 2).sum(axis=0) / n, between, n - c, c)
    scale = np.sqrt(inverse(variances)) * used
    spanning = np.vstack([factor, rows.means]) * scale
    basis = np.linalg.qr(spanning.T)[0] if len(spanning) < d else np.eye(d)[:, scale > 0]
    to = scale[:, None] * basis
    values, vectors = descending_eigh(
        (factor @ to).T @ (factor @ to) + np.eye(to.shape[1]) * (amount > 0)
    )

    floor = max(tol**2, 1e-12)
    regular = amount > 0 or (solver in ("lsqr", "eigen") and values.min(initial=1) > 1e-12)
    kept = (values > floor) | regular
    if flat_decides and tol <= 1e-4 and not regular:
        kept = values > max(1e-12, rounding := 8 * EPSILON * np.sqrt(len(values)) * values[0])
        faint = ~kept & (values > rounding / 4)
        ratio = ((rows.between_factor() @ to @ vectors[:, faint]) ** 2 / values[faint]).sum() / n
        kept |= faint & _beats_chance((n - c) * ratio, faint.sum() * (c - 1))
    whitening = to @ vectors[:, kept] / np.sqrt(values[kept])
    if flat_decides:
        flat = to @ vectors[:, ~kept]
        _, spread, directions = np.linalg.svd(rows.between_factor() @ flat, full_matrices=False)
        separating = flat @ directions[spread**2 / n > floor].T
        whitening = np.hstack([whitening, separating / np.sqrt(floor)])

    _, spread, directions = np.linalg.svd(h @ whitening, full_matrices=False)
    axes = signed(whitening @ directions[: c - 1].T)
    return Model(rows, p, factor, ridge, amount, whitening, axes, spread[: c - 1] ** 2, offsets)


def leave_one_out(X: ArrayLike, y: ArrayLike, **options: Any) -> Array:
    """Compute held-out posteriors by refitting without each sample and its copies in turn.

    Parameters
    ----------
    X, y, **options
        As for :func:`lda`. The priors stay as they are on all rows. So does the ridge on the
        scatter, unless it follows the variances of few rows.

    Returns
    -------
    ndarray of shape (n, c)

    Examples
    --------
    >>> from pylda import reference
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> int((reference.leave_one_out(X, y).argmax(axis=1) != y).sum())
    3
    """
    x, labels, full = np.asarray(X, dtype=np.float64), np.asarray(y), lda(X, y, **options)
    unbiased, classes = options.get("unbiased", False), full.rows.classes
    ridge = np.diag(full.ridge) * (len(x) - len(classes) * unbiased)
    posteriors = np.zeros((len(x), len(classes)))
    by_variances = options.get("solver", "auto") == "auto" or isinstance(
        options.get("shrinkage"), str
    )
    is_scarce = len(x) - len(classes) < 5 * np.count_nonzero(np.ptp(x, axis=0))
    if not full.shrinkage:
        options["shrinkage"] = 0
    are_ties = are_repeats_independent(full.rows)
    for i in range(len(x)):
        is_training = np.arange(len(x)) != i if are_ties else (x[i] != x).any(axis=1)
        rest = x[is_training], labels[is_training]
        seen = np.isin(classes, rest[1])
        if not full.shrinkage or (by_variances and is_scarce):
            options["priors"] = full.priors[seen]
            posteriors[i, seen] = lda(*rest, **options).posteriors(x[i])
            continue
        means, within, _ = scatter(*rest)
        sigma = ((1 - full.shrinkage) * within + ridge) / (
            is_training.sum() - seen.sum() * unbiased
        )
        used = sigma.diagonal() > 0
        gaps = (x[i] - means)[:, used]
        distances = (gaps.T * np.linalg.solve(sigma[used][:, used], gaps.T)).sum(axis=0)
        posteriors[i, seen] = softmax(-distances / 2, full.priors[seen])
    return posteriors
