"""How well a recogniser tells the people it knows from those it does not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn import clone

from pylda._evaluation.folds import Split, training_rows
from pylda._faces.recogniser import Recogniser
from pylda._inputs.labels import as_labels
from pylda._runtime.arrays import Array
from pylda._runtime.progress import tracked


@dataclass(frozen=True)
class StrangerTest:
    #: The people who were kept out of training.
    strangers: Array
    #: The shares of pictures on the wrong side of the recogniser's own threshold.
    known_refused: float
    strangers_let_in: float
    #: From each test picture to the nearest known person, sorted.
    known_distances: Array
    stranger_distances: Array

    def error_curve(self) -> tuple[Array, Array]:
        """The shares of known faces refused and of strangers let in, as the threshold rises."""
        known, strangers = self.known_distances, self.stranger_distances
        thresholds = np.append(-np.inf, np.union1d(known, strangers))
        refused = 1 - known.searchsorted(thresholds, "right") / len(known)
        return refused, strangers.searchsorted(thresholds, "right") / len(strangers)

    @property
    def equal_error_rate(self) -> float:
        refused, let_in = self.error_curve()
        return float(np.interp(0, let_in - refused, let_in))


def try_strangers(
    model: Recogniser,
    images: Array,
    y: ArrayLike,
    splits: Sequence[Split],
    count: int,
    seed: int,
) -> StrangerTest:
    """Keeps ``count`` random people out of each split's training, and tests on its test rows.

    ``model`` gives only its settings, among which must be a ``false_reject_rate``.
    """
    labels = as_labels(y, len(images))
    codes, c = labels.codes, len(labels.classes)
    if count > c - 2:
        raise ValueError(f"Two of the {c} people must stay known, so {count} cannot be strangers.")
    chosen = np.sort(np.random.default_rng(seed).choice(c, count, replace=False))
    results = []
    for split in tracked(splits, len(splits), "split"):
        train, test = training_rows(split, len(codes)), split[1]
        known = train[~np.isin(codes[train], chosen)]
        fitted = clone(model).set_params(unknown_label=-1).fit(images[known], codes[known])
        probes, is_stranger = images[test], ~np.isin(codes[test], fitted.classes_)
        results.append((is_stranger, fitted.predict(probes) < 0, fitted.rank(probes, 1).distances))
    is_stranger, is_refused, distances = (
        np.concatenate(r).ravel() for r in zip(*results, strict=True)
    )
    if is_stranger.all() or not is_stranger.any():
        raise ValueError("The test pictures must show both known people and strangers.")
    return StrangerTest(
        labels.classes[chosen],
        float(is_refused[~is_stranger].mean()),
        float(1 - is_refused[is_stranger].mean()),
        np.sort(distances[~is_stranger]),
        np.sort(distances[is_stranger]),
    )
