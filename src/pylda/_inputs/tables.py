"""The tables of pandas, Polars and Arrow as `Rows`, through their public calls alone."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from pylda import _core
from pylda._inputs.conversion import convert_column
from pylda._inputs.rows import ArrayRows, Rows, as_array, is_real, is_single, native_dtype
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import require_memory

# With fewer rows, pandas copies a table sooner than it hands out its columns.
_LEAST_LONG_TABLE = 10_000


class ColumnRows(Rows):
    """Columns that lie apart, each in its own type."""

    def __init__(self, columns: list[Array], dtype: np.dtype[np.floating]) -> None:
        self.columns, self.shape, self.dtype = columns, (len(columns[0]), len(columns)), dtype

    def read(self, rows: slice) -> Array:
        return np.array([column[rows] for column in self.columns], self.dtype).T

    def in_place(self) -> _core.Columns:
        return _core.Columns(self.columns, is_single(self))


def column_labels(X: MatrixLike) -> Iterable[object] | None:
    """What a table calls its columns; None for anything else. Arrow's `columns` are the data."""
    return X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", None)


def feature_names(X: MatrixLike, rows: Rows) -> Array | None:
    """The column names of a table, if they are all strings and each is that of one feature."""
    if (labels := column_labels(X)) is None:
        return None
    names = np.array(labels, dtype=object)
    are_text = [isinstance(name, str) for name in names]
    if any(are_text) and not all(are_text):
        raise TypeError("Column names must be all strings or none: use X.columns.astype(str).")
    return names if all(are_text) and len(names) == rows.shape[1] else None


def table_rows(table: MatrixLike) -> Rows:
    if not isinstance(table, pd.DataFrame):
        return _rows_of_columns((name, table[name]) for name in column_labels(table) or ())
    types = set(table.dtypes.values)
    are_plain = all(isinstance(each, np.dtype) and each.kind in "biuf" for each in types)
    if not are_plain or (len(table) >= _LEAST_LONG_TABLE and not _is_one_array(table)):
        return _rows_of_columns(table.items())
    return ArrayRows(as_array(table.to_numpy(None if len(types) == 1 else _common_type(types))))


def _is_one_array(table: pd.DataFrame) -> bool:
    head = table.iloc[:1]
    return np.may_share_memory(head.to_numpy(), head.to_numpy())


def _common_type(types: set[np.dtype[np.generic]]) -> np.dtype[np.floating]:
    fits_single = np.dtype(bool) not in types and np.result_type(*types) in ("f2", "f4")
    return np.dtype(np.float32 if fits_single else np.float64)


def _rows_of_columns(named: Iterable[tuple[object, MatrixLike]]) -> Rows:
    parts = [_numbers(name, convert_column(column, "X")) for name, column in named]
    if len(parts) == 1 and parts[0].ndim == 2:
        return ArrayRows(parts[0])
    columns = [column for part in parts for column in np.atleast_2d(part.T)]
    return ColumnRows(columns, _common_type({part.dtype for part in parts}))


def _numbers(name: object, values: Array) -> Array:
    """A column as a vector, or a column of vectors as a matrix. Missing cells become NaN."""
    if holds_vectors(values):
        return stacked_vectors(values, f"Column {name!r} of X")
    if is_real(values.dtype) or values.dtype.kind == "c":
        return values.astype(native_dtype(values.dtype), copy=False)
    if (dtype := infer_dtype(values)).startswith(("datetime", "timedelta")):
        raise ValueError(
            f"Column {name!r} of X has dtype {dtype}; expected numbers. Drop it, or "
            "convert it to a number in a unit of your choice."
        )
    try:
        return np.where(pd.isna(values), np.nan, values.astype(object)).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Column {name!r} of X does not hold numbers ({error}). Drop it, or encode it."
        ) from error


def holds_vectors(values: Array) -> bool:
    return values.dtype == object and values.ndim == 1 and any(map(np.ndim, values[:100]))


def stacked_vectors(cells: Array, what: str) -> Array:
    first = np.asarray(next(filter(np.ndim, cells)))
    for row, cell in enumerate(cells):
        if np.shape(cell) != (first.size,):
            raise ValueError(
                f"{what} holds vectors of length {first.size}, but row {row} "
                + (f"has the shape {np.shape(cell)}." if np.ndim(cell) else f"is {cell!r}.")
            )
    require_memory(len(cells) * first.nbytes, "the rows of X")
    return as_array(cells.tolist())
