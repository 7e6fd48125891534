"""The LDA estimator, and its ways of being fitted."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from pylda._estimators.classifier import Classifier
from pylda._estimators.fit import Fit
from pylda._inputs.containers import as_rows
from pylda._inputs.conversion import convert_tensor
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.labels import as_labels
from pylda._inputs.rows import is_single
from pylda._inputs.tables import feature_names
from pylda._inputs.weights import Priors
from pylda._model.by_class import covariance_by_class, reweighted
from pylda._model.discriminant import solve
from pylda._model.options import CovarianceEstimator, Options, priors_of
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.locking import get_update_lock
from pylda._statistics.accumulator import Accumulator
from pylda._statistics.distributed import accumulate
from pylda._statistics.scatter import Scatter, accumulated_by
from pylda._statistics.statistics import require_classes


class LinearDiscriminantAnalysis(Classifier):
    """Linear discriminant analysis: a classifier, and a projection that best separates classes.

    Parameters
    ----------
    solver : {"auto", "svd", "lsqr", "eigen"}, default="auto"
        A set of conventions; all run on one engine. ``"auto"`` is textbook LDA where there are at
        least five within-class degrees of freedom per feature, and with fewer picks the shrinkage
        that should best separate new rows, and calibrates the posteriors.
        The others give scikit-learn's numbers and never shrink unasked.
    shrinkage : float from 0 to 1 or "auto", optional
        How far to shrink the covariance towards a diagonal. 0 forces textbook LDA, and
        ``"auto"`` uses a formula that aims at the covariance itself.
    priors : array-like of shape (c,), dict or Series, optional
        Class probabilities; by default the classes' shares of the rows. A dict or Series goes by
        label.
    n_components : int, optional
        The width of ``transform``, at most min(c − 1, d). It does not affect ``predict``.
    store_covariance : bool, default=False
        Compute ``covariance_`` during ``fit`` and keep it in model files, instead of on each use.
        As in scikit-learn, it then weighs the classes by ``priors`` under every solver.
    tol : float, default=1e-4
        Directions in which the standardised residuals vary less than this count as flat.
    covariance_estimator : estimator, optional
        Estimates each class's covariance, in place of shrinkage. It is cloned, not changed.
    unbiased : bool, default=False
        Divide the within-class scatter by n − c, as R does, instead of n.

    Attributes
    ----------
    classes_ : ndarray of shape (c,)
    priors_ : ndarray of shape (c,)
    means_ : ndarray of shape (c, d)
    xbar_ : ndarray of shape (d,)
        The prior-weighted mean of the class means.
    coef_ : ndarray of shape (c, d), or (1, d) for two classes
    intercept_ : ndarray of shape (c,), or (1,) for two classes
    patterns_ : ndarray shaped like ``coef_``
        The covariance of the features with ``decision_function``: how each score shows in them.
    scalings_ : ndarray of shape (d, k)
        The axes W, with WᵀΣW = I. The largest entry of each is positive.
    eigenvalues_ : ndarray of shape (k,)
        Between-class over within-class variance along each axis.
    explained_variance_ratio_ : ndarray of shape (n_components,)
    covariance_ : ndarray of shape (d, d)
    shrinkage_ : float
        The shrinkage that was applied. Unless ``shrinkage`` was "auto", passing it back gives the
        same model.
    rank_ : int
        The numerical rank of the unshrunk within-class scatter.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (d,)
        Present if ``X`` had column names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pylda import LDA
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LDA().fit(X, y)
    >>> model.score(X, y), model.explained_variance_ratio_.round(4)
    (0.98, array([0.9912, 0.0088]))
    """

    def __init__(
        self,
        solver: str = "auto",
        shrinkage: float | str | None = None,
        priors: Priors | None = None,
        n_components: int | None = None,
        store_covariance: bool = False,
        tol: float = 1e-4,
        covariance_estimator: CovarianceEstimator | None = None,
        *,
        unbiased: bool = False,
    ) -> None:
        self.solver = solver
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_components = n_components
        self.store_covariance = store_covariance
        self.tol = tol
        self.covariance_estimator = covariance_estimator
        self.unbiased = unbiased

    def _options(self) -> Options:
        return Options(
            self.solver,
            self.shrinkage,
            self.priors,
            self.n_components,
            self.tol,
            self.covariance_estimator,
            self.unbiased,
        )

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. If that fails, an earlier fit is left as it was.

        Parameters
        ----------
        X : array-like of shape (n, d)
            An array, table, sparse matrix, memory map, or HDF5, Zarr or Dask array.
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Whole numbers are counts; any others are relative.

        Returns
        -------
        self
        """
        options, rows = self._options(), as_rows(X)
        if options.needs_rows or (self.store_covariance and self.priors is not None):
            fit = self._fit_by_class(LabelledRows.of(rows, y, sample_weight), options)
        else:
            accumulator = accumulate(rows, y, sample_weight, allow_single=True)
            fit = Fit(options, accumulator, is_single=is_single(rows))
        return self._solve_and_adopt(fit, feature_names(X, rows))

    def _fit_by_class(self, data: LabelledRows, options: Options) -> Fit:
        accumulator = Accumulator(data.rows.shape[1]).with_batch(data, allow_single=True)
        fit = Fit(options, accumulator, is_single=is_single(data.rows))
        statistics = accumulator.statistics()
        require_classes(statistics)
        priors = priors_of(options, statistics)
        if options.needs_rows:
            covariance = covariance_by_class(data, statistics, priors, options)
            own = None if covariance.statistics is statistics else covariance.statistics
            return replace(fit, solution=solve(covariance, priors, options), reweighted=own)
        if fit.solved().covariance.shrinkage:
            return fit
        # scikit-learn stores the prior-weighted covariance even where it solves with Sw / n.
        weighted = reweighted(data, statistics, priors)
        return replace(fit, stored_covariance=fit.solved().covariance.matrix(weighted))

    def fit_scatter(self, scatter: Scatter) -> Self:
        """Fit the model to statistics that are already gathered.

        Parameters
        ----------
        scatter : Scatter
            Updating it later does not change the model.

        Returns
        -------
        self
        """
        if not isinstance(scatter, Scatter):
            raise TypeError(f"fit_scatter takes a Scatter, not {type(scatter).__name__}.")
        fit = Fit(self._options().require_pooled("fit_scatter"), accumulated_by(scatter))
        return self._solve_and_adopt(fit, scatter.feature_names)

    def _solve_and_adopt(self, fit: Fit, names: Array | None) -> Self:
        n_features = len(fit.solved().mean)
        if self.store_covariance:
            fit = replace(fit, stored_covariance=fit.covariance())
        return self._adopt(fit, n_features, names)

    def _require_pooled_options(self) -> bool:
        """Raise if the parameters rule out ``partial_fit``, which is then not an attribute."""
        try:
            options = self._options()
        except ValueError:
            return True  # The call reports the invalid parameter.
        return bool(options.require_pooled("partial_fit"))

    @available_if(_require_pooled_options)
    def partial_fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch of any size. The solve waits until a result is needed.

        If the batch is rejected or interrupted, the model is left as it was. Calls from several
        threads run one at a time. The method is absent under parameters that need per-class
        covariances: ``covariance_estimator``, or ``priors`` or ``shrinkage="auto"`` under the
        solvers ``"lsqr"`` and ``"eigen"``.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
            Classes may be new at any time.
        classes : array-like, optional
            Classes to give a column from now on, even before they have rows.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        self
        """
        with get_update_lock(self):
            return self._add_batch(X, y, convert_tensor(classes), sample_weight)

    def _add_batch(
        self,
        X: MatrixLike,
        y: ArrayLike,
        classes: ArrayLike | None,
        sample_weight: ArrayLike | None,
    ) -> Self:
        options, old = self._options(), self._learned
        if old is None:
            rows = as_rows(X)
            old = Fit(options, Accumulator(rows.shape[1]), is_single=True)
            names = feature_names(X, rows)
        else:
            rows, names = self._rows(X), vars(self).get("feature_names_in_")
            self._require_own_classes("partial_fit")
        single, declared = old.is_single and is_single(rows), old.declared
        accumulator = accumulate(
            rows, y, sample_weight, onto=old.accumulated("partial_fit"), allow_single=single
        )
        if classes is not None:
            given = as_labels(classes, np.size(classes)).classes
            accumulator.require_like(rows.shape[1], given)
            declared = given if declared is None else np.union1d(declared, given)
        fit = Fit(
            options,
            accumulator,
            is_single=single,
            is_stream=True,
            declared=declared,
            search=old.search,
            is_resumable=old.is_resumable,
        )
        return self._adopt(fit, rows.shape[1], names)


LDA = LinearDiscriminantAnalysis


def lda(X: MatrixLike, y: ArrayLike, k: int | None = None) -> Array:
    """Find the axes that best separate the classes, in one call.

    Parameters
    ----------
    X : array-like of shape (n, d)
    y : array-like of shape (n,)
    k : int, optional
        The number of axes; by default all, which is at most min(c − 1, d).

    Returns
    -------
    ndarray of shape (d, k)
        The projection matrix of the default :class:`LinearDiscriminantAnalysis`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from pylda import lda
    >>> lda(*load_wine(return_X_y=True), 2).shape
    (13, 2)
    """
    return LDA(n_components=k).fit(X, y).scalings_[:, :k]


def options_of(model: LinearDiscriminantAnalysis) -> Options:
    """The model's present settings, checked."""
    return model._options()
