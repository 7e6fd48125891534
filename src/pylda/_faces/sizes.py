"""Pictures of unlike sizes, brought to one a few at a time."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from pylda import _core
from pylda._faces.pictures import MOST_USEFUL_PIXELS, Shape, as_grey_rows, is_picture, pixels_of
from pylda._inputs.rows import Rows
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import BLOCK_BYTES

# Lets 4:3 mix with 3:2 or 5:4, but not with 16:9, nor upright pictures with turned ones.
_MOST_STRETCH = 1.25


class Batch(NamedTuple):
    """Consecutive pictures of one size, as grey rows. Flat rows have no shape of their own."""

    rows: Rows
    shape: Shape | None


class Block(NamedTuple):
    """Part of a batch in memory, and the number of its first picture among all."""

    pixels: Array
    shape: Shape
    first: int


def batches_of(images: MatrixLike) -> Iterator[Batch]:
    """A list of pictures is never stacked whole, since they may be large or of unlike sizes."""
    if not (isinstance(images, list | tuple) and images and is_picture(images[0])):
        yield Batch(*as_grey_rows(images))
        return
    for shape, run in groupby(_each_picture(images), np.shape):
        count = max(1, BLOCK_BYTES // (8 * math.prod(shape)))
        while some := list(islice(run, count)):
            yield Batch(*as_grey_rows(some[0][None] if len(some) == 1 else np.asarray(some)))


def _each_picture(images: Iterable[MatrixLike]) -> Iterator[Array]:
    for number, image in enumerate(images):
        pixels = np.asarray(pixels_of(image, number))
        if pixels.ndim < 2 or not pixels.size:
            raise ValueError(f"Image {number} has shape {pixels.shape}, which is no picture's.")
        yield pixels


def alike_blocks(batches: Iterable[Batch], expected: Shape) -> Iterator[Block]:
    """Refuses pictures that resizing would distort. Flat rows have the ``expected`` shape."""
    start = 0
    for rows, own_shape in batches:
        shape = own_shape or expected
        stretch = (shape[0] * expected[1]) / (shape[1] * expected[0])
        if max(stretch, 1 / stretch) > _MOST_STRETCH:
            raise ValueError(
                f"Image {start} has shape {shape}, but the first training image has {expected}. "
                "Sizes may differ, but proportions by no more than a quarter: crop or turn it."
            )
        step = max(1, BLOCK_BYTES // (rows.shape[1] * rows.dtype.itemsize))
        for first in range(0, rows.shape[0], step):
            yield Block(rows.read(slice(first, first + step)), shape, start + first)
        start += rows.shape[0]


def resized(block: Block, shape: Shape) -> Array:
    return _core.resize(block.pixels, block.first, block.shape, shape)


def reduced_shape(shape: Shape) -> Shape:
    """The same proportions, in no more pixels than are of use."""
    scale = min(1, math.sqrt(MOST_USEFUL_PIXELS / (shape[0] * shape[1])))
    return max(1, int(shape[0] * scale)), max(1, int(shape[1] * scale))
