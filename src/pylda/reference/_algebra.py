"""Small pieces of linear algebra."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

EPSILON = float(np.finfo(np.float64).eps)


def softmax(log_likelihoods: Array, priors: Array) -> Array:
    scores = np.where(priors > 0, log_likelihoods, -np.inf)
    odds = priors * np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def descending_eigh(matrix: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def signed(axes: Array) -> Array:
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])


def inverse(values: Array) -> Array:
    return np.divide(1, values, np.zeros_like(values), where=values > 0)


def generalized_eigh(A: ArrayLike, B: ArrayLike, k: int | None = None) -> tuple[Array, Array]:
    """Solve A v = λ B v.

    Parameters
    ----------
    A, B, k
        As for :func:`pylda.generalized_eigh`.

    Returns
    -------
    values, vectors : ndarray

    Examples
    --------
    >>> from pylda import reference
    >>> reference.generalized_eigh([[2, 0], [0, 12]], [[1, 0], [0, 4]])[0]
    array([3., 2.])
    """
    to = np.linalg.inv(np.linalg.cholesky(np.asarray(B, dtype=np.float64))).T
    values, vectors = descending_eigh(to.T @ np.asarray(A) @ to)
    return values[:k], signed(to @ vectors[:, :k])
