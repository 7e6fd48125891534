"""A fitted linear map, applied to rows of any kind."""

from functools import cached_property, partial

import numpy as np

from pylda import _core
from pylda._inputs.labels import decoded, is_wide
from pylda._inputs.rows import Block, BlockFunction, Rows
from pylda._inputs.sparse import SparseRows
from pylda._runtime.arrays import Array

# Outputs that the centre moves by this much still keep eleven digits.
_LARGEST_SHIFT = 1e4


class LinearMap:
    """x ↦ ``weights`` · (x − ``centre``) + ``offsets``."""

    def __init__(self, centre: Array, weights: Array, offsets: Array | None = None) -> None:
        self.centre, self.weights = centre, weights
        self.offsets = np.zeros(len(weights)) if offsets is None else offsets
        self._dense = _core.LinearMap(centre, weights, self.offsets)

    def __reduce__(self) -> tuple[object, ...]:
        return LinearMap, (self.centre, self.weights, self.offsets)

    def __call__(self, rows: Rows, output: _core.Output = _core.Output.values) -> Array:
        return self._over(rows, partial(self._apply, output))

    def apply_to_block(self, block: Block, first: int) -> Array:
        return self._apply(_core.Output.values, block, first)

    def classify(self, rows: Rows, classes: Array) -> Array:
        """The class with the largest output, for each row."""
        return self._over(rows, partial(self._classify, classes))

    @cached_property
    def inverse(self) -> LinearMap:
        """From outputs to the point nearest ``centre`` that has them."""
        return LinearMap(self.offsets, _core.pseudo_inverse(self.weights.T).T, self.centre)

    def _over(self, rows: Rows, function: BlockFunction) -> Array:
        if isinstance(rows, SparseRows) and self._suits_sparse(rows):
            return function(rows.compressed(), 0)
        return rows.map(function)

    def _apply(self, output: _core.Output, block: Block, first: int) -> Array:
        if isinstance(block, _core.SparseRows):
            return self._sparse.apply(block, output)
        return self._dense.apply(block, first, output)

    def _classify(self, classes: Array, block: Block, first: int) -> Array:
        if classes.dtype == object or is_wide(classes):  # The kernel copies labels as bytes.
            return decoded(classes, self._classify(np.arange(len(classes)), block, first))
        if isinstance(block, _core.SparseRows):
            return self._sparse.classify(block, classes)
        return self._dense.classify(block, first, classes)

    def _suits_sparse(self, rows: SparseRows) -> bool:
        """Whether to skip the zeros, which is quicker but leaves the rows uncentred."""
        (n, d), count = rows.shape, len(self.weights)
        return rows.matrix.nnz * count < n * d * (24 + count / 4) and self._shift <= _LARGEST_SHIFT

    @cached_property
    def _shift(self) -> float:
        return np.einsum("kd,d", abs(self.weights), abs(self.centre)).max()

    @cached_property
    def _sparse(self) -> _core.SparseMap:
        return _core.SparseMap(self._dense)
