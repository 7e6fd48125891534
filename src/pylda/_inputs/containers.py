"""Chooses the `Rows` for whatever a user passes as X."""

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from pylda._inputs.conversion import convert_tensor, require_collected
from pylda._inputs.distributed import DaskRows, is_dask
from pylda._inputs.rows import ArrayRows, LazyRows, Rows, as_array, is_real, native_dtype
from pylda._inputs.sparse import SparseRows
from pylda._inputs.tables import column_labels, holds_vectors, stacked_vectors, table_rows
from pylda._runtime.arrays import MatrixLike


def as_rows(X: MatrixLike) -> Rows:
    """Check the shape and type of ``X``. Its values are checked by the kernel that reads them."""
    if not isinstance(X, np.ndarray) and is_dask(X):
        return DaskRows(X)
    require_collected(X, "X")
    X = convert_tensor(X)
    shape, dtype = getattr(X, "shape", ()), getattr(X, "dtype", None)
    if len(shape) == 2 and 0 not in shape:
        if isinstance(dtype, np.dtype) and is_real(dtype):
            if isinstance(X, np.ndarray) and dtype == native_dtype(dtype):
                return ArrayRows(as_array(X))
            if issparse(X):
                return SparseRows(X)
            return LazyRows(X.__getitem__, X.shape, native_dtype(dtype))
        if column_labels(X) is not None:
            return table_rows(X)
    elif len(shape) < 2 and hasattr(X, "__array__") and holds_vectors(cells := np.asarray(X)):
        return ArrayRows(stacked_vectors(cells, "X"))
    # Lists and mistakes: scikit-learn's users know these messages.
    return ArrayRows(
        as_array(check_array(X, dtype="numeric", ensure_all_finite=False, input_name="X"))
    )
