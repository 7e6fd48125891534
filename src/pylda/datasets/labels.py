"""Labels, from the text or the vectors that files hold them as."""

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from pylda._runtime.arrays import Array
from pylda.datasets.names import tidy

# As NumPy's savetxt writes them too: 2.000000000000000000e+00.
_WHOLE = re.compile(r"[+-]?((0|[1-9]\d{0,17})([.,]0+)?|\d\.\d+e\+0\d)")
# Fixed-width text takes four bytes a letter on every row, where a shared string takes eight in all.
_LONGEST_FIXED_WIDTH = 64


def _whole_number(cell: str) -> int | None:
    """None for anything else, and for a code such as 007."""
    if not _WHOLE.fullmatch(cell):
        return None
    value = Decimal(cell.replace(",", "."))
    return int(value) if value == int(value) else None


def text_array(texts: Sequence[str]) -> Array:
    is_long = max(map(len, texts), default=0) > _LONGEST_FIXED_WIDTH
    return np.array(texts, object if is_long else str)


def parse_labels(cells: Sequence[str]) -> Array:
    """Integers if all are whole numbers, and otherwise text."""
    texts = {cell: tidy(cell) for cell in dict.fromkeys(cells)}
    numbers = {cell: _whole_number(text) for cell, text in texts.items()}
    if None not in numbers.values():
        return np.array([numbers[cell] for cell in cells], np.int64)
    spellings: dict[str, str] = {}
    for text in texts.values():
        # Letters and genotypes, such as a and A or Aa and AA, do differ by case alone.
        if len(text) > 2 and spellings.setdefault(text.casefold(), text) != text:
            raise ValueError(
                f"the labels {spellings[text.casefold()]!r} and {text!r} differ only in letter "
                "case. Spell them alike, or tell them apart in another way"
            )
    return text_array([texts[cell] for cell in cells])


def is_vector(array: Array) -> bool:
    return array.size > 1 and array.size in array.shape and array.dtype.kind in "biufUSO"


def vector_labels(array: Array) -> Array:
    if not is_vector(array):
        raise ValueError(f"labels must be a vector of numbers or text, not of shape {array.shape}")
    labels = array.ravel()
    if labels.dtype.kind in "SO":
        return text_array([each.decode() if isinstance(each, bytes) else each for each in labels])
    # MATLAB stores whole numbers as doubles.
    is_whole = (
        labels.dtype.kind == "f" and (np.abs(labels) < 2**53).all() and not (labels % 1).any()
    )
    return labels.astype(np.int64) if is_whole else labels
