"""`Statistics`, and the functions that make and read one."""

from dataclasses import dataclass, replace

import numpy as np

from pylda import _core
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.rows import blocks
from pylda._inputs.weights import are_counts
from pylda._runtime.arrays import Array


@dataclass(frozen=True)
class Statistics:
    """All that LDA needs to know about some labelled rows: class counts, class means and Sw."""

    classes: Array
    moments: _core.Moments
    #: The number of rows that have weight.
    n_rows: float
    #: Whether every weight is a whole number. If not, weights are rescaled to sum to ``n_rows``.
    weights_are_counts: bool
    #: While there are fewer rows than features, they stand in for the d × d Sw.
    wide_rows: LabelledRows | None = None
    #: For tall rows, what the default solver needs if they are few. Format 1 did not store it.
    census: _core.Census | None = None

    @property
    def n_features(self) -> int:
        return len(self.moments.origin)

    @property
    def size(self) -> float:
        """n: the number of rows that the weights stand for."""
        return float(self.moments.counts.sum()) if self.weights_are_counts else self.n_rows

    @property
    def weight_unit(self) -> float:
        """What turns weights into numbers of rows."""
        return self.size / float(self.moments.counts.sum())

    @property
    def counts(self) -> Array:
        return self.weight_unit * self.moments.counts

    @property
    def means(self) -> Array:
        return self.moments.origin + self.moments.means

    @property
    def is_plentiful(self) -> bool:
        """Whether there are too many distinct rows for any more to need a full census."""
        return self.census is not None and self.census.is_plentiful

    def standing_for(self, size: float) -> Statistics:
        """The same, with the weights rescaled to sum to ``size``."""
        return replace(self, n_rows=size, weights_are_counts=False)

    def for_kernels(self) -> _core.Statistics:
        rows = self.wide_rows.for_kernels() if self.wide_rows else None
        return _core.Statistics(self.moments, rows, self.size, self.census)


def tall_statistics(
    data: LabelledRows, allow_single: bool = False, onto: Statistics | None = None
) -> Statistics:
    """With Sw as a matrix, and merged with ``onto``. Some row must have weight.

    With ``allow_single``, float32 rows are multiplied in single precision where that is accurate.
    """
    classes, codes, total = data.labels.classes, data.labels.codes, onto
    for first, block in blocks(data.rows, least_rows=data.rows.shape[1]):
        span = slice(first, first + len(block))
        weights = None if data.weights is None else data.weights[span]
        if not (n_rows := len(block) if weights is None else np.count_nonzero(weights)):
            continue
        rows = _core.LabelledRows(block, codes[span], weights, len(classes), data.first + first)
        moments = _core.accumulate(rows, allow_single)
        census = _core.take_census(rows, moments, total is not None and total.is_plentiful)
        part = Statistics(classes, moments, int(n_rows), are_counts(weights), census=census)
        total = merged(total, part) if total else part
    assert total is not None
    return total


def wide_statistics(data: LabelledRows) -> Statistics:
    """With the rows, which must be `loaded`, in place of Sw. They are not copied."""
    moments = _core.accumulate_columns(data.for_kernels())
    return Statistics(data.labels.classes, moments, data.n_weighted, are_counts(data.weights), data)


def statistics_of(data: LabelledRows) -> Statistics:
    """Tall or wide, as suits rows that are `loaded`. They are not copied."""
    n, d = data.rows.shape
    return wide_statistics(data) if n < d else tall_statistics(data)


def merged(a: Statistics, b: Statistics) -> Statistics:
    """The statistics of both sets of rows, from their tall statistics."""
    classes = np.union1d(a.classes, b.classes)
    a_places, b_places = classes.searchsorted(a.classes), classes.searchsorted(b.classes)
    moments = _core.merge(a.moments, a_places, b.moments, b_places, len(classes))
    census = None
    if a.census and b.census:
        parts = a.census, a.moments, a_places, b.census, b.moments, b_places
        census = _core.merge_census(*parts, moments)
    are_counts = a.weights_are_counts and b.weights_are_counts
    return Statistics(classes, moments, a.n_rows + b.n_rows, are_counts, census=census)


def within_scatter(statistics: Statistics) -> Array:
    rows = statistics.wide_rows
    tall = statistics if rows is None else tall_statistics(rows)
    return statistics.weight_unit * tall.moments.within


def between_scatter(statistics: Statistics) -> Array:
    return statistics.weight_unit * _core.between(statistics.moments)


def lone_classes(statistics: Statistics) -> Array:
    """The classes whose mean is a training row."""
    return statistics.classes[statistics.for_kernels().distinct_rows() <= 1]


def require_classes(statistics: Statistics, *, and_spread: bool = True) -> None:
    """Refuse statistics that define no discriminant."""
    classes, n = statistics.classes, statistics.size
    if len(classes) < 2:
        raise ValueError(f"LDA needs at least 2 classes, but y has 1 class: {classes[0]}.")
    if and_spread and n <= len(classes):
        raise ValueError(
            "The number of samples must be more than the number of classes: "
            f"{n:g} rows of {len(classes)} classes show no spread within any class."
        )
