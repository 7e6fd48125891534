"""Finds the rows, the labels and the image shape among a file's arrays."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from pylda._files.storage import read_npz
from pylda._inputs.images import channels_last, grey_stack, has_color
from pylda._runtime.arrays import Array
from pylda.datasets.dataset import Dataset
from pylda.datasets.errors import naming
from pylda.datasets.formats import read_idx, read_npy, read_safetensors
from pylda.datasets.hdf5 import read_hdf5
from pylda.datasets.kinds import ARCHIVES
from pylda.datasets.labels import is_vector, vector_labels
from pylda.datasets.matlab import read_mat
from pylda.datasets.names import excluded, suggestion
from pylda.datasets.request import Request

_ROW_NAMES = {"x", "fea", "features", "data", "images", "faces", "embedding", "embeddings"}
_LABEL_NAMES = {"y", "gnd", "label", "labels", "target", "targets", "class"}
# How the name of a file of rows turns into that of its labels.
_PARTNERS = [
    ("images-idx3", "labels-idx1"),
    ("images.idx3", "labels.idx1"),
    (".npy", "_labels.npy"),
    ("images", "labels"),
]


def read_array(path: Path) -> Array:
    return read_npy(path) if path.suffix.lower() == ".npy" else read_idx(path)


def read_arrays(path: Path, request: Request) -> Dataset:
    return (_read_archive if path.suffix.lower() in ARCHIVES else _read_single)(path, request)


def _read_single(path: Path, request: Request) -> Dataset:
    if request.label is not None:
        raise ValueError("it has no named parts for --label. Give --labels FILE (labels=)")
    partners = [path.name.replace(*pair) for pair in _PARTNERS]
    partners += ["y" + path.name[1:]] * (path.stem.lower().split("_")[0] == "x")
    found = [each for each in map(path.with_name, partners) if each != path and each.is_file()]
    X, y, notes = read_array(path), None, []
    if found and not request.has_labels:
        with naming(found[0]):
            y = vector_labels(read_array(found[0]))
        notes = [f"The labels are taken from {found[0].name}."] * (not request.keep_rows)
    return replace(_lay_out(X, y, False, request), notes=notes)


def _named_arrays(path: Path) -> dict[str, Array]:
    if (suffix := path.suffix.lower()) == ".npz":
        with open(path, "rb") as file:
            return read_npz(file)
    return {".mat": read_mat, ".safetensors": read_safetensors}.get(suffix, read_hdf5)(path)


def _read_archive(path: Path, request: Request) -> Dataset:
    arrays = _named_arrays(path)
    if "pylda" in arrays:
        raise ValueError("it is a model file, not data")
    notes: list[str] = []
    unwanted = excluded(request.exclude, arrays, request.is_for_model, notes)
    arrays = {name: array for name, array in arrays.items() if name not in unwanted}
    groups = None
    if request.groups is not None:
        groups = vector_labels(arrays.pop(_known(request.groups, arrays)))
    rows = _rows_name(arrays, request)
    label = _labels_name(arrays, rows, request)
    if request.label is None and not request.keep_rows and len(arrays) > 1:
        labels = "" if label is None else f", and the labels from {label!r}"
        notes.append(f"The rows are taken from {rows!r}{labels}.")
    y = None if label is None else vector_labels(arrays[label])
    data = _lay_out(arrays[rows], y, path.suffix.lower() == ".mat", request)
    return replace(data, label_name=label, notes=notes, groups=groups)


def _known(name: str | int, arrays: dict[str, Array]) -> str:
    if (name := str(name)) not in arrays:
        raise ValueError(f"it has no variable {name!r}. {suggestion(name, arrays)}")
    return name


def _usual(names: list[str], usual: set[str]) -> list[str]:
    return [name for name in names if name.lower().split(".")[-1] in usual]


def _rows_name(arrays: dict[str, Array], request: Request) -> str:
    def is_rows(array: Array) -> bool:
        is_matrix = array.size > 0 and sum(length > 1 for length in array.shape) > 1
        return array.dtype.kind in "biuf" and (is_matrix or array.size == request.n_features)

    names = [name for name, array in arrays.items() if is_rows(array)]
    names = _usual(names, _ROW_NAMES) or names
    if not names:
        raise ValueError(f"none of its variables ({', '.join(arrays)}) is a matrix of numbers")
    if len(names) > 1:
        raise ValueError(
            f"any of {', '.join(names)} could be the rows. Leave the others out with "
            "--exclude (exclude=)"
        )
    return names[0]


def _labels_name(arrays: dict[str, Array], rows: str, request: Request) -> str | None:
    if request.label is not None:
        return _known(request.label, arrays)
    if request.has_labels:
        return None
    others = [name for name in arrays if name != rows]
    vectors = [name for name in others if is_vector(arrays[name])]
    # Names of features or of files fit an axis too, but they do not repeat.
    fitting = [name for name in vectors if arrays[name].size in arrays[rows].shape]
    fitting = [name for name in fitting if len(np.unique(arrays[name])) < arrays[name].size]
    names = _usual(vectors, _LABEL_NAMES)
    if not names and fitting:  # A variable with a label's name is not passed over for a guess.
        names = _usual(others, _LABEL_NAMES) + fitting
    if len(names) > 1 and not request.keep_rows:
        unfit = "".join(
            f" ({name} is no vector of numbers or text)" for name in {*names} - {*vectors}
        )
        raise ValueError(
            f"any of {', '.join(names)} could be the labels{unfit}. Choose with --label (label=)"
        )
    return names[0] if len(names) == 1 else None


def _row_axis(X: Array, y: Array | None, from_matlab: bool, request: Request) -> int:
    # MATLAB stacks images along the last axis; and of square images, the odd axis counts them.
    last_first = from_matlab and X.ndim > 2
    if X.ndim == 3 and len(set(X.shape)) == 2 and X.shape[0] != X.shape[2]:
        last_first = X.shape[0] == X.shape[1] and (from_matlab or X.shape[2] > X.shape[0])
    for axis in [-1, 0] if last_first else [0, -1]:
        n = X.shape[axis]
        if request.allows_count(n) and (y is None or n == len(y)):
            is_turned = X.ndim == 2 and y is None and n == request.n_features != X.shape[1]
            return -1 if is_turned else axis
    raise ValueError(f"its array of shape {X.shape} does not fit the number of labels")


def _lay_out(X: Array, y: Array | None, from_matlab: bool, request: Request) -> Dataset:
    shape, n_features = request.image_shape, request.n_features
    if X.size == n_features and (X.ndim == 1 or X.shape[:2] == shape):
        X = X[None]
    if X.dtype.kind not in "biuf" or not 2 <= X.ndim <= 4 or not X.size:
        raise ValueError(f"its {X.dtype} array of shape {X.shape} is neither rows nor images")
    X = np.moveaxis(X, _row_axis(X, y, from_matlab, request), 0)
    if X.ndim == 2 and from_matlab and not (shape or n_features) and _looks_like_images(X):
        shape = (side := math.isqrt(X.shape[1]), side)
    if X.ndim == 2 and shape is not None and math.prod(shape) == X.shape[1]:
        # MATLAB flattens column by column.
        X = X.reshape(-1, *shape[::-1]).transpose(0, 2, 1) if from_matlab else X.reshape(-1, *shape)
    if X.ndim == 4:
        X = channels_last(X)
        is_color = request.color and X.shape[3] >= 3 and any(map(has_color, X))
        X = X[..., :3] if is_color else grey_stack(X)
    if X.ndim == 3 and request.color == "always":
        X = X[..., None].repeat(3, axis=3)
    image_shape = (X.shape[1], X.shape[2]) if X.ndim > 2 else None
    return Dataset(X.reshape(len(X), -1), y, image_shape, channels=3 if X.ndim == 4 else 1)


def _looks_like_images(X: Array) -> bool:
    """Square pictures, unlike genes or embeddings, resemble themselves shifted by one line."""
    side = math.isqrt(X.shape[1])
    if side < 8 or side * side != X.shape[1]:
        return False
    sample = X[:: max(1, len(X) // 64)].astype(np.float64)
    with np.errstate(all="ignore"):
        sample -= sample.mean(axis=1, keepdims=True)
        across, halfway = ((sample[:, lag:] * sample[:, :-lag]).mean() for lag in (side, side // 2))
        return bool(across > max(0.3 * sample.var(), halfway))
