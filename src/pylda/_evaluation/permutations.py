"""Permutations of the labels that respect groups, identical samples and stratified folds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from pylda._evaluation.folds import Design, Split, are_tested_once
from pylda._runtime.arrays import Array


@dataclass(frozen=True)
class Shuffler:
    """Permutes labels among units (distinct samples, or whole groups) within each block."""

    unit_of_row: Array
    labels: Array
    blocks: Array
    #: Whether the splits of the true labels serve every shuffle.
    keeps_splits: bool

    @classmethod
    def of(cls, design: Design, codes: Array, splits: list[Split], count: int) -> Shuffler:
        n, groups = len(codes), design.groups
        # A copy takes the label of the first sample with the same values and the same true label.
        source = np.arange(n)
        if design.first_copy is not None:
            keys = design.first_copy * (codes.max() + 1) + codes
            _, first_indices, positions = np.unique(keys, return_index=True, return_inverse=True)
            source = first_indices[positions]
        units, blocks = source, np.zeros(n, int) if groups is None else groups
        if groups is not None and len(np.unique(np.c_[groups, codes], axis=0)) == groups.max() + 1:
            units, blocks = groups[source], np.zeros(n, int)  # Each group has one label.
        _, firsts, units = np.unique(units, return_index=True, return_inverse=True)
        free = cls(units, codes[firsts], blocks[firsts], keeps_splits=False)
        trials = free.draw(3, np.random.default_rng(0))
        if all(_are_equal(design.splits(labels), splits) for labels in trials):
            return cls(units, free.labels, free.blocks, keeps_splits=True)
        if not are_tested_once(splits, n):
            return free
        # Folds that were stratified by the labels stay so if no label leaves its fold.
        fold_of = np.empty(n, int)
        for number, (_, test) in enumerate(splits):
            fold_of[test] = number
        within = cls(
            units, free.labels, (blocks * len(splits) + fold_of)[firsts], keeps_splits=True
        )
        keeps_units = np.array_equal(fold_of[source], fold_of[firsts][units])
        return within if keeps_units and within._log_arrangements() > np.log(2 * count) else free

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """``count`` × n codes."""
        shuffled = np.empty((count, len(self.labels)), np.int32)
        order = (self.blocks + rng.random(shuffled.shape)).argsort(axis=1)
        shuffled[:, self.blocks.argsort(kind="stable")] = self.labels[order]
        return shuffled[:, self.unit_of_row]

    def _log_arrangements(self) -> float:
        sizes = np.unique(self.blocks, return_counts=True)[1]
        alike = np.unique(np.c_[self.blocks, self.labels], axis=0, return_counts=True)[1]
        return float(gammaln(sizes + 1).sum() - gammaln(alike + 1).sum())


def _are_equal(first: list[Split], second: list[Split]) -> bool:
    return len(first) == len(second) and all(
        a is None or b is None or np.array_equal(a, b)
        for pair in zip(first, second, strict=True)
        for a, b in zip(*pair, strict=True)
    )
