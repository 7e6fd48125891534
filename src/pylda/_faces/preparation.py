"""The road from a user's pictures to the rows that axes are fitted to.

Pictures become *samples*, the form in which they are compared: thumbnails for Gabor features, and
otherwise the grey pictures themselves. Lighting and features then turn samples into rows.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import ClassVar, NamedTuple

import numpy as np

from pylda._faces.gabor import gabor_features, thumbnail_shape
from pylda._faces.pictures import Shape, as_grey_rows, own_copy, with_lighting
from pylda._faces.sizes import Batch, Block, alike_blocks, batches_of, reduced_shape, resized
from pylda._inputs.rows import ArrayRows, Rows
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import stack


class Album(NamedTuple):
    """Pictures as a model keeps them: a grey row each, and a thumbnail for Gabor features."""

    pictures: Array
    thumbnails: Array | None

    @property
    def samples(self) -> Array:
        return self.pictures if self.thumbnails is None else self.thumbnails

    def take(self, rows: Array) -> Album:
        return Album(
            self.pictures[rows], None if self.thumbnails is None else self.thumbnails[rows]
        )

    def joined(self, more: Album) -> Album:
        pictures = np.vstack([self.pictures, more.pictures])
        if self.thumbnails is None:
            return Album(pictures, None)
        return Album(pictures, np.vstack([self.thumbnails, more.samples]))


@dataclass(frozen=True)
class Pixels:
    """Pictures of one size, compared pixel by pixel."""

    name: ClassVar[str] = "pixels"
    lighting: str | None
    image_shape: Shape | None

    @property
    def kept_shape(self) -> Shape | None:
        return self.image_shape

    @property
    def sample_shape(self) -> Shape | None:
        return self.image_shape

    def batches(self, X: MatrixLike) -> Iterator[Batch]:
        rows, shape = as_grey_rows(X)
        if self.image_shape is not None and shape not in (None, self.image_shape):
            raise ValueError(
                f"The images have shape {shape}, but the model's have {self.image_shape}."
            )
        yield Batch(rows, shape)

    def samples(self, batches: Iterable[Batch]) -> Rows:
        (only,) = batches
        return only.rows

    def album(self, batches: Iterable[Batch]) -> Album:
        return Album(own_copy(self.samples(batches)), None)

    def rows(self, samples: Rows) -> Rows:
        return with_lighting(samples, self.lighting)


@dataclass(frozen=True)
class Gabor:
    """Pictures of any size, in about the proportions of ``image_shape``."""

    name: ClassVar[str] = "gabor"
    lighting: str | None
    image_shape: Shape

    @property
    def kept_shape(self) -> Shape:
        return reduced_shape(self.image_shape)

    @property
    def sample_shape(self) -> Shape:
        return thumbnail_shape(self.image_shape)

    def batches(self, X: MatrixLike) -> Iterator[Batch]:
        return batches_of(X)

    def samples(self, batches: Iterable[Batch]) -> Rows:
        blocks = alike_blocks(batches, self.image_shape)
        return ArrayRows(stack(resized(block, self.sample_shape) for block in blocks))

    def album(self, batches: Iterable[Batch]) -> Album:
        """Both sizes are taken in one pass, since a large picture is costly to read."""
        first, *more = islice(source := iter(batches), 2)
        thumbnails: list[Array] = []

        def kept(block: Block) -> Array:
            thumbnails.append(resized(block, self.sample_shape))
            # Batches may differ in type, and resizing gives them one.
            is_ready = block.shape == self.kept_shape and not more
            return block.pixels if is_ready else resized(block, self.kept_shape)

        pictures = stack(map(kept, alike_blocks(chain([first], more, source), self.image_shape)))
        return Album(pictures, stack(thumbnails))

    def rows(self, samples: Rows) -> Rows:
        return gabor_features(with_lighting(samples, self.lighting), self.sample_shape)


type Preparation = Pixels | Gabor
