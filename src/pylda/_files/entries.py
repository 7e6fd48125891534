"""The arrays of a file, as a tree: the entry ``model/solution/axes`` lies in two groups."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pylda._runtime.arrays import Array

#: Its values are groups, arrays, numbers and text. An entry that is None is left out.
type Group = dict[str, Any]


def flattened(group: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    for key, value in group.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}/")
        elif value is not None:
            array = np.asarray(value)
            yield prefix + key, np.array(array.tolist()) if array.dtype == object else array


def nested(entries: Mapping[str, Array]) -> Group:
    root: Group = {}
    for name, array in entries.items():
        *parents, key = name.split("/")
        group = root
        for parent in parents:
            group = group.setdefault(parent, {})
        group[key] = array if array.ndim else array.item()
    return root
