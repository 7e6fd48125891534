"""From the options of ``pylda evaluate`` to rows, and the ``cv`` that divides them."""

from argparse import Namespace
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pylda._evaluation.duplicates import find_first_copies
from pylda._evaluation.folds import Design, Split, count_largest_class, per_class_splits
from pylda._inputs.labels import as_labels
from pylda._runtime.arrays import Array
from pylda._runtime.memory import BLOCK_BYTES, stack
from pylda.cli._reading import Form, classes_of, read_labelled
from pylda.datasets import Dataset

_USUAL_FOLDS = 5


class Study(NamedTuple):
    #: With ``--test``, its rows follow those of DATA.
    data: Dataset
    y: Array
    cv: int | str | list[Split]
    seed: int
    #: The result of `find_first_copies`.
    first_copy: Array | None = None

    def splits(self) -> list[Split]:
        """Those that `evaluate` makes."""
        codes, groups = _codes(self.y), self.data.groups
        group_codes = None if groups is None else _codes(groups)
        return Design.of(self.cv, codes, group_codes, self.seed, self.first_copy).splits(codes)


def _codes(labels: Array) -> Array:
    return as_labels(labels, len(labels)).codes


def require_one_split(arguments: Namespace) -> None:
    per_class = arguments.train_per_class or arguments.splits
    if sum(map(bool, (per_class, arguments.folds, arguments.test))) > 1:
        raise ValueError("Choose one of --train-per-class or --splits, --folds, and --test.")
    if arguments.groups is not None and (per_class or arguments.test):
        raise ValueError("--groups goes with --folds, since only folds keep the groups whole.")


def study_of(arguments: Namespace, data: Dataset, y: Array, form: Form) -> Study:
    """``form`` is that in which the data were read."""
    if arguments.test:
        return _with_test_rows(arguments, data, y, form)
    per_class, repeats, seed = arguments.train_per_class, arguments.splits, arguments.seed
    labels = as_labels(y, len(y))
    first_copy = find_first_copies(data.X, labels)
    if per_class or repeats:
        splits = per_class_splits(labels.codes, first_copy, per_class, repeats, seed)
        return Study(data, y, splits, seed)
    if (most := count_largest_class(labels.codes, first_copy)) == 1:
        raise ValueError("No class has more than 1 distinct row, so none is left to test on.")
    if data.groups is not None:
        most = min(most, len(classes_of(data.groups)))
    return Study(data, y, arguments.folds or min(_USUAL_FOLDS, max(most, 2)), seed, first_copy)


def _with_test_rows(arguments: Namespace, data: Dataset, y: Array, form: Form) -> Study:
    n, d = data.X.shape
    alike = replace(
        form,
        color="always" if data.channels == 3 else False,
        image_shape=data.image_shape,
        features=data.feature_names or d,
        classes=classes_of(y),
    )
    own_labels = Namespace(**vars(arguments) | {"labels": arguments.test_labels})
    test, truth = read_labelled(own_labels, [arguments.test], alike)
    if test.X.shape[1] != d:
        raise ValueError(f"{arguments.test} has {test.X.shape[1]} features, but DATA has {d}.")
    dtype, step = np.result_type(data.X, test.X), max(1, BLOCK_BYTES // (8 * d))
    X = stack(
        part[first : first + step].astype(dtype)
        for part in (data.X, test.X)
        for first in range(0, len(part), step)
    )
    split = np.arange(n), np.arange(n, len(X))
    return Study(replace(data, X=X), np.concatenate([y, truth]), [split], arguments.seed)
