"""The one form in which the package handles a matrix, and the ways to go through it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pylda import _core
from pylda._runtime.arrays import Array
from pylda._runtime.memory import BLOCK_BYTES, allocate
from pylda._runtime.progress import showing_progress, tracked

#: Rows that a kernel can read.
type Block = Array | _core.Columns | _core.SparseRows
#: A function of a block and of the number that error messages give to its first row.
type BlockFunction = Callable[[Block, int], Array]

# Blocks of narrow rows then stay in the cache between being made and being read.
_MOST_BLOCK_ROWS = 1 << 17


class Rows(Protocol):
    """An n × d matrix of numbers in any container. Kernels check the values as they read them."""

    shape: tuple[int, int]
    #: The type of what `read` returns.
    dtype: np.dtype[Any]

    def read(self, rows: slice) -> Array:
        """Consecutive rows, as an array that kernels can read."""

    def in_place(self) -> Block | None:
        """All the rows, if kernels can read them where they lie."""
        return None

    def map(self, function: BlockFunction) -> Array:
        """The function's results for each block, stacked."""
        if (whole := _whole(self)) is not None:
            return function(whole, 0)
        sample = function(np.empty((0, self.shape[1]), self.dtype), 0)
        out = allocate((self.shape[0], *sample.shape[1:]), sample.dtype, "the result")
        for first, block in arrays(self):
            out[first : first + len(block)] = function(block, first)
        return out


class ArrayRows(Rows):
    """An array, in memory or mapped, whose type kernels can read."""

    def __init__(self, array: Array) -> None:
        self.array, self.shape, self.dtype = array, array.shape, array.dtype

    def read(self, rows: slice) -> Array:
        return self.array[rows]

    def in_place(self) -> Array:
        return self.array


@dataclass
class LazyRows(Rows):
    """Rows that exist only a slice at a time: on disk, or computed from others."""

    source: Callable[[slice], ArrayLike]
    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def read(self, rows: slice) -> Array:
        return as_array(self.source(rows), rows.start)


def is_real(dtype: np.dtype[Any]) -> bool:
    """Return whether ``dtype`` holds real numbers, including extension types such as bfloat16."""
    return dtype.kind in "biuf" or np.can_cast(dtype, np.float32)


@cache
def native_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type that kernels read values of ``dtype`` as."""
    if dtype.kind == "c":
        raise ValueError("Complex data not supported: pass real and imaginary parts as columns.")
    if not is_real(dtype):
        raise ValueError(f"X must hold numbers, but its type is {dtype}.")
    if not issubclass(dtype.type, np.number | np.bool_):  # The narrow types of ml_dtypes.
        return np.dtype(np.float32)
    return np.dtype(np.float64) if dtype.itemsize > 8 else dtype.newbyteorder("=")


def is_single(rows: Rows) -> bool:
    """Whether results for these rows are float32."""
    return rows.dtype.kind == "f" and rows.dtype.itemsize <= 4


def as_array(block: ArrayLike, first: int = 0) -> Array:
    """A block in a type that kernels read. ``first`` is the number of its first row."""
    if np.ma.is_masked(block):
        row, column = np.argwhere(np.ma.asarray(block).mask)[0][:2]
        raise ValueError(
            f"Input X has a masked cell at row {first + row}, column {column}. "
            "Drop the row or fill in the value."
        )
    array = np.asarray(block)
    return array.astype(native_dtype(array.dtype), copy=False)


def _whole(rows: Rows) -> Block | None:
    """A progress bar needs blocks to count."""
    return None if showing_progress.get() else rows.in_place()


def arrays(rows: Rows, least_rows: int = 1) -> Iterator[tuple[int, Array]]:
    """The rows as consecutive arrays, each after the number of its first row."""
    if isinstance(whole := _whole(rows), np.ndarray):
        yield 0, whole
        return
    n, d = rows.shape
    step = max(least_rows, min(_MOST_BLOCK_ROWS, BLOCK_BYTES // (d * rows.dtype.itemsize)))
    for first in tracked(range(0, n, step), -(-n // step), "block"):
        yield first, rows.read(slice(first, first + step))


def blocks(rows: Rows, least_rows: int = 1) -> Iterator[tuple[int, Block]]:
    """As `arrays`, for the kernels that also read a table's columns where they lie."""
    whole = _whole(rows)
    return arrays(rows, least_rows) if whole is None else iter([(0, whole)])


def in_memory(rows: Rows) -> Array:
    """The rows as one array, for the methods that go back to single rows."""
    if isinstance(rows, ArrayRows):
        return rows.array
    out = allocate(rows.shape, rows.dtype, "the rows of X")
    for first, block in arrays(rows):
        out[first : first + len(block)] = block
    return out
