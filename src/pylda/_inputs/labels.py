"""Labels of any kind, as sorted classes and a code per row."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from pylda import _core
from pylda._inputs.conversion import convert_column
from pylda._runtime.arrays import Array

_KINDS = {"b": "booleans", "U": "text", "S": "bytes", "M": "dates", "m": "durations"}
_KINDS |= dict.fromkeys("iuf", "numbers")
# NumPy gives every text the room of the longest. Past 64 letters, rows share objects instead.
_WIDEST_LABEL_BYTES = 256


@dataclass(frozen=True)
class Labels:
    """The label of row i is ``classes[codes[i]]``. Classes are sorted, and each has a row."""

    classes: Array
    codes: Array

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array | slice) -> Labels:
        kept = _encoded(self.codes[rows])
        return Labels(self.classes[kept.classes], kept.codes)


def joined(parts: Sequence[Labels]) -> Labels:
    if len(parts) == 1:
        return parts[0]
    union = _encoded(np.concatenate([part.classes for part in parts]))
    starts = np.cumsum([0, *(len(part.classes) for part in parts[:-1])])
    codes = np.concatenate([part.codes for part in parts])
    return Labels(union.classes, union.codes[codes + starts.repeat(list(map(len, parts)))])


def is_wide(classes: Array) -> bool:
    return classes.itemsize > _WIDEST_LABEL_BYTES


def decoded(classes: Array, codes: Array) -> Array:
    """``classes[codes]``, in memory that does not grow with the length of a label."""
    return (classes.astype(object) if is_wide(classes) else classes)[codes]


def require_same_kind(known: Array, new: Array) -> None:
    old_kind, new_kind = _KINDS[known.dtype.kind], _KINDS[new.dtype.kind]
    if old_kind != new_kind:
        raise ValueError(f"These labels are {new_kind}, but the earlier labels are {old_kind}.")


def as_labels(y: ArrayLike | None, n_rows: int) -> Labels:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if np.ma.is_masked(y):
        raise ValueError(f"y is masked at row {np.ma.asarray(y).mask.argmax()}.")
    labels = _from_pandas(y) if _is_pandas_text(y) else _from_array(_as_vector(y))
    if len(labels) != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {n_rows} rows, "
            f"y has {len(labels)}."
        )
    return labels


def _is_pandas_text(y: object) -> bool:
    """Whether this is pandas' text or categories, of which NumPy would make an object per row."""
    return hasattr(y, "factorize") and (
        (dtype := getattr(y, "dtype", None)) is not None
        and (dtype.kind == "U" or dtype.name in ("str", "string", "category"))
    )


def _from_pandas(column: pd.Series) -> Labels:
    codes, distinct = getattr(column, "array", column).factorize()
    return _from_factors(codes, np.asarray(distinct))


def _as_vector(y: ArrayLike) -> Array:
    is_text = isinstance(y, list | tuple) and set(map(type, y)) == {str}
    values = np.asarray(y, dtype=object) if is_text else convert_column(y, "y")
    return values if values.ndim == 1 else column_or_1d(values, warn=True)


def _from_array(values: Array) -> Labels:
    if values.dtype.kind in "OT":
        # Equal labels are usually one object, so grouping by address leaves few to compare.
        objects = np.ascontiguousarray(values, object)
        addresses, firsts = _core.number_labels(objects)
        codes, distinct = pd.factorize(objects[firsts])
        return _from_factors(codes[addresses], distinct)
    if values.dtype.kind not in _KINDS:
        raise ValueError(f"Unknown label type: {values.dtype}. Use integers or text.")
    if values.dtype.kind in "fMm" and not (finite := np.isfinite(values)).all():
        row = finite.argmin()
        raise ValueError(f"Input y contains NaN or infinity at row {row}: {values[row]}.")
    if values.dtype.kind == "f":
        if (fractional := values != np.rint(values)).any():
            raise ValueError(
                f"Unknown label type: continuous. y holds {values[fractional.argmax()]}, but LDA "
                "needs classes: whole numbers or text."
            )
        # Labels are grouped by their bytes, so no −0.0 and no padded long doubles.
        values = (values.astype(np.float64) if values.itemsize > 8 else values) + 0
    return _encoded(values)


def _from_factors(codes: Array, distinct: Array) -> Labels:
    """From the result of pandas' `factorize`, which gives a missing label the code −1."""
    if (missing := codes < 0).any():
        raise ValueError(f"Input y contains NaN or a missing label at row {missing.argmax()}.")
    labels = _from_array(_natural(distinct) if distinct.dtype == object else distinct)
    return Labels(labels.classes, labels.codes.take(codes))


def _natural(objects: Array) -> Array:
    values = objects.tolist()
    types = set(map(type, values))
    for kind in (str, bytes, (bool, np.bool_), Real):
        if all(issubclass(each, kind) for each in types) and np.array(values).dtype != object:
            return np.array(values)
    names = ", ".join(sorted(each.__name__ for each in types))
    raise ValueError(f"Unknown label type: y holds {names}. Use all integers or all text.")


def _encoded(values: Array) -> Labels:
    codes, firsts = _core.number_labels(np.ascontiguousarray(values))
    classes = values[firsts]
    order = classes.argsort()
    _core.renumber(codes, order)
    return Labels(classes[order], codes)
