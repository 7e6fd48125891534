"""`Scatter`: the public, mutable handle on a `Statistics`."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pylda._inputs.containers import as_rows
from pylda._inputs.tables import feature_names
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.locking import get_update_lock
from pylda._runtime.pickling import PickledBySchema
from pylda._statistics.accumulator import Accumulator
from pylda._statistics.distributed import accumulate
from pylda._statistics.statistics import Statistics, between_scatter, within_scatter


class Scatter(PickledBySchema):
    """Class means and scatter matrices, gathered a batch at a time.

    The matrices are sums of squares, not covariances. While there are fewer rows than features a
    ``Scatter`` keeps a copy of the rows instead of a d × d matrix, and so do its pickles and files.

    Parameters
    ----------
    X : array-like of shape (n, d), optional
        Rows: an array, table, sparse matrix, memory map, or HDF5, Zarr or Dask array.
    y : array-like of shape (n,), optional
        Their classes.
    sample_weight : array-like of shape (n,), optional
        Whole numbers are counts. Any others are relative, and are rescaled to sum to the number
        of rows that have weight.

    Attributes
    ----------
    feature_names : ndarray of shape (d,) or None
        The column names of the tables seen.

    Examples
    --------
    >>> from pylda import Scatter
    >>> scatter = Scatter([[0.0], [2.0]], ["a", "a"]) + Scatter([[4.0], [6.0]], ["b", "b"])
    >>> scatter.within, scatter.between, scatter.total
    (array([[4.]]), array([[16.]]), array([[20.]]))
    """

    _learned: Accumulator | None = None
    feature_names: Array | None = None

    def __init__(
        self,
        X: MatrixLike | None = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        if X is not None or y is not None:
            self.update(X, y, sample_weight)

    def update(
        self, X: MatrixLike, y: ArrayLike | None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add a batch of rows. If that fails, nothing has changed. Threads may share a Scatter.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
            Classes may be new.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        self
        """
        rows = as_rows(X)
        with get_update_lock(self):
            names = _common_names(self.feature_names, feature_names(X, rows))
            self._learned = accumulate(rows, y, sample_weight, onto=self._learned)
            self.feature_names = names
        return self

    def __add__(self, other: Scatter) -> Scatter:
        if not isinstance(other, Scatter):
            return NotImplemented
        total, ours, theirs = Scatter(), self._learned, other._learned
        total.feature_names = _common_names(self.feature_names, other.feature_names)
        total._learned = ours + theirs if ours and theirs else ours or theirs
        return total

    def __radd__(self, other: int) -> Scatter:
        """Lets ``sum`` start from 0."""
        return self + Scatter() if other == 0 else NotImplemented

    def __repr__(self) -> str:
        if self._learned is None:
            return "Scatter()"
        return f"<Scatter of {self._learned.n_rows} rows and {self.n_features} features>"

    def _statistics(self) -> Statistics:
        return accumulated_by(self).statistics()

    @property
    def n_features(self) -> int:
        """The number of features, d."""
        return accumulated_by(self).n_features

    @property
    def classes(self) -> Array:
        """The sorted labels, of shape (c,)."""
        return self._statistics().classes.copy()

    @property
    def counts(self) -> Array:
        """The number of rows in each class, or their weight, of shape (c,)."""
        return self._statistics().counts

    @property
    def means(self) -> Array:
        """The class means, of shape (c, d)."""
        return self._statistics().means

    @property
    def within(self) -> Array:
        """Sw = Σₖ Σ (x − mₖ)(x − mₖ)ᵀ, of shape (d, d)."""
        return within_scatter(self._statistics())

    @property
    def between(self) -> Array:
        """Sb = Σₖ nₖ (mₖ − m)(mₖ − m)ᵀ, of shape (d, d)."""
        return between_scatter(self._statistics())

    @property
    def total(self) -> Array:
        """St = Sw + Sb, of shape (d, d)."""
        return self.within + self.between

    def rayleigh_quotient(self, directions: ArrayLike) -> float | Array:
        """Compute wᵀSb w / wᵀSw w, without forming either matrix on wide data.

        Parameters
        ----------
        directions : array-like of shape (d,) or (d, k)
            One direction w, or one per column.

        Returns
        -------
        float or ndarray of shape (k,)
            Infinite where w separates classes that do not vary along it, 0 where nothing varies.
        """
        statistics = self._statistics()
        given = np.asarray(directions, dtype=np.float64)
        if given.ndim not in (1, 2) or len(given) != self.n_features:
            raise ValueError(
                f"directions has shape {given.shape}; it needs {self.n_features} rows."
            )
        columns = given.reshape(len(given), -1)
        if not (np.isfinite(columns).all() and columns.any(axis=0).all()):
            raise ValueError("Each direction must be finite and not zero.")
        within = (columns * statistics.for_kernels().within_times(columns)).sum(axis=0).clip(min=0)
        counts, scores = statistics.counts, statistics.moments.means @ columns
        between = counts @ (scores - np.average(scores, 0, counts)) ** 2
        quotients = np.divide(between, within, np.where(between > 0, np.inf, 0), where=within > 0)
        return quotients if given.ndim == 2 else float(quotients[0])


def accumulated_by(scatter: Scatter) -> Accumulator:
    return scatter._learned or Accumulator(0)


def load_into(scatter: Scatter, accumulator: Accumulator) -> None:
    scatter._learned = accumulator


def _common_names(ours: Array | None, theirs: Array | None) -> Array | None:
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    if len(ours) == len(theirs) and (differ := ours != theirs).any():
        column = differ.argmax()
        raise ValueError(
            f"The feature names differ: column {column} is {theirs[column]!r} here but was "
            f"{ours[column]!r} before."
        )
    return ours
