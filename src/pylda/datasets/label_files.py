"""Labels that come in a file of their own."""

import csv
from pathlib import Path

import numpy as np

from pylda._runtime.arrays import Array
from pylda.datasets.arrays import read_array
from pylda.datasets.cells import MISSING
from pylda.datasets.labels import parse_labels, vector_labels


def read_labels(path: Path, encoding: str) -> Array:
    """Lines of text come as they are, in an object array, since one may be a heading."""
    if path.suffix.lower() not in (".txt", ".csv"):
        return vector_labels(read_array(path))
    with open(path, encoding=encoding, newline="") as file:
        rows = [row for row in csv.reader(file) if "".join(row).strip()]
    if rows and {len(row) for row in rows} == {2} and not rows[0][0]:
        rows = [row[1:] for row in rows[1:]]  # R and pandas put row names under an empty heading.
    if any(len(row) > 1 for row in rows):
        raise ValueError("it has several columns, but should have one label per line")
    return np.array([row[0].strip() for row in rows], object)


def labels_for(labels: Array, kept: Array) -> Array:
    """The labels of the rows that were kept. One line too many, if it is unique, is a heading."""
    is_text = labels.dtype == object
    if is_text and len(labels) == len(kept) + 1 and labels[0] not in labels[1:]:
        labels = labels[1:]
    if len(labels) != len(kept):
        raise ValueError(f"it has {len(kept)} rows, but there are {len(labels)} labels")
    if not is_text:
        return labels[kept]
    for row in np.flatnonzero(kept):
        if labels[row] in MISSING:
            raise ValueError(f"the label of row {row + 1} is missing. Fill it in")
    return parse_labels(labels[kept].tolist())
