"""Rows together with their labels and weights: the checked form of (X, y, sample_weight)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pylda import _core
from pylda._inputs.distributed import DaskRows, compute_together, is_dask_table
from pylda._inputs.labels import Labels, as_labels
from pylda._inputs.rows import ArrayRows, Rows, in_memory
from pylda._inputs.sparse import SparseRows
from pylda._inputs.weights import as_weights
from pylda._runtime.arrays import Array


@dataclass(frozen=True)
class LabelledRows:
    rows: Rows
    labels: Labels
    weights: Array | None = None
    #: The number that error messages give to row 0.
    first: int = 0

    @classmethod
    def of(
        cls, rows: Rows, y: ArrayLike | None, sample_weight: ArrayLike | None = None, first: int = 0
    ) -> LabelledRows:
        if isinstance(rows, DaskRows) and (rows.is_table or is_dask_table(y)):
            X, y, sample_weight = compute_together(rows.array, y, sample_weight)
            rows = ArrayRows(X)
        labels, weights = as_labels(y, rows.shape[0]), as_weights(sample_weight, rows.shape[0])
        if weights is not None and weights.any() and not weights.all():
            # A class without weight is no class. Its rows count for nothing in another.
            codes = np.where(weights > 0, labels.codes, labels.codes[weights.argmax()])
            labels = Labels(labels.classes, codes).take(slice(None))
        return cls(rows, labels, weights, first)

    @property
    def n_weighted(self) -> int:
        """The number of rows that have any weight."""
        return len(self.labels) if self.weights is None else int(np.count_nonzero(self.weights))

    def loaded(self) -> LabelledRows:
        """The rows that have weight, in memory, for the methods that go back to single rows."""
        rows = self.rows
        rows = rows.sorted_copy() if isinstance(rows, SparseRows) else ArrayRows(in_memory(rows))
        if self.weights is None or (kept := self.weights > 0).all():
            return LabelledRows(rows, self.labels, self.weights, self.first)
        if isinstance(rows, SparseRows):
            rows = SparseRows(rows.matrix[kept])
        else:
            rows = ArrayRows(rows.array[kept])
        return LabelledRows(rows, self.labels.take(kept), self.weights[kept])

    def for_kernels(self) -> _core.LabelledRows:
        """Of rows that are `loaded`."""
        rows, labels = self.rows, self.labels
        block = rows.compressed() if isinstance(rows, SparseRows) else in_memory(rows)
        return _core.LabelledRows(
            block, labels.codes, self.weights, len(labels.classes), self.first
        )
