"""What a fitted LDA offers: its attributes, predictions and reports."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pylda import _core
from pylda._estimators.base import Estimator, FittedArray, Scoring, accuracy
from pylda._estimators.dask_output import DaskOutputMixin
from pylda._estimators.fit import Fit
from pylda._inputs.containers import as_rows
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.settings import require_count
from pylda._model.discriminant import Discriminant
from pylda._model.linear_map import LinearMap
from pylda._model.report import summarise
from pylda._model.summary import Summary
from pylda._runtime.arrays import Array, MatrixLike

# The attributes that scikit-learn's users change by hand, to move a threshold or flip an axis.
_EDITABLE: dict[str, Callable[[Discriminant], Array]] = {
    "coef_": lambda solution: solution.decider.weights,
    "intercept_": lambda solution: solution.intercept,
    "scalings_": lambda solution: solution.axes,
}


class TwoClassRule(NamedTuple):
    """Predict ``classes_[1]`` where ``x @ direction`` exceeds a threshold."""

    #: w = Σ⁻¹(m₁ − m₀).
    direction: Array
    #: wᵀ(m₀ + m₁)/2.
    midpoint_threshold: float
    #: What ``predict`` uses: the midpoint less log(p₁/p₀), and with few rows less the bias
    #: against the smaller class.
    bayes_threshold: float


def _attribute(read: Callable[[Discriminant], Array]) -> FittedArray:
    """An array of the solution, in the precision of the training rows."""
    return FittedArray(lambda model: model._in_precision(read(model._solution())))


class Classifier(DaskOutputMixin, Scoring, Estimator[Fit]):
    """The half of `LinearDiscriminantAnalysis` that reads a `Fit`; the other half makes one."""

    coef_ = _attribute(_EDITABLE["coef_"])
    intercept_ = _attribute(_EDITABLE["intercept_"])
    scalings_ = _attribute(_EDITABLE["scalings_"])
    priors_ = _attribute(lambda solution: solution.priors)
    means_ = _attribute(lambda solution: solution.means)
    xbar_ = _attribute(lambda solution: solution.mean)
    eigenvalues_ = _attribute(lambda solution: solution.eigenvalues)
    explained_variance_ratio_ = _attribute(lambda s: s.variance_ratios[: s.n_components])
    patterns_ = FittedArray(lambda model: model._in_precision(model._fitted().compute_patterns()))
    #: The height and width of the pictures, where a command fitted the model on some.
    image_shape_: tuple[int, int] | None

    def __dir__(self) -> list[str]:
        """Notebooks read every attribute that is listed, so the costly ones are left out."""
        unlisted = {"patterns_"} - vars(self).keys()
        if self._learned is None or self._learned.stored_covariance is None:
            unlisted.add("covariance_")
        return [n for n in object.__dir__(self) if n not in unlisted and hasattr(self, n)]

    def _solution(self) -> Discriminant:
        return self._fitted().solved()

    def _in_precision(self, values: Array) -> Array:
        return values.astype(np.float32 if self._fitted().is_single else np.float64)

    @property
    def shrinkage_(self) -> float:
        return self._solution().covariance.shrinkage

    @property
    def rank_(self) -> int:
        return self._solution().covariance.rank

    @property
    def covariance_(self) -> Array:
        return self._in_precision(self._fitted().covariance())

    def _is_edited(self, name: str) -> bool:
        """Whether an attribute was changed by hand. Predictions then follow it."""
        if name not in self.__dict__:
            return False
        original = _EDITABLE[name](self._solution())
        if self._fitted().is_single:
            original = original.astype(np.float32)
        return not np.array_equal(self.__dict__[name], original)

    def _edited_rule(self) -> LinearMap | None:
        if not (self._is_edited("coef_") or self._is_edited("intercept_")):
            return None
        coef = np.atleast_2d(self.coef_)
        return LinearMap(np.zeros(coef.shape[1]), coef, np.atleast_1d(self.intercept_))

    def _scorer(self, n_axes: int | None) -> LinearMap:
        if n_axes is not None:
            solution = self._solution()
            require_count("n_axes", n_axes)
            if n_axes > (most := len(solution.eigenvalues)):
                raise ValueError(f"n_axes must be from 1 to {most}, not {n_axes}.")
            return solution.scorer_with(n_axes)
        rule = self._edited_rule()
        if rule is not None and len(rule.weights) == 1:
            weights = np.vstack([0 * rule.weights, rule.weights])
            return LinearMap(rule.centre, weights, np.r_[0.0, self.intercept_])
        return rule or self._fitted().scorer()

    def _projector(self) -> LinearMap:
        solution = self._solution()
        edited = self._is_edited("scalings_")
        return solution.projector_for(self.scalings_) if edited else solution.projector

    def predict(self, X: MatrixLike, *, n_axes: int | None = None) -> Array:
        """Predict the likeliest class of each row.

        Parameters
        ----------
        X : array-like of shape (n, d)
        n_axes : int, optional
            Use only the first axes: reduced-rank LDA, R's ``dimen``.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._scorer(n_axes).classify(self._rows(X), self._labels())

    def predict_proba(self, X: MatrixLike, *, n_axes: int | None = None) -> Array:
        """Compute posterior probabilities.

        Parameters
        ----------
        X : array-like of shape (n, d)
        n_axes : int, optional
            Use only the first axes.

        Returns
        -------
        ndarray of shape (n, c)
        """
        return self._scorer(n_axes)(self._rows(X), _core.Output.probabilities)

    def predict_log_proba(self, X: MatrixLike, *, n_axes: int | None = None) -> Array:
        """Compute the logarithms of the posteriors, which stay exact where those underflow.

        Parameters
        ----------
        X : array-like of shape (n, d)
        n_axes : int, optional
            Use only the first axes.

        Returns
        -------
        ndarray of shape (n, c)
        """
        return self._scorer(n_axes)(self._rows(X), _core.Output.log_probabilities)

    def decision_function(self, X: MatrixLike, *, n_axes: int | None = None) -> Array:
        """Compute ``X @ coef_.T + intercept_``.

        Parameters
        ----------
        X : array-like of shape (n, d)
        n_axes : int, optional
            Use only the first axes.

        Returns
        -------
        ndarray of shape (n, c), or (n,) for two classes
            For two classes, the log odds of ``classes_[1]``.
        """
        solution = self._solution()
        if n_axes is None:
            decider = self._edited_rule() or solution.decider
        else:
            decider = solution.decider_for(self._scorer(n_axes))
        scores = decider(self._rows(X))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def accuracy_by_axes(self, X: MatrixLike, y: ArrayLike) -> Array:
        """Score reduced-rank LDA with the first 1, 2, … k axes of this one fit.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)

        Returns
        -------
        ndarray of shape (k,)
        """
        solution = self._solution()
        k = solution.axes.shape[1]
        scores = as_rows(LinearMap(solution.mean, solution.axes.T)(self._rows(X)))
        # Among the scores, the axes are the identity.
        projected = replace(
            solution,
            axes=np.eye(k),
            mean=np.zeros(k),
            origin=np.zeros(k),
            relative_means=solution.centres,
        )
        scorers = map(projected.scorer_with, range(1, k + 1))
        return np.array([accuracy(s.classify(scores, self._labels()), y) for s in scorers])

    def two_class_rule(self) -> TwoClassRule:
        """Give Fisher's direction and its thresholds, for a model of two classes.

        Returns
        -------
        TwoClassRule
            ``direction``, ``midpoint_threshold`` and ``bayes_threshold``.
        """
        solution = self._solution()
        if len(solution.classes) != 2:
            raise ValueError(f"The rule needs 2 classes; this model has {len(solution.classes)}.")
        direction = solution.decider.weights[0].copy()
        midpoint = float(direction @ solution.mean + np.diff((solution.centres**2).sum(1))[0] / 2)
        return TwoClassRule(direction, midpoint, float(-solution.intercept[0]))

    def mahalanobis(self, X: MatrixLike) -> Array:
        """Compute each row's squared Mahalanobis distance to each class mean.

        It is taken in the full space of the features, under ``covariance_``, so it shows rows
        that are far from every class. Directions in which that has no variance are left out.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, c)
        """
        return self._fitted().metric().distances(self._rows(X), self._solution().classes)

    def typicality(self, X: MatrixLike) -> Array:
        """Compute the chance that a new member of each class lies further out than each row.

        It is exact for Gaussian classes, because it always takes the unshrunk covariance.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, c)

        Raises
        ------
        ValueError
            If the model had fewer degrees of freedom (rows less classes) than features.
        """
        return self._fitted().unshrunk_metric().typicality(self._rows(X), self._solution().classes)

    def summary(self, X: MatrixLike | None = None, y: ArrayLike | None = None) -> Summary:
        """Report the groups, axes, coefficients and tests, as R and SPSS do.

        Where the default solver shrank unasked, the figures are still the textbook ones if those
        are defined.

        Parameters
        ----------
        X : array-like of shape (n, d), optional
        y : array-like of shape (n,), optional
            The training rows, for Box's M and the leave-one-out table.

        Returns
        -------
        Summary
            It prints as tables, renders in a notebook, and has ``to_dict``.
        """
        fit, names = self._fitted(), getattr(self, "feature_names_in_", None)
        if (X is None) != (y is None):
            raise ValueError("summary takes both X and y, or neither.")
        data = None if X is None else LabelledRows.of(self._rows(X), y).loaded()
        statistics = fit.accumulator.statistics() if fit.accumulator else None
        return summarise(fit.solved(), fit.options, statistics, names, data)


def edits_of(model: Classifier) -> dict[str, Array]:
    """The attributes that were changed by hand."""
    return {name: np.asarray(vars(model)[name]) for name in _EDITABLE if model._is_edited(name)}
