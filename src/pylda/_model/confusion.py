"""A confusion matrix as a table of text. Its rows are the true classes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

# A larger matrix is wider than a terminal, and mostly zeros.
_MOST_CLASSES, _WORST_SHOWN = 12, 10


def confusion_table(classes: Sequence[object], confusion: ArrayLike) -> tuple[str, list[list[str]]]:
    """A title and rows of cells: the matrix with each class's rates, or its worst confusions."""
    counts, names = np.asarray(confusion), list(map(str, classes))
    right, sizes, chosen = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    overall = f"{right.sum():,} of {sizes.sum():,} right"
    if len(names) <= _MOST_CLASSES:
        rows = [
            [name, *map(str, row), _rate(right[k], sizes[k])]
            for k, (name, row) in enumerate(zip(names, counts.tolist(), strict=True))
        ]
        closing = ["precision", *map(_rate, right, chosen, strict=True), ""]
        return overall, [["true \\ predicted", *names, "recall"], *rows, closing]
    true, predicted = np.nonzero(counts - np.diag(right))
    worst = np.argsort(-counts[true, predicted], kind="stable")[:_WORST_SHOWN]
    rows = [
        [names[k], names[j], str(counts[k, j]), _rate(counts[k, j], sizes[k])]
        for k, j in zip(true[worst], predicted[worst], strict=True)
    ]
    header = ["true", "predicted", "rows", "of the class"]
    return f"{overall}; the worst confusions" if rows else overall, [header, *rows] if rows else []


def _rate(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "n/a"
