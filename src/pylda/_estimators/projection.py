"""The estimator of projections under a chosen criterion."""

from typing import Self

from numpy.typing import ArrayLike

from pylda._estimators.base import Estimator, FittedArray
from pylda._estimators.dask_output import DaskOutputMixin
from pylda._inputs.containers import as_rows
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.settings import is_number, require_choice, require_count
from pylda._inputs.tables import feature_names
from pylda._inputs.weights import Priors, as_priors
from pylda._model.by_class import reweighted
from pylda._model.projection import Projection, project_by
from pylda._runtime.arrays import MatrixLike
from pylda._statistics.distributed import accumulate
from pylda._statistics.statistics import require_classes

CRITERIA = ("ratio", "inverse_ratio", "margin", "trace_ratio")


class DiscriminantProjection(DaskOutputMixin, Estimator[Projection]):
    """The axes that are best under a chosen discriminant criterion.

    Parameters
    ----------
    n_components : int, optional
        The number of axes; by default min(c − 1, rank of St). ``"margin"`` and ``"trace_ratio"``
        allow up to the rank of St.
    criterion : {"ratio", "inverse_ratio", "margin", "trace_ratio"}, default="ratio"
        The largest wᵀSb w / wᵀSw w; the smallest wᵀSw w / wᵀSb w; the largest tr Wᵀ(Sb − Sw)W
        with WᵀW = I; or the largest tr WᵀSbW / tr WᵀSwW with WᵀW = I.
    ridge : float, optional
        Use Sw + ridge · I. Sw is a sum of squares, not a covariance.
    pca : int or "auto", optional
        Keep this many principal components first. ``"auto"`` keeps as many as the rank of Sw,
        which is at most n − c. With neither ``ridge`` nor ``pca`` and a singular Sw, ``"ratio"``
        takes the shrunk axes of the default :class:`LinearDiscriminantAnalysis`.
    whiten : bool, default=False
        Give the axes unit within-class variance instead of unit length.
    priors : array-like of shape (c,), dict or Series, optional
        Weigh class k in both Sw and Sb as if it had n · priors[k] rows.

    Attributes
    ----------
    components_ : ndarray of shape (k, d)
    mean_ : ndarray of shape (d,)
    eigenvalues_ : ndarray of shape (k,)
        The criterion along each axis alone.
    criterion_value_ : float
        The criterion of all axes together; for the two ratios, a ratio of determinants.
    shrinkage_ : float
        Above 0 only where a singular Sw had to be shrunk.
    classes_ : ndarray of shape (c,)

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pylda import DiscriminantProjection
    >>> model = DiscriminantProjection(2, "trace_ratio").fit(*load_iris(return_X_y=True))
    >>> round(model.criterion_value_, 2)
    23.76
    """

    components_ = FittedArray(lambda model: model._projector().weights.copy())
    mean_ = FittedArray(lambda model: model._projector().centre.copy())
    eigenvalues_ = FittedArray(lambda model: model._fitted().values.copy())

    def __init__(
        self,
        n_components: int | None = None,
        criterion: str = "ratio",
        ridge: float | None = None,
        pca: int | str | None = None,
        *,
        whiten: bool = False,
        priors: Priors | None = None,
    ) -> None:
        self.n_components = n_components
        self.criterion = criterion
        self.ridge = ridge
        self.pca = pca
        self.whiten = whiten
        self.priors = priors

    def _check_settings(self) -> None:
        require_choice("criterion", self.criterion, CRITERIA)
        if self.ridge is not None and not is_number(self.ridge, 0, 1e300):
            raise ValueError(f"ridge must be a finite number of at least 0, not {self.ridge!r}.")
        if self.n_components is not None:
            require_count("n_components", self.n_components)
        if self.pca is not None and str(self.pca) != "auto":
            require_count("pca, unless it is 'auto',", self.pca)

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the axes.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        self
        """
        self._check_settings()
        rows = as_rows(X)
        statistics = accumulate(rows, y, sample_weight).statistics()
        require_classes(statistics, and_spread=False)
        if self.priors is not None:
            priors = as_priors(self.priors, statistics.classes)
            statistics = reweighted(LabelledRows.of(rows, y, sample_weight), statistics, priors)
        pca = None if self.pca is None else 0 if self.pca == "auto" else int(self.pca)
        if (pca or 0) > (most := min(rows.shape[0] - 1, rows.shape[1])):
            raise ValueError(f"pca must be 'auto' or from 1 to {most}, not {pca}.")
        projection = project_by(
            statistics,
            self.criterion,
            self.n_components or len(statistics.classes) - 1,
            ridge=self.ridge or 0.0,
            pca=pca,
            whiten=bool(self.whiten),
        )
        if (self.n_components or 0) > (most := len(projection.values)):
            raise ValueError(
                f"n_components must be from 1 to {most} for criterion={self.criterion!r} on this "
                f"data, not {self.n_components}."
            )
        return self._adopt(projection, rows.shape[1], feature_names(X, rows))

    @property
    def criterion_value_(self) -> float:
        return self._fitted().value

    @property
    def shrinkage_(self) -> float:
        return self._fitted().shrinkage
