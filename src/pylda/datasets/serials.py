"""Recognises serial numbers, which give the class away in a sorted file."""

import math
import re

import numpy as np

from pylda._runtime.arrays import Array
from pylda.datasets.names import words_of

_THINGS = "sample|patient|subject|participant|case|record|row|serial|specimen|customer|user|obs"
_SURE_NAME = re.compile(
    r"(.* )?u?u?id( \d+)?|id .*|index|idx|row ?names?|unnamed \d+"
    r"|serial|participant|subject|patient"
    rf"|({_THINGS}) ?(code )?(id|index|number|num|no|nr|code)"
)
# These also name measurements, such as a count of cases or nitric oxide.
_LIKELY_NAME = re.compile(rf"|no|nr|s ?no|sl no|key|name|file ?(name)?|path|{_THINGS}")
# Fewer rows than this rise, or fill a range, by chance too often.
_LEAST_RISING, _LEAST_SHUFFLED = 10, 20
# In standard deviations above chance. Ten rows that all rise reach 4.7.
_CLEAR_TREND = 4.6


def has_serial_name(name: str, is_distinct: bool) -> bool:
    words = words_of(name)
    return bool(_SURE_NAME.fullmatch(words) or (is_distinct and _LIKELY_NAME.fullmatch(words)))


def _has_trend(values: Array) -> bool:
    """Whether nearly every step goes one way. In a random order, the rises vary by (n + 1) / 12."""
    steps, n = np.diff(values), len(values)
    most = max((steps > 0).sum(), (steps < 0).sum())
    is_clear = most - (n - 1) / 2 > _CLEAR_TREND * math.sqrt((n + 1) / 12)
    return bool(n >= _LEAST_RISING and most >= 0.75 * (n - 1) and is_clear)


def counts_rows(values: Array) -> bool:
    """Whether whole numbers count the rows: in order, with gaps or not, or shuffled."""
    distinct, n = len(np.unique(values)), len(values)
    fills_range = n >= _LEAST_SHUFFLED and distinct == n and np.ptp(values) < 1.1 * n
    return bool(fills_range or (distinct > 0.75 * n and _has_trend(values)))


def look_like_ids(values: Array, n_distinct: Array) -> Array:
    """For each column of whole numbers, whether they are long and almost never repeat."""
    n = len(values)
    return (n >= _LEAST_SHUFFLED) & (n_distinct >= 0.95 * n) & ~(values < 1000).any(axis=0)


def counts_within_classes(values: Array, classes: Array) -> bool:
    """Whether whole numbers count upwards, and start again wherever the class changes."""
    steps, changes = np.diff(values), classes[1:] != classes[:-1]
    if len(values) < _LEAST_RISING or changes.mean() > 0.5:
        return False
    counts = (steps[~changes] == 1).mean() >= 0.9 or _has_trend(values)
    return bool(counts and (steps[changes] < 0).all() and steps[~changes].all())
