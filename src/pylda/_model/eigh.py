"""The generalized self-adjoint eigenproblem."""

import numpy as np
from numpy.typing import ArrayLike

from pylda import _core
from pylda._inputs.rows import is_real
from pylda._runtime.arrays import Array


def generalized_eigh(A: ArrayLike, B: ArrayLike, k: int | None = None) -> tuple[Array, Array]:
    """Solve A v = λ B v for the largest eigenvalues.

    Parameters
    ----------
    A : array-like of shape (d, d)
        Real and symmetric.
    B : array-like of shape (d, d)
        Real, symmetric and positive definite.
    k : int, optional
        The number of eigenpairs; by default all.

    Returns
    -------
    values : ndarray of shape (k,)
        In descending order.
    vectors : ndarray of shape (d, k)
        B-orthonormal columns. The largest entry of each is positive.

    Examples
    --------
    >>> from pylda import generalized_eigh
    >>> generalized_eigh([[2, 0], [0, 12]], [[1, 0], [0, 4]])[0]
    array([3., 2.])
    """
    a, b = np.asarray(A), np.asarray(B)
    if a.ndim != 2 or a.shape != b.shape or a.shape[0] != a.shape[1] or not a.size:
        raise ValueError(f"A and B must be square and of one size, not {a.shape} and {b.shape}.")
    if not (is_real(a.dtype) and is_real(b.dtype)):
        raise ValueError(f"A and B must hold real numbers, not {a.dtype} and {b.dtype}.")
    if k is not None and not (isinstance(k, int | np.integer) and 1 <= k <= len(a)):
        raise ValueError(f"k must be a whole number from 1 to {len(a)}, not {k!r}.")
    # A symmetric matrix is its own transpose, so neither order needs copying.
    return _core.generalized_eigh(
        a.T if a.flags.f_contiguous else a, b.T if b.flags.f_contiguous else b, k or len(a)
    )
