"""The way back from scores to pixels, for axes that do not lie in pixel space."""

from dataclasses import dataclass

import numpy as np

from pylda._inputs.rows import Rows, arrays
from pylda._model.linear_map import LinearMap
from pylda._runtime.arrays import Array


@dataclass(frozen=True)
class PixelMap:
    """The regression of pixels X on centred scores S, kept as its normal equations.

    They can be solved for any number of leading axes.
    """

    mean: Array
    #: SᵀS and SᵀX.
    gram: Array
    products: Array

    def from_first(self, count: int) -> LinearMap:
        """From the first ``count`` scores to the pixels that fit them best."""
        weights = np.linalg.pinv(self.gram[:count, :count], hermitian=True) @ self.products[:count]
        return LinearMap(np.zeros(count), weights.T, self.mean)


def fit_pixel_map(scores: Array, pictures: Rows) -> PixelMap:
    centred = scores - scores.mean(axis=0, dtype=float)
    design = np.column_stack([np.full(len(scores), 1 / len(scores)), centred])
    sums = np.zeros((design.shape[1], pictures.shape[1]))
    for first, block in arrays(pictures):
        sums += design[first : first + len(block)].T @ block
    return PixelMap(sums[0], centred.T @ centred, sums[1:])
