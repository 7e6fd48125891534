"""Class means and scatter matrices."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pylda.reference._algebra import (
    Array,
)


def blocks(x: Array) -> Iterator[slice]:
    """Long data goes a block at a time, so that it is never copied whole."""
    step = max(4 * x.shape[1], (1 << 21) // x.shape[1])
    return (slice(first, first + step) for first in range(0, len(x), step))


class Rows(NamedTuple):
    """Labelled rows, with their class means measured from ``origin``.

    Examples
    --------
    >>> from pylda import reference
    >>> X, y = [[0.0], [2.0], [4.0], [6.0]], [0, 0, 1, 1]
    >>> reference.Rows.of(X, y).counts
    array([2., 2.])
    """

    classes: Array
    codes: Array
    weights: Array
    counts: Array
    origin: Array
    means: Array
    x: Array
    #: Each class's first row, and its mean from there. Differences of rows lose no digits.
    firsts: Array
    drift: Array

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Rows:
        """Group rows. Weights that are not whole numbers are rescaled to a mean of 1."""
        x, labels = np.asarray(X), np.asarray(y)
        w = np.ones(len(x)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if not w.all():
            x, labels, w = x[w > 0], labels[w > 0], w[w > 0]
        w = w if (w == w.round()).all() else w / w.mean()
        classes, places, codes = np.unique(labels, return_index=True, return_inverse=True)
        counts, firsts, origin = np.bincount(codes, w), x[places].astype(float), x[0].astype(float)
        drift = np.zeros_like(firsts)
        for block in blocks(x):
            for k in np.unique(codes[block]):
                own = codes[block] == k
                drift[k] += w[block][own] @ (x[block][own].astype(float) - firsts[k]) / counts[k]
        return cls(classes, codes, w, counts, origin, firsts - origin + drift, x, firsts, drift)

    @property
    def residuals(self) -> Array:
        """Each row less its class mean."""
        return self.residuals_of(slice(None))

    def residuals_of(self, rows: slice | Array) -> Array:
        """Those of some rows."""
        codes = self.codes[rows]
        return self.x[rows].astype(float) - self.firsts[codes] - self.drift[codes]

    def within_factor(self, priors: Array | None = None) -> Array:
        """Z with Sw = ZᵀZ; given priors, ZᵀZ = n Σₖ pₖ Cₖ."""
        share = 1 if priors is None else (priors * self.counts.sum() / self.counts)[self.codes]
        roots, z = np.sqrt(self.weights * share)[:, None], np.empty((0, len(self.origin)))
        for block in blocks(self.x):
            z = np.vstack([np.linalg.qr(z, mode="r"), roots[block] * self.residuals_of(block)])
        return z

    def between_factor(self, priors: Array | None = None) -> Array:
        """H with Sb = HᵀH; given priors, HᵀH = n Σₖ pₖ (mₖ − x̄)(mₖ − x̄)ᵀ."""
        sizes = self.counts if priors is None else priors * self.counts.sum()
        return np.sqrt(sizes)[:, None] * (self.means - np.average(self.means, 0, sizes))


def scatter(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Array, Array, Array]:
    """Compute the class means and the two scatter matrices.

    Parameters
    ----------
    X, y, sample_weight
        As for :class:`pylda.Scatter`.

    Returns
    -------
    means, within, between : ndarray

    Examples
    --------
    >>> from pylda import reference
    >>> X, y = [[0.0], [2.0], [4.0], [6.0]], [0, 0, 1, 1]
    >>> means, within, between = reference.scatter(X, y)
    >>> within.round(), between.round()
    (array([[4.]]), array([[16.]]))
    """
    rows = Rows.of(X, y, sample_weight)
    z, h = rows.within_factor(), rows.between_factor()
    return rows.origin + rows.means, z.T @ z, h.T @ h
