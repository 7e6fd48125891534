"""The axes under each criterion."""

import numpy as np
from numpy.typing import ArrayLike

from pylda.reference._algebra import (
    Array,
    descending_eigh,
    generalized_eigh,
    signed,
)
from pylda.reference._lda import lda
from pylda.reference._rows import Rows


def projection(
    X: ArrayLike,
    y: ArrayLike,
    n_components: int,
    criterion: str = "ratio",
    ridge: float | None = None,
    pca: int | str | None = None,
    priors: ArrayLike | None = None,
) -> Array:
    """Find the best axes under a criterion.

    Parameters
    ----------
    X, y, n_components, criterion, ridge, pca, priors
        As for :class:`pylda.DiscriminantProjection`.

    Returns
    -------
    ndarray of shape (d, n_components)
        Axes of unit length.

    Examples
    --------
    >>> from pylda import reference
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> reference.projection(X, y, 3, "margin").shape
    (4, 3)
    """
    rows, k = Rows.of(X, y), n_components
    p = None if priors is None else np.asarray(priors) / np.asarray(priors).sum()
    z, h = rows.within_factor(p), rows.between_factor(p)
    _, spread, directions = np.linalg.svd(np.vstack([z, h]), full_matrices=False)
    basis = directions[spread > 1e-7 * spread[0]].T  # The range of St, by principal components.
    basis = basis[:, : np.linalg.matrix_rank(z) if pca == "auto" else pca]
    within = (z @ basis).T @ (z @ basis) + (ridge or 0) * np.eye(basis.shape[1])
    between = (h @ basis).T @ (h @ basis)

    values, vectors = descending_eigh(within)
    flat = vectors[:, values < 1e-13 * values[0]]
    flat_axes = flat @ descending_eigh(flat.T @ between @ flat)[1]
    axes = generalized_eigh(between, within + between)[1]
    axes = np.hstack([flat_axes, axes[:, flat.shape[1] :]])[:, :k]
    if criterion == "ratio" and flat.size and pca is None:
        basis, axes = lda(X, y).axes, np.eye(len(rows.classes) - 1, k)
    elif criterion == "margin":
        axes = descending_eigh(between - within)[1][:, :k]
    elif criterion == "trace_ratio" and flat.shape[1] < k:
        axes = np.linalg.qr(axes)[0]
        for _ in range(50):
            ratio = np.trace(axes.T @ between @ axes) / np.trace(axes.T @ within @ axes)
            axes = descending_eigh(between - ratio * within)[1][:, :k]
    return signed(basis @ axes / np.linalg.norm(basis @ axes, axis=0))
