"""Splits the samples into training and test sets."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Protocol

import numpy as np
from sklearn.model_selection import (
    StratifiedGroupKFold,
    StratifiedKFold,
)

from pylda._runtime.arrays import Array

#: The rows to train on, and the rows to test on. Leave-one-out says None for all the other rows.
type Split = tuple[Array | None, Array]


class Splitter(Protocol):
    def split(self, X: Array, y: Array, groups: Array | None, /) -> Iterable[Split]: ...


type CrossValidation = int | str | Splitter | Iterable[Split]


@dataclass(frozen=True)
class Design:
    """How labelled rows are split. Classes and groups are given by their codes."""

    cv: Splitter | list[Split]
    groups: Array | None
    #: The result of `find_first_copies`.
    first_copy: Array | None

    @classmethod
    def of(
        cls,
        cv: CrossValidation,
        codes: Array,
        groups: Array | None,
        seed: int | None,
        first_copy: Array | None = None,
    ) -> Design:
        """Identical samples stay together, unless ``cv`` is the caller's splitter or list."""
        if isinstance(cv, Integral) and not isinstance(cv, bool):
            _require_folds(int(cv), codes, groups, first_copy)
            cv = _StratifiedFolds(int(cv), seed, first_copy)
        elif isinstance(cv, str) and cv == "loo":
            cv = _make_leave_one_out_splits(len(codes), groups, first_copy)
        elif isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
            raise ValueError(f"cv must be a number of folds, 'loo' or a splitter, not {cv!r}.")
        return cls(cv if hasattr(cv, "split") else list(cv), groups, first_copy)  # type: ignore[arg-type]

    def splits(self, codes: Array) -> list[Split]:
        rows = np.arange(len(codes))
        with warnings.catch_warnings(action="ignore"):  # Of small classes; `of` has warned once.
            pairs = (
                self.cv
                if isinstance(self.cv, list)
                else list(self.cv.split(rows, codes, self.groups))
            )
        return [(None if train is None else rows[train], rows[test]) for train, test in pairs]


@dataclass(frozen=True)
class _StratifiedFolds:
    """scikit-learn's shuffled stratified folds, with no sample in both sets of a split."""

    fold_count: int
    seed: int | None
    first_copy: Array | None

    def split(self, X: Array, y: Array, groups: Array | None, /) -> Iterable[Split]:
        splitter_class = StratifiedKFold if groups is None else StratifiedGroupKFold
        splitter = splitter_class(self.fold_count, shuffle=True, random_state=self.seed)
        if groups is not None:
            return _remove_test_copies(splitter.split(X, y, groups), groups, self.first_copy)
        distinct = _select_distinct(self.first_copy)
        return _add_copies(splitter.split(X[distinct], y[distinct]), self.first_copy)


def _make_leave_one_out_splits(
    n_samples: int, groups: Array | None, first_copy: Array | None
) -> list[Split]:
    units = groups
    if units is None:
        units = np.arange(n_samples) if first_copy is None else _number_distinct(first_copy)
    if not units.any():
        raise ValueError("Leave-one-out needs at least 2 groups or distinct samples; there is 1.")
    tests = np.split(units.argsort(kind="stable"), np.bincount(units).cumsum()[:-1])
    return list(_remove_test_copies(((None, test) for test in tests), units, first_copy))


def _select_distinct(first_copy: Array | None) -> Array | slice:
    """Return an index of the first copy of each distinct sample."""
    return slice(None) if first_copy is None else first_copy == np.arange(len(first_copy))


def _number_distinct(first_copy: Array) -> Array:
    """Return the position of each sample's first copy among the distinct samples."""
    return (np.cumsum(first_copy == np.arange(len(first_copy))) - 1)[first_copy]


def _add_copies(splits: Iterable[Split], first_copy: Array | None) -> Iterable[Split]:
    """Convert partitions of the distinct samples into partitions of all the samples."""
    if first_copy is None:
        return splits
    positions = _number_distinct(first_copy)
    test_masks = (np.isin(positions, test) for _, test in splits)
    return ((np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in test_masks)


def _remove_test_copies(
    splits: Iterable[Split], groups: Array, first_copy: Array | None
) -> Iterator[Split]:
    """Remove from each training set the copies of its test samples that other groups hold.

    Merging such groups instead would let one shared sample, such as all zeros, join them all.
    """
    if first_copy is None or np.array_equal(groups, groups[first_copy]):
        yield from splits
        return
    for split in splits:
        train, test = training_rows(split, len(groups)), split[1]
        is_copy = np.isin(first_copy[train], first_copy[test])
        if is_copy.all():
            raise ValueError(
                f"All {len(train)} training samples of a fold are identical to its test samples. "
                "Remove the duplicates, or give them the same value in groups."
            )
        yield (train[~is_copy], test) if is_copy.any() else split


def _require_folds(
    folds: int, codes: Array, groups: Array | None, first_copy: Array | None
) -> None:
    counts_distinct = groups is None and first_copy is not None
    sizes = np.bincount(codes[_select_distinct(first_copy)] if counts_distinct else codes)
    unit = "distinct sample(s)" if counts_distinct else "sample(s)"
    most = sizes.max() if groups is None else min(sizes.max(), groups.max() + 1)
    if not 2 <= folds <= most:
        limit = (
            f"the {unit} of the largest class" if most == sizes.max() else "the number of groups"
        )
        raise ValueError(f"There must be from 2 to {most} folds ({limit}), not {folds}.")
    if sizes.min() < folds:
        warnings.warn(
            f"A class has only {sizes.min()} {unit}, fewer than the {folds} folds.", stacklevel=4
        )


def count_largest_class(codes: Array, first_copy: Array | None) -> int:
    """Return the number of distinct samples in the largest class."""
    return int(np.bincount(codes[_select_distinct(first_copy)]).max())


def per_class_splits(
    codes: Array, first_copy: Array | None, per_class: int | None, repeats: int | None, seed: int
) -> list[Split]:
    """Train on ``per_class`` distinct samples per class, or on 3/4: the first, or at random."""
    codes = codes[_select_distinct(first_copy)]
    n, sizes, rng = len(codes), np.bincount(codes), np.random.default_rng(seed)
    if sizes.max() <= (per_class or 1):
        raise ValueError(
            f"No class has more than {sizes.max()} distinct row(s), so none is left to test on."
        )
    quota = per_class or np.maximum(sizes * 3 // 4, 1)[codes]
    splits: list[Split] = []
    for _ in range(repeats or 1):
        order = np.lexsort((rng.permutation(n) if repeats else np.arange(n), codes))
        place_in_class = np.empty(n, dtype=int)
        place_in_class[order] = np.arange(n) - (sizes.cumsum() - sizes)[codes[order]]
        splits.append(
            (np.flatnonzero(place_in_class < quota), np.flatnonzero(place_in_class >= quota))
        )
    return list(_add_copies(splits, first_copy))


def training_rows(split: Split, n_rows: int) -> Array:
    train, test = split
    return np.delete(np.arange(n_rows), test) if train is None else train


def are_tested_once(splits: list[Split], n_rows: int) -> bool:
    tested = np.concatenate([test for _, test in splits])
    return len(tested) == n_rows == len(np.unique(tested))
