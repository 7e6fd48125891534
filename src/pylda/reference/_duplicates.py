"""Decides whether repeated samples are copies or independent observations."""

import math
from collections import Counter

import numpy as np

from pylda.reference._rows import Rows


def is_count_table(rows: Rows) -> bool:
    """Return whether many samples occur in several classes, or they fill the grid of values."""
    keys = ((row.astype(float) + 0).tobytes() for row in rows.x)
    distinct = set(zip(rows.codes, keys, strict=True))
    class_counts = np.array(list(Counter(key for _, key in distinct).values()))
    if 5 * class_counts[class_counts > 1].sum() >= len(distinct):
        return True
    return rows.x.shape[1] <= 8 and math.prod(len(set(x)) for x in rows.x.T) <= 2 * len(
        class_counts
    )


def are_repeats_independent(rows: Rows) -> bool:
    """Return whether cross-validation may split identical samples."""
    cells, first_indices = np.unique(rows.x + 0.0, axis=0, return_index=True)
    n_features, ones = cells.shape[1], cells.sum(axis=1)
    repeat_counts = rows.counts - np.bincount(rows.codes[first_indices], minlength=len(rows.counts))
    if n_features <= 8 and ((repeat_counts <= 0.02 * rows.counts).all() or is_count_table(rows)):
        return True
    if n_features > 2 * len(cells) or (cells != cells.round()).any():
        return False
    level_count = n_features + (ones.max() if np.ptp(ones) else 0)
    is_one_hot = np.isin(cells, (0, 1)).all() and (
        ones.max() * math.log(level_count / ones.max()) <= math.log(2 * len(cells))
    )
    return bool(is_one_hot or is_count_table(rows))
