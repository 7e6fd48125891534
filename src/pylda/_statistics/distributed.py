"""Gathers the statistics of rows wherever they lie: here, or on Dask's workers."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pylda._inputs.distributed import PERSIST_ADVICE, DaskRows, as_dask_array, is_dask
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.labels import as_labels, decoded
from pylda._inputs.rows import ArrayRows, Rows, as_array
from pylda._inputs.weights import as_weights
from pylda._runtime.arrays import Array
from pylda._statistics.accumulator import Accumulator


def accumulate(
    rows: Rows,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None = None,
    *,
    onto: Accumulator | None = None,
    allow_single: bool = False,
) -> Accumulator:
    onto = onto or Accumulator(rows.shape[1])
    if isinstance(rows, DaskRows):
        return onto + _reduce_on_workers(rows, y, sample_weight)
    return onto.with_batch(LabelledRows.of(rows, y, sample_weight), allow_single)


def _reduce_on_workers(
    rows: DaskRows, y: ArrayLike | None, weights: ArrayLike | None
) -> Accumulator:
    """In a binary tree, so that no worker holds more than two sets of statistics."""
    from dask.delayed import delayed

    if not is_dask(y):
        labels = as_labels(y, rows.shape[0])
        y = decoded(labels.classes, labels.codes)
    if not is_dask(weights):
        weights = as_weights(weights, rows.shape[0])
    sizes = rows.array.chunks[0]
    firsts = np.cumsum((0, *sizes[:-1])).tolist()
    chunks = rows.array.to_delayed(optimize_graph=False).ravel()
    tasks = zip(chunks, _chunks_of(y, sizes), _chunks_of(weights, sizes), firsts, strict=True)
    level = [delayed(_accumulate_chunk)(*task) for task, n in zip(tasks, sizes, strict=True) if n]
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        level = [delayed(operator.add)(a, b) for a, b in pairs] + level[len(level) // 2 * 2 :]
    return level[0].compute()


def _chunks_of(column: ArrayLike | None, sizes: tuple[int, ...]) -> Sequence[object]:
    import dask.array as da

    if column is None:
        return [None] * len(sizes)
    array = as_dask_array(column) if is_dask(column) else da.from_array(column, (sizes,))
    if len(array) != sum(sizes):
        raise ValueError(
            f"X has {sum(sizes)} rows, but y or sample_weight has {len(array)}. {PERSIST_ADVICE}"
        )
    return array.reshape(len(array)).rechunk((sizes,)).to_delayed(optimize_graph=False)


def _accumulate_chunk(X: Array, y: Array, weights: Array | None, first: int) -> Accumulator:
    batch = LabelledRows.of(ArrayRows(as_array(X, first)), y, weights, first)
    return Accumulator(X.shape[1]).with_batch(batch)
