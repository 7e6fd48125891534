"""HDF5 files: plain ones, and those of MATLAB 7.3."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csc_array

from pylda._files.storage import MOST_COMPRESSION, require_promise_kept
from pylda._runtime.arrays import Array
from pylda._runtime.extras import import_extra
from pylda._runtime.memory import require_memory

if TYPE_CHECKING:
    import h5py

#: Stands for a variable that is neither numbers nor text, so that its name is still known.
UNREADABLE = np.empty(0, object)


def densified(matrix: csc_array, name: str) -> Array:
    matrix.check_format()
    size = math.prod(matrix.shape) * matrix.dtype.itemsize
    require_memory(size, f"the sparse matrix {name} as a dense one")
    return matrix.toarray()


def read_hdf5(path: Path, from_matlab: bool = False) -> dict[str, Array]:
    """Every array, with groups opened up: ``train/x`` is called ``train.x``."""
    library, arrays = import_extra("h5py"), {}

    def visit(name: str, node: h5py.Dataset | h5py.Group) -> None:
        is_sparse = "MATLAB_sparse" in node.attrs
        if name.startswith("#") or "MATLAB_sparse" in node.parent.attrs:
            return
        if is_sparse or isinstance(node, library.Dataset):
            read = _sparse if is_sparse else _matlab_variable if from_matlab else _values
            arrays[name.replace("/", ".")] = read(node)

    with library.File(path, "r") as file:
        file.visititems(visit)
    return arrays


def _values(node: h5py.Dataset) -> Array:
    if node.external or node.is_virtual:
        raise ValueError(f"its variable {node.name} points into another file")
    is_text = import_extra("h5py").check_string_dtype(node.dtype)
    if node.shape is None or not (is_text or node.dtype.kind in "biuf"):
        return UNREADABLE
    _require_room(node)
    return np.asarray(node[()])


def _require_room(node: h5py.Dataset) -> None:
    require_memory(node.nbytes, f"the variable {node.name}")
    require_promise_kept(node.nbytes, node.file.id.get_filesize() * MOST_COMPRESSION)


def _sparse(group: h5py.Group) -> Array:
    """MATLAB leaves out the values and their rows where there are none."""
    starts = _values(group["jc"]).astype(np.int64)
    values, rows = (_values(group[k]) if k in group else np.empty(0) for k in ("data", "ir"))
    if values is UNREADABLE:
        return values
    shape = int(group.attrs["MATLAB_sparse"]), len(starts) - 1
    return densified(csc_array((values, rows.astype(np.int64), starts), shape), group.name)


def _lines(node: h5py.Dataset) -> list[str]:
    """The rows of a char matrix, which holds UTF-16 and is padded with spaces."""
    if node.attrs.get("MATLAB_empty"):
        return [""]
    return [row.astype("<u2").tobytes().decode("utf-16-le").rstrip() for row in _values(node).T]


def _matlab_variable(node: h5py.Dataset) -> Array:
    """MATLAB reverses the axes. An empty array holds its shape, and an object only a key."""
    kind = node.attrs.get("MATLAB_class")
    if node.attrs.get("MATLAB_empty"):
        return np.empty((0, 0))
    if "MATLAB_object_decode" in node.attrs:
        return UNREADABLE
    if kind == b"char":
        return np.array(_lines(node), object)
    if kind != b"cell":
        return _values(node).T
    _require_room(node)
    cells = [node.file[reference] for reference in node[()].flat]
    if all(cell.attrs.get("MATLAB_class") == b"char" for cell in cells):
        return np.array(["".join(_lines(cell)) for cell in cells], object).reshape(node.shape).T
    return UNREADABLE
