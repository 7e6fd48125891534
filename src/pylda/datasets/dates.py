"""Recognises dates stored as numbers, which give the class away if classes came in batches."""

import re

import numpy as np

from pylda._runtime.arrays import Array
from pylda.datasets.names import words_of

_SURE_NAME = re.compile(r"\b((birth|start|end|visit)?date(s|time)?|time ?stamp|dob|datum|fecha)\b")
# These also name durations.
_LIKELY_NAME = re.compile(r"\b((birth)?day|month|time|when|born|created|collected|sampled)\b")
# A laying date or a flowering date, as a day of the year, is a measurement.
_DAYS_IN_YEAR = 366
# The numbers that a spreadsheet gives to the days of 1954 to 2064.
_FIRST_SERIAL, _LAST_SERIAL = 20_000, 60_000


def holds_dates(name: str, values: Array) -> bool:
    return bool(_SURE_NAME.search(words_of(name)) and (values > _DAYS_IN_YEAR).any())


def may_hold_dates(name: str, values: Array) -> bool:
    return bool(
        _LIKELY_NAME.search(words_of(name))
        and np.all((values >= _FIRST_SERIAL) & (values <= _LAST_SERIAL), where=~np.isnan(values))
    )
