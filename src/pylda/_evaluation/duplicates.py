"""Finds the identical samples that folds must keep together."""

import numpy as np

from pylda import _core
from pylda._faces.pictures import is_picture
from pylda._faces.sizes import batches_of
from pylda._inputs.containers import as_rows
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.labels import Labels
from pylda._inputs.rows import in_memory
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import stack

# Images that are identical at this size differ in nothing that a model could learn from.
_THUMBNAIL_SHAPE = (32, 32)


def find_first_copies(X: MatrixLike, labels: Labels) -> Array | None:
    """Return the index of the first sample that is identical to each.

    Return None if there are no repeats, or if they are independent observations, as in a table
    of counts. ``X`` may be a matrix, epochs, or images.
    """
    if isinstance(X, list | tuple) and is_picture(X[0]):
        X = _make_thumbnails(X)
    elif len(getattr(X, "shape", ())) > 2:
        X = np.reshape(X, (len(labels), -1))
    first_copy = _core.find_first_copies(LabelledRows(as_rows(X), labels).loaded().for_kernels())
    return first_copy if first_copy.size else None


def _make_thumbnails(images: MatrixLike) -> Array:
    """Return a row per image, for a list whose images may differ in size."""
    thumbnails, start_index = [], 0
    for rows, shape in batches_of(images):
        assert shape is not None
        thumbnails.append(_core.resize(in_memory(rows), start_index, shape, _THUMBNAIL_SHAPE))
        start_index += rows.shape[0]
    return stack(thumbnails)
