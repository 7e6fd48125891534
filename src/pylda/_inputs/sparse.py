"""SciPy's sparse matrices as `Rows`."""

import numpy as np
from scipy.sparse import csr_array, sparray, spmatrix

from pylda import _core
from pylda._inputs.rows import Rows, as_array, is_single, native_dtype
from pylda._runtime.arrays import Array


class SparseRows(Rows):
    def __init__(self, matrix: sparray | spmatrix) -> None:
        self.matrix: csr_array = matrix.tocsr()
        self.shape, self.dtype = matrix.shape, native_dtype(matrix.dtype)

    def read(self, rows: slice) -> Array:
        return as_array(self.matrix[rows].toarray())

    def compressed(self) -> _core.SparseRows:
        """The entries alone, for the kernels that need not make them dense first."""
        matrix, dtype = self.matrix, np.float32 if is_single(self) else np.float64
        values = matrix.data if matrix.data.size else np.zeros(1)  # Kernels refuse an empty array.
        return _core.SparseRows(
            matrix.indptr, matrix.indices, values.astype(dtype, copy=False)[None], self.shape[1]
        )

    def sorted_copy(self) -> SparseRows:
        """With each row's entries in order and none repeated, as fitting needs them."""
        matrix = csr_array(self.matrix, copy=True)
        matrix.check_format()
        matrix.sum_duplicates()
        return SparseRows(matrix)
