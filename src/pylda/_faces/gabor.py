"""Gabor features, which are taken from a thumbnail so that they have one scale for any picture."""

import math
from functools import lru_cache

import numpy as np

from pylda import _core
from pylda._faces.pictures import Shape
from pylda._inputs.rows import LazyRows, Rows

# A face this wide has its eyes, nose and mouth at the filters' wavelengths.
_SIDE = 32
# A longer strip is squeezed, so that the filters still fit across it.
_MOST_ELONGATION = 16

_bank = lru_cache(maxsize=8)(_core.GaborBank)


def thumbnail_shape(shape: Shape) -> Shape:
    """About 1024 pixels, in the same proportions."""
    stretch = math.sqrt(min(max(shape[0] / shape[1], 1 / _MOST_ELONGATION), _MOST_ELONGATION))
    return round(_SIDE * stretch), round(_SIDE / stretch)


def gabor_features(thumbnails: Rows, shape: Shape) -> Rows:
    """The features of rows of that shape, a block at a time as they are read."""
    bank = _bank(shape)
    size = (thumbnails.shape[0], bank.n_features)
    return LazyRows(lambda rows: bank.describe(thumbnails.read(rows)), size, np.dtype(np.float32))
