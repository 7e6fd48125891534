"""Sample weights and priors."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pylda._inputs.conversion import convert_column, convert_tensor
from pylda._runtime.arrays import Array

#: By position, or as a mapping or a Series by label.
type Priors = ArrayLike | Mapping[Any, float]

# Past this, weighted sums of squares could leave the range of float64.
_LARGEST_WEIGHT = 1e18


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = convert_column(sample_weight, "sample_weight").astype(np.float64, copy=False)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    usable = (weights >= 0) & (weights <= _LARGEST_WEIGHT)
    if not usable.all():
        row = usable.argmin()
        raise ValueError(f"sample_weight must be from 0 to 1e18, but row {row} has {weights[row]}.")
    return weights


def are_counts(weights: Array | None) -> bool:
    return weights is None or bool((weights == np.rint(weights)).all())


def as_priors(priors: Priors, classes: Array) -> Array:
    """Priors in the order of ``classes``, summing to 1."""
    names_other_classes = False
    if isinstance(priors, Mapping | pd.Series):
        given = dict(priors.items())
        if missing := [label for label in classes.tolist() if label not in given]:
            raise ValueError(f"priors has no entry for the class {missing[0]!r}.")
        priors = [given[label] for label in classes.tolist()]
        names_other_classes = len(given) > len(classes)
    try:
        values = np.array(convert_tensor(priors), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"priors must be numbers, not {priors!r}.") from error
    if values.shape != classes.shape:
        raise ValueError(f"priors has shape {values.shape}, but there are {len(classes)} classes.")
    if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise ValueError(f"priors must be non-negative, finite and not all zero, but are {values}.")
    # A fold or a young stream may lack classes that a mapping names; that deserves no warning.
    if abs(values.sum() - 1) > 1e-5 and not names_other_classes:
        warnings.warn("The priors do not sum to 1. Renormalizing", UserWarning, stacklevel=2)
    return values / values.sum()
