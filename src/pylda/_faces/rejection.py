"""The distance past which a face is a stranger's.

Training pictures lie far closer to the gallery than new ones do, so a threshold drawn from them
would turn everyone away. It is drawn from pictures that the axes were fitted without.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from pylda import _core
from pylda._faces.holding_out import (
    cluster_near_duplicates,
    folds_for,
    is_series,
    select_central_images,
)
from pylda._faces.preparation import Gabor, Preparation
from pylda._faces.recognition import Recognition
from pylda._inputs.labels import Labels
from pylda._inputs.rows import ArrayRows
from pylda._runtime.arrays import Array

# How far, in the pixels of a thumbnail, two pictures of one face typically lie apart.
_SHIFT = 2

Train = Callable[[Array, Labels], Recognition]


def threshold_for(known: Recognition, rate: float, train: Train) -> float:
    album, labels = known.training_set("A threshold")
    # A copy of a held-out image would lie at distance 0 from it, so exact copies are dropped.
    rows = np.ascontiguousarray(album.samples)
    firsts = _core.number_labels(rows.view(f"V{rows[0].nbytes}").ravel())[1]
    distinct_images, distinct_labels = rows[firsts], labels.take(firsts)
    # Near duplicates are held out as a cluster, which is measured at its central image.
    clusters = cluster_near_duplicates(album.pictures, known.preparation.kept_shape, labels)
    clusters = np.unique(clusters[firsts], return_inverse=True)[1]
    central = select_central_images(distinct_images, clusters)
    images, labels = distinct_images[central], distinct_labels.take(central)
    sizes = np.bincount(labels.codes)
    if sizes.max() == 1:
        # Axes fitted to shifted copies ignore a shift, so the synthetic views would seem too close.
        model = known if len(images) == len(distinct_images) else train(images, labels)
        distances = _distances(model, _other_views(images, known.preparation))
    else:
        # Stored recognisers of pixels must find the same threshold when they enrol.
        by_ends = isinstance(known.preparation, Gabor) and is_series(
            images, labels.codes, known.preparation
        )
        folds, parts = folds_for(labels.codes, by_ends), []
        for fold in np.unique(folds[folds >= 0]):
            is_training = folds[clusters] != fold
            model = train(distinct_images[is_training], distinct_labels.take(is_training))
            parts.append(_distances(model, images[folds == fold]))
        distances = np.concatenate(parts)
    # The order statistic that a new picture of a known person exceeds at that rate.
    place = min(math.ceil((len(distances) + 1) * (1 - rate)), len(distances))
    threshold = np.sort(distances)[place - 1]
    if np.median(sizes) < 3 and sizes.max() > 1:
        # Without one of two pictures no axis is left for how they differ, which flatters the other.
        # Two pictures that vary independently are √2 as far apart as each is from the person.
        threshold = max(
            threshold,
            np.median(list(_pair_distances(known, images, labels.codes))) / math.sqrt(2),
        )
    return float(threshold)


def _distances(known: Recognition, pictures: Array) -> Array:
    return known.gallery.identify(known.project(ArrayRows(pictures)))[1]


def _pair_distances(known: Recognition, pictures: Array, codes: Array) -> Iterator[float]:
    """From each person's first picture to their second."""
    points = known.project(ArrayRows(pictures))
    for person in np.flatnonzero(np.bincount(codes) > 1):
        first, second = points[codes == person][:2, None]
        alone = replace(known.gallery, points=first, codes=np.zeros(1, np.int32), n_people=1)
        yield alone.ranked(second, 1)[1].item()


def _other_views(pictures: Array, preparation: Preparation) -> Array:
    """Stand-ins for second pictures: mirror images or, with no shape known, small shifts."""
    if (shape := preparation.sample_shape) is None:
        return np.roll(pictures, max(1, math.isqrt(pictures.shape[1]) // 12), axis=1)
    views = pictures.reshape(-1, *shape)[:, :, ::-1]
    if isinstance(preparation, Gabor):  # Its features hardly notice a mirror alone.
        views = np.pad(views, [(0, 0), (_SHIFT, 0), (_SHIFT, 0)], "edge")[:, :-_SHIFT, :-_SHIFT]
    return views.reshape(pictures.shape)
