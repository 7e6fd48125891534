"""LDA with the shrinkage that leave-one-out chooses."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from pylda._estimators.fit import Fit
from pylda._estimators.lda import LinearDiscriminantAnalysis
from pylda._inputs.containers import as_rows
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.rows import is_single
from pylda._inputs.settings import require_count
from pylda._inputs.tables import feature_names
from pylda._inputs.weights import Priors
from pylda._model.options import Options
from pylda._model.shrinkage_path import Search, search_path
from pylda._runtime.arrays import Array, MatrixLike
from pylda._statistics.accumulator import Accumulator
from pylda._statistics.statistics import require_classes

# Below this, shrinkage is lost among the variances of any data with as many rows as features.
_LEAST_SHRINKAGE = 1e-4
# The range of α / (1 − α) that the default solver chooses from.
_RIDGES = (1e-7, 100)


class LinearDiscriminantAnalysisCV(LinearDiscriminantAnalysis):
    """LDA with the shrinkage chosen by leave-one-out, and with calibrated posteriors.

    It also scales the covariance so that the held-out posteriors have their least log loss.
    After ``fit`` it behaves as :class:`LinearDiscriminantAnalysis`, and has its attributes.
    ``partial_fit`` and ``fit_scatter`` have no rows to hold out: they keep the shrinkage that
    ``fit`` chose, and before any ``fit`` they use the default one.

    Parameters
    ----------
    shrinkages : int or array-like, default=20
        The values to try, each above 0 and at most 1; or how many to space evenly in the
        logarithm: of α / (1 − α) from 1e-7 to 100 under ``"auto"``, else of α from 0.0001 to 1.
    solver : {"auto", "svd", "lsqr", "eigen"}, default="auto"
        ``"auto"`` shrinks towards the features' own variances, the others towards the identity.
    priors, n_components, store_covariance, unbiased
        As for :class:`LinearDiscriminantAnalysis`.

    Attributes
    ----------
    shrinkage_ : float
        The value chosen.
    shrinkages_ : ndarray of shape (m,)
        The path.
    cv_accuracy_ : ndarray of shape (m,)
        The leave-one-out accuracy along it.
    cv_scores_ : ndarray of shape (m,)
        That accuracy with the step at the class boundary smoothed, less the loss that the default
        solver expects if rows are few. The choice maximises it.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from pylda import LinearDiscriminantAnalysisCV
    >>> X, y = load_digits(return_X_y=True)
    >>> model = LinearDiscriminantAnalysisCV().fit(X[:100], y[:100])
    >>> model.shrinkage_ in model.shrinkages_
    True
    """

    def __init__(
        self,
        shrinkages: int | ArrayLike = 20,
        *,
        solver: str = "auto",
        priors: Priors | None = None,
        n_components: int | None = None,
        store_covariance: bool = False,
        unbiased: bool = False,
    ) -> None:
        self.shrinkages = shrinkages
        self.solver = solver
        self.priors = priors
        self.n_components = n_components
        self.store_covariance = store_covariance
        self.unbiased = unbiased

    def _options(self) -> Options:
        options = Options(self.solver, None, self.priors, self.n_components, unbiased=self.unbiased)
        search = self._learned.search if self._learned else None
        return (search.applied_to(options) if search else options).require_pooled("Leave-one-out")

    def _path(self) -> Array:
        if isinstance(self.shrinkages, Integral):
            require_count("shrinkages", self.shrinkages)
            count = int(self.shrinkages)
            ridges = np.geomspace(*_RIDGES, count)
            is_default = self.solver == "auto"
            path = ridges / (1 + ridges) if is_default else np.geomspace(_LEAST_SHRINKAGE, 1, count)
        else:
            path = np.array(self.shrinkages if np.ndim(self.shrinkages) else [], dtype=np.float64)
        if path.ndim != 1 or not path.size or not ((path > 0) & (path <= 1)).all():
            raise ValueError(
                "shrinkages must be a count, or a list of values above 0 and at most 1, "
                f"not {self.shrinkages!r}."
            )
        return path

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the shrinkage, then fit with it.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Integers are counts of identical samples, which are held out together except in a
            table of counts.

        Returns
        -------
        self
        """
        options, path, rows = self._options(), self._path(), as_rows(X)
        data = LabelledRows.of(rows, y, sample_weight)
        accumulator = Accumulator(rows.shape[1]).with_batch(data)
        statistics = accumulator.statistics()
        require_classes(statistics)
        search = search_path(statistics.wide_rows or data.loaded(), statistics, options, path)
        fit = Fit(search.applied_to(options), accumulator, is_single=is_single(rows), search=search)
        return self._solve_and_adopt(fit, feature_names(X, rows))

    def _searched(self) -> Search:
        if self._learned is None or self._learned.search is None:
            raise NotFittedError("There is no shrinkage path yet. Call 'fit' first.")
        return self._learned.search

    @property
    def shrinkages_(self) -> Array:
        return self._searched().path.copy()

    @property
    def cv_accuracy_(self) -> Array:
        return self._searched().accuracy.copy()

    @property
    def cv_scores_(self) -> Array:
        return self._searched().scores.copy()
