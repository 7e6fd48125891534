"""Dask's arrays and tables as `Rows`. Dask is never imported unless one is passed.

Dask optimizes each collection separately, so ``df[columns]`` and ``df.y`` would each run their own
copy of a shuffle, and the row order of a shuffle differs between runs. Graphs are therefore left
unoptimized here, which keeps their common tasks shared, and are computed in one call.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pylda._inputs.rows import BlockFunction, Rows, as_array, in_memory, native_dtype
from pylda._inputs.tables import table_rows
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import require_memory

if TYPE_CHECKING:
    import dask.array as da

PERSIST_ADVICE = "If its rows differ between computations, call .persist() on the DataFrame first."


def is_dask(value: object) -> bool:
    return "dask.base" in sys.modules and sys.modules["dask.base"].is_dask_collection(value)


def is_dask_table(value: object) -> bool:
    """Return whether ``value`` is a Dask DataFrame or Series."""
    return is_dask(value) and hasattr(type(value), "to_dask_array")


def as_dask_array(
    collection: MatrixLike, convert_partition: Callable[[Any], Array] = np.asarray
) -> da.Array:
    """Return a Dask array with known chunk sizes. ``convert_partition`` is applied to a table's."""
    import dask.array as da
    from dask.base import compute
    from dask.delayed import delayed

    if not is_dask_table(collection):
        is_known = not np.isnan(collection.shape).any()
        return collection if is_known else collection.copy().compute_chunk_sizes()
    partitions = collection.to_delayed(optimize_graph=False)
    row_counts = compute(*map(delayed(len), partitions))
    empty = convert_partition(collection._meta)
    convert = delayed(partial(_convert_with_row_count, convert_partition))
    chunks = map(convert, partitions, row_counts, strict=True)
    return da.concatenate(
        [
            da.from_delayed(chunk, (row_count, *empty.shape[1:]), meta=empty)
            for chunk, row_count in zip(chunks, row_counts, strict=True)
        ]
    )


def _convert_with_row_count(
    convert: Callable[[Any], Array], partition: Any, row_count: int
) -> Array:
    if len(partition) != row_count:
        raise ValueError(
            f"A partition of the Dask table had {row_count} rows and now has {len(partition)}. "
            + PERSIST_ADVICE
        )
    return convert(partition)


def compute_together(X: MatrixLike, *columns: Any) -> tuple[Any, ...]:
    """Compute the Dask collections among the arguments, so that their rows correspond."""
    if not any(map(is_dask, (X, *columns))):
        return X, *columns
    from dask.base import compute

    names = getattr(X, "columns", None) if is_dask(X) else None
    if is_dask(X):
        X = as_dask_array(X) if names is None else DaskRows(X).array
        require_memory(2 * math.prod(X.shape) * X.dtype.itemsize, "the rows of X")
    arrays = [as_dask_array(column) if is_dask(column) else column for column in columns]
    X, *arrays = compute(X, *arrays, traverse=False, optimize_graph=False)
    return X if names is None else pd.DataFrame(X, columns=names, copy=False), *arrays


def load_dask_table(X: MatrixLike, *columns: Any) -> tuple[Any, ...]:
    """Apply `compute_together` if Dask's ``X`` may derive from a table, whose order can vary."""
    is_from_table = is_dask(X) and any(map(is_dask_table, (X, *columns)))
    return compute_together(X, *columns) if is_from_table else (X, *columns)


class DaskRows(Rows):
    def __init__(self, collection: MatrixLike) -> None:
        #: Whether the row order can differ between computations, as that of a table can.
        self.is_table = hasattr(collection, "columns")
        if self.is_table:
            dtype = table_rows(collection._meta).dtype
            collection = as_dask_array(collection, partial(_convert_partition, dtype))
        array = as_dask_array(collection)
        if array.ndim != 2 or not array.size:
            raise ValueError(f"X has shape {array.shape}, but must be 2D, with rows and columns.")
        #: Its chunks span all the columns.
        self.array = array if array.numblocks[1] == 1 else array.rechunk({0: "auto", 1: -1})
        self.shape, self.dtype = array.shape, native_dtype(array.dtype)

    def read(self, rows: slice) -> Array:
        return as_array(self.array[rows].compute(), rows.start)

    def map(self, function: BlockFunction) -> Array:
        """Lazily: the result is a Dask array."""
        sample = function(np.empty((0, self.shape[1]), self.dtype), 0)
        return self.array.map_blocks(
            partial(_call_on_chunk, function),
            chunks=(self.array.chunks[0], *sample.shape[1:]),
            drop_axis=1 if sample.ndim == 1 else None,
            meta=sample,
        )

    def map_to_table(self, function: BlockFunction, X: MatrixLike, names: Array) -> MatrixLike:
        """Like `map`, but return a Dask DataFrame. It keeps the index of a table ``X``."""
        import dask.dataframe as dd

        if not self.is_table:
            return dd.from_dask_array(self.map(function), columns=names.tolist())
        transform = partial(_transform_partition, function, self.dtype, names)
        return X.map_partitions(transform, meta=transform(X._meta))


def _convert_partition(dtype: np.dtype[Any], partition: pd.DataFrame) -> Array:
    return in_memory(table_rows(partition)).astype(dtype, copy=False)


def _transform_partition(
    function: BlockFunction, dtype: np.dtype[Any], names: Array, partition: pd.DataFrame
) -> pd.DataFrame:
    return pd.DataFrame(function(_convert_partition(dtype, partition), 0), partition.index, names)


def _call_on_chunk(function: BlockFunction, chunk: Array, block_info: MatrixLike = None) -> Array:
    first = block_info[0]["array-location"][0][0]
    return function(as_array(chunk, first), first)
