"""Turning strangers away, and the pictures that are held out to set the threshold."""

import numpy as np
import pytest
from helpers import close, dataset, portraits
from hypothesis import given
from hypothesis import strategies as st

from pylda import Eigenfaces, Fisherfaces
from pylda._faces.holding_out import folds_for, is_series
from pylda._faces.preparation import Gabor

pytestmark = pytest.mark.sanitizer


@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_rejection_keeps_its_rate_on_orl(rate):
    data, rates = dataset("orl"), []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        stranger = np.isin(data.y, rng.permutation(np.unique(data.y))[:10])
        train = (rng.random((40, 10)).argsort().ravel() < 5) & ~stranger
        model = Fisherfaces(false_reject_rate=rate).fit(data.images[train], data.y[train])
        rejected = model.predict(data.images) == "unknown"
        rates.append([rejected[~train & ~stranger].mean(), rejected[stranger].mean()])
    known, strangers = np.mean(rates, axis=0)
    assert rate / 4 < known < 1.5 * rate
    assert strangers > 0.5


@pytest.mark.parametrize("kind", [Fisherfaces, Eigenfaces])
@pytest.mark.parametrize("match", ["nearest", "vote", "centre"])
@pytest.mark.parametrize(("people", "each"), [(2, 8), (5, 2)])
def test_small_galleries_keep_the_rate_on_average(kind, match, people, each):
    """A threshold from ten pictures is rough, so one gallery says little."""
    train, shares = np.arange(20 * people) % 20 < each, []
    for seed in range(8):
        images, y = portraits(people, 20, seed=seed)
        model = kind(match=match, false_reject_rate=0.1).fit(images[train], y[train])
        shares.append(np.mean(model.predict(images[~train]) == "unknown"))
    assert np.mean(shares) < 0.2


def test_copies_are_held_out_together():
    images, y = portraits()
    once = Fisherfaces(false_reject_rate=0.1).fit(images, y)
    twice = Fisherfaces(false_reject_rate=0.1).fit(np.vstack([images] * 2), np.r_[y, y])
    close(twice.threshold_, once.threshold_)


@pytest.mark.parametrize("rate", [0.05, 0.1, 0.2])
def test_later_pictures_are_refused_within_half_of_the_rate(rate):
    data, first = dataset("orl"), np.arange(400) % 10 < 5
    model = Fisherfaces(false_reject_rate=rate).fit(data.images[first], data.y[first])
    assert rate / 2 <= np.mean(model.predict(data.images[~first]) == "unknown") <= 1.5 * rate


def test_few_strangers_get_in_when_a_twentieth_of_known_faces_are_refused():
    data, shares = dataset("orl"), []
    for rng in map(np.random.default_rng, range(5)):
        stranger = np.isin(data.y, rng.permutation(np.unique(data.y))[:10])
        train = (rng.random((40, 10)).argsort().ravel() < 5) & ~stranger
        model = Fisherfaces().fit(data.images[train], data.y[train])
        distances = model.rank(data.images, 1).distances[:, 0]
        threshold = np.quantile(distances[~train & ~stranger], 0.95)
        shares.append(np.mean(distances[stranger] <= threshold))
    assert np.mean(shares) <= 0.05


def test_pictures_that_drift_are_a_series_until_they_are_shuffled():
    rng, codes = np.random.default_rng(0), np.arange(60) // 10
    samples = rng.normal(size=(60, 1024)).cumsum(axis=0)
    shuffled, preparation = rng.permutation(60), Gabor(None, (32, 32))
    assert is_series(samples, codes, preparation)
    assert not is_series(samples[shuffled], codes[shuffled], preparation)


@given(st.lists(st.integers(0, 6), min_size=1, max_size=60), st.booleans())
def test_every_fold_leaves_everyone_a_picture(people, by_ends):
    codes = np.unique(people, return_inverse=True)[1]
    folds = folds_for(codes, by_ends)
    for fold in range(5):
        assert set(codes[folds != fold]) == set(codes)
    assert set(codes[folds >= 0]) == set(np.flatnonzero(np.bincount(codes) > 1))


def test_a_series_is_held_out_by_its_ends():
    folds = folds_for(np.tile([0, 1], 5), by_ends=True)
    assert folds.reshape(5, 2).T.tolist() == [[0, 0, -1, 1, 1], [2, 2, -1, 3, 3]]
