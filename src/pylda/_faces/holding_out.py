"""Which pictures each calibration fit goes without."""

import math

import numpy as np

from pylda import _core
from pylda._faces.gabor import thumbnail_shape
from pylda._faces.pictures import Shape
from pylda._faces.preparation import Preparation
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.labels import Labels
from pylda._inputs.rows import ArrayRows, in_memory
from pylda._runtime.arrays import Array

_FOLDS = 5
# The standard errors by which neighbours must be more alike than other pairs, to make a series.
_SERIES_EVIDENCE = 2
# Each end of a series that is held out is this share of it, rounded up.
_END_SHARE = 0.25


def cluster_near_duplicates(images: Array, shape: Shape | None, labels: Labels) -> Array:
    """Return the index of the first image in each image's cluster of near duplicates."""
    if shape is None:  # Flat rows are taken as square if they can be, and else as one line.
        side = math.isqrt(n_pixels := images.shape[1])
        shape = (side, side) if side * side == n_pixels else (1, n_pixels)
    height, width = map(min, shape, thumbnail_shape(shape), strict=True)
    thumbnails = ArrayRows(_core.resize(images, 0, shape, (height, width)))
    labeled = LabelledRows(thumbnails, labels).for_kernels()
    return _core.cluster_near_duplicates(labeled, (height, width))


def select_central_images(samples: Array, clusters: Array) -> Array:
    """Return the index of the image nearest to the mean of each cluster, given their codes."""
    order = clusters.argsort(kind="stable")
    central = []
    for members in np.split(order, np.bincount(clusters).cumsum()[:-1]):
        residuals = samples[members] - samples[members].mean(axis=0, dtype=np.float64)
        central.append(members[np.square(residuals).sum(axis=1).argmin()])
    return np.array(central)


def is_series(samples: Array, codes: Array, preparation: Preparation) -> bool:
    """Whether a person's consecutive pictures are more alike than any two, as in one sitting.

    In shuffled order, the squared step to the next picture is twice the variance on average.
    """
    steps: list[float] = []
    for person in np.flatnonzero(np.bincount(codes) > 2):
        rows = in_memory(preparation.rows(ArrayRows(samples[codes == person])))
        if variance := rows.var(axis=0, ddof=1).sum():
            steps.extend(np.square(np.diff(rows, axis=0)).sum(axis=1) / (2 * variance))
    if not steps:
        return False
    return bool(
        1 - np.mean(steps) > _SERIES_EVIDENCE * np.std(steps, ddof=1) / math.sqrt(len(steps))
    )


def folds_for(codes: Array, by_ends: bool) -> Array:
    """The fold that holds each picture out, or −1. No fold takes all of anyone's pictures.

    Pictures are dealt out in turn. With ``by_ends``, the first few and the last few of each person
    are instead: like later pictures, those have no close neighbour among the rest.
    """
    counts, order = np.bincount(codes), codes.argsort(kind="stable")
    people, turns = codes[order], np.arange(len(codes))
    sizes, places = counts[people], turns - (counts.cumsum() - counts)[people]
    is_held = sizes > 1
    if by_ends:
        length = np.ceil(_END_SHARE * sizes)
        is_last = places >= sizes - length
        turns, is_held = 2 * people + is_last, is_held & (is_last | (places < length))
    folds = np.empty(len(codes), dtype=int)
    folds[order] = np.where(is_held, turns % _FOLDS, -1)
    return folds
