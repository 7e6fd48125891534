"""The axes that are best under each of the classical criteria."""

from dataclasses import dataclass

import numpy as np

from pylda import _core
from pylda._model.linear_map import LinearMap
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics


@dataclass(frozen=True)
class Projection:
    classes: Array
    projector: LinearMap
    #: The criterion along each axis, and of all the axes together.
    values: Array
    value: float
    shrinkage: float


def project_by(
    statistics: Statistics,
    criterion: str,
    count: int,
    *,
    ridge: float = 0.0,
    pca: int | None = None,
    whiten: bool = False,
) -> Projection:
    """Up to ``count`` axes. ``pca=0`` keeps as many principal components as the rank of Sw."""
    found = _core.project_by(
        statistics.for_kernels(), getattr(_core.Criterion, criterion), count, ridge, pca, whiten
    )
    values, value = _criterion_values(criterion, found.between, found.within)
    projector = LinearMap(found.mean, found.axes.T)
    return Projection(statistics.classes, projector, values, value, found.shrinkage)


def _criterion_values(criterion: str, between: Array, within: Array) -> tuple[Array, float]:
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        if criterion == "margin":
            return between - within, float((between - within).sum())
        values = within / between if criterion == "inverse_ratio" else between / within
        if criterion == "trace_ratio":
            return values, float(between.sum() / within.sum())
        # An infinite factor and a zero one: some axis separates nothing, which decides it.
        worst = np.inf if criterion == "inverse_ratio" else 0.0
        return values, worst if worst in values else float(values.prod())
