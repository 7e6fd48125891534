"""What every estimator shares: one immutable fitted value, checks of X, and linear axes."""

from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from pylda._inputs.containers import as_rows
from pylda._inputs.distributed import compute_together
from pylda._inputs.labels import as_labels, decoded, require_same_kind
from pylda._inputs.rows import Rows
from pylda._inputs.tables import feature_names
from pylda._inputs.weights import as_weights
from pylda._model.linear_map import LinearMap
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.locking import get_update_lock
from pylda._runtime.pickling import PickledBySchema

# The commands note ``image_shape_`` on an LDA that they fit to images.
_SET_BY_FIT = {"_learned", "n_features_in_", "feature_names_in_", "image_shape_"}


class Learned(Protocol):
    @property
    def classes(self) -> Array: ...
    @property
    def projector(self) -> LinearMap: ...


class FittedArray:
    """An attribute that is copied from the fitted value on first use, and dropped by a refit."""

    def __init__(self, read: Callable[[Any], Array]) -> None:
        self.read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: object, owner: type) -> Any:
        return self if model is None else vars(model).setdefault(self.name, self.read(model))


class Estimator[L: Learned](
    PickledBySchema, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    n_features_in_: int
    feature_names_in_: Array
    classes_ = FittedArray(lambda model: model._fitted().classes.copy())
    _learned: L | None = None

    def __sklearn_is_fitted__(self) -> bool:
        return self._learned is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _adopt(self, learned: L, n_features: int, names: Array | None) -> Self:
        """Take on a fit in one step. Settings, and a subclass's own attributes, stay."""
        with get_update_lock(self):
            state = own_attributes(self) | {"_learned": learned, "n_features_in_": n_features}
            self.__dict__ = state if names is None else state | {"feature_names_in_": names}
        return self

    def _fitted(self) -> L:
        if self._learned is None:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )
        return self._learned

    def _labels(self) -> Array:
        """What predictions call the classes: ``classes_``, which users may assign."""
        fitted = self._fitted().classes
        labels = np.ascontiguousarray(vars(self).get("classes_", fitted))
        if labels.shape != fitted.shape:
            raise ValueError(f"classes_ has shape {labels.shape}, but needs {len(fitted)} labels.")
        return labels

    def _require_own_classes(self, action: str) -> None:
        if "classes_" in vars(self) and not np.array_equal(self._labels(), self._fitted().classes):
            raise ValueError(
                f"{action} needs the classes as they were fitted, but classes_ has been changed. "
                "Undo that with: del model.classes_"
            )

    def _rows(self, X: MatrixLike) -> Rows:
        """``X``, checked against the features of the training data."""
        self._fitted()
        return self._checked(as_rows(X), X)

    def _checked(self, rows: Rows, X: MatrixLike) -> Rows:
        known: Any = vars(self).get("feature_names_in_")
        names: Any = feature_names(X, rows)
        if known is not names and not np.array_equal(known, names):
            # scikit-learn words the errors and warnings, but reads the names of few tables.
            table = np.empty(0) if names is None else pd.DataFrame(columns=names)
            validate_data(self, table, reset=False, skip_check_array=True, ensure_2d=False)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return rows

    def _projector(self) -> LinearMap:
        return self._fitted().projector

    @property
    def _n_features_out(self) -> int:
        return len(self._projector().weights)

    def transform(self, X: MatrixLike) -> Array:
        """Project rows onto the axes.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, k)
            float32 if ``X`` is.
        """
        return self._projector()(self._rows(X))

    def inverse_transform(self, X: MatrixLike) -> Array:
        """Reconstruct rows from their projections.

        Parameters
        ----------
        X : array-like of shape (n, k)

        Returns
        -------
        ndarray of shape (n, d)
            For each row, the point nearest the training mean that ``transform`` maps to it.
        """
        return self._projector().inverse(self._projections(X))

    def _projections(self, X: MatrixLike) -> Rows:
        """``X``, checked against the model's axes."""
        scores, k = as_rows(X), self._n_features_out
        if scores.shape[1] != k:
            raise ValueError(f"X has {scores.shape[1]} columns, but the model has {k} axes.")
        return scores


class Scoring(ClassifierMixin):
    """A classifier whose ``score`` checks labels as ``fit`` does."""

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the share of rows that are predicted correctly.

        Parameters
        ----------
        X : array-like
            Rows or images, as ``predict`` takes them.
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
        """
        return accuracy(self.predict(X), y, sample_weight)


def accuracy(predicted: Array, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    predicted, y, sample_weight = compute_together(predicted, y, sample_weight)
    truth = as_labels(y, len(predicted))
    if predicted.dtype != object and {predicted.dtype.kind, truth.classes.dtype.kind} - set("biuf"):
        require_same_kind(predicted, truth.classes)
    are_right = predicted == decoded(truth.classes, truth.codes)
    return float(np.average(are_right, weights=as_weights(sample_weight, len(truth))))


# What the layers above need of an estimator, without reaching into it.


def learned_by[L: Learned](model: Estimator[L]) -> L:
    return model._fitted()


def adopt[L: Learned](
    model: Estimator[L], learned: L, n_features: int, names: Array | None
) -> None:
    model._adopt(learned, n_features, names)


def checked_rows[L: Learned](model: Estimator[L], X: MatrixLike) -> Rows:
    return model._rows(X)


def own_attributes(model: object) -> dict[str, Any]:
    """Everything about a model that no fit has set."""
    fitted = _set_by_fit(type(model))  # type: ignore[arg-type]
    return {name: value for name, value in vars(model).items() if name not in fitted}


@cache
def _set_by_fit(kind: type) -> set[str]:
    arrays = {name for name in dir(kind) if isinstance(getattr(kind, name, None), FittedArray)}
    return arrays | _SET_BY_FIT
