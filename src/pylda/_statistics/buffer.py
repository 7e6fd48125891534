"""Copies of the rows that are not yet part of Sw."""

import threading
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import scipy.sparse

from pylda import _core
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.labels import Labels, joined
from pylda._inputs.rows import ArrayRows, Rows, arrays
from pylda._inputs.sparse import SparseRows
from pylda._runtime.arrays import Array
from pylda._runtime.memory import allocate


class _Batch(NamedTuple):
    #: A span of the dense storage, or sparse rows of its own.
    rows: slice | SparseRows
    labels: Labels
    weights: Array | None


@dataclass
class _Storage:
    """Only ever appended to, so that the buffers which share it never see a change."""

    dense: Array
    batches: list[_Batch]
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class RowBuffer:
    """An immutable list of rows: the first ``n_batches`` of a storage.

    The longest buffer of a storage grows in place, and any other is copied first. So neither a
    stream nor a sum of shards copies its earlier rows again and again.
    """

    storage: _Storage | None = None
    n_batches: int = 0
    n_dense: int = 0
    size: int = 0

    def __reduce__(self) -> tuple[object, ...]:
        return (RowBuffer.with_batch, (RowBuffer(), self.rows())) if self.size else (RowBuffer, ())

    @property
    def some_classes(self) -> Array | None:
        """Those of the first batch, which show the kind of label."""
        return self.storage.batches[0].labels.classes if self.storage else None

    def with_batch(self, batch: LabelledRows, capacity: int = 0) -> RowBuffer:
        """These rows and those of the batch that have weight. ``capacity`` rows are expected."""
        if isinstance(batch.rows, SparseRows) or batch.n_weighted < len(batch.labels):
            _require_finite(batch)
            batch = batch.loaded()
        rows, begin = batch.rows, self.n_dense
        storage = self.storage or _Storage(np.empty((0, rows.shape[1]), rows.dtype), [])
        with storage.lock:
            dtype = np.promote_types(storage.dense.dtype, rows.dtype)
            if len(storage.batches) > self.n_batches or dtype != storage.dense.dtype:
                storage = _Storage(
                    storage.dense[:begin].astype(dtype), storage.batches[: self.n_batches]
                )
            end = (
                begin if isinstance(rows, SparseRows) else _append(storage, begin, batch, capacity)
            )
            place = rows if isinstance(rows, SparseRows) else slice(begin, end)
            weights = None if batch.weights is None else batch.weights.copy()
            storage.batches.append(_Batch(place, batch.labels, weights))
        return RowBuffer(storage, self.n_batches + 1, end, self.size + rows.shape[0])

    def rows(self) -> LabelledRows:
        assert self.storage is not None
        dense, batches = self.storage.dense, self.storage.batches[: self.n_batches]
        rows: Rows = ArrayRows(dense[: self.n_dense])
        if self.n_dense < self.size:
            parts = (dense[r] if isinstance(r, slice) else r.matrix for r, _, _ in batches)
            rows = SparseRows(scipy.sparse.vstack(list(map(scipy.sparse.csr_array, parts))))
        weights = None
        if any(batch.weights is not None for batch in batches):
            weights = np.concatenate([np.ones(len(y)) if w is None else w for _, y, w in batches])
        return LabelledRows(rows, joined([batch.labels for batch in batches]), weights)


def _append(storage: _Storage, begin: int, batch: LabelledRows, capacity: int) -> int:
    """Copy dense rows in, and return where they end."""
    dense, end = storage.dense, begin + batch.rows.shape[0]
    if end > len(dense):
        shape = (max(end, 2 * begin, capacity), dense.shape[1])
        dense = allocate(shape, dense.dtype, "a copy of the wide rows")
        dense[:begin] = storage.dense[:begin]
        storage.dense = dense
    for first, block in arrays(batch.rows):
        target = dense[begin + first : begin + first + len(block)]
        _core.copy_finite(block.astype(dense.dtype, copy=False), target, batch.first + first)
    return end


def _require_finite(batch: LabelledRows) -> None:
    """Before any row is dropped, so that a message can name a bad one by its own number."""
    rows = batch.rows
    if isinstance(rows, SparseRows):
        _core.require_finite(rows.sorted_copy().compressed(), batch.first)
    else:
        for first, block in arrays(rows):
            _core.require_finite(block, batch.first + first)
