"""Updates of one object from several threads are all kept."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import blobs, close, portraits

from pylda import LDA, Fisherfaces, Scatter

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]


def call_in_threads(function, *arguments):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(function, *arguments))


def test_concurrent_batches_are_all_counted():
    X, y = blobs(40_000, 60)
    batches, model, scatter = (np.split(X, 40), np.split(y, 40)), LDA(), Scatter()
    call_in_threads(model.partial_fit, *batches)
    call_in_threads(scatter.update, *batches)
    close(model.coef_, LDA().fit(X, y).coef_)
    np.testing.assert_array_equal(scatter.counts, np.bincount(y))


def test_concurrent_enrollments_and_removals_are_all_applied():
    images, y = portraits(14, 4)
    model, subjects = Fisherfaces().fit(images[:8], y[:8]), y[::4].tolist()
    call_in_threads(model.enroll, np.split(images[8:], 12), subjects[2:])
    assert set(model.classes_) == set(subjects)
    call_in_threads(model.remove, subjects[:8])
    assert set(model.classes_) == set(subjects[8:])


def test_an_unhashable_subclass_can_be_updated():
    class Comparable(LDA):
        __hash__ = None

    X, y = blobs()
    close(Comparable().partial_fit(X, y).coef_, LDA().fit(X, y).coef_)
