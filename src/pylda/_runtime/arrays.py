"""The names that the package gives to arrays."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
#: A matrix as a user passes it: array, list, table, sparse matrix, tensor, HDF5, Zarr or Dask.
type MatrixLike = Any
