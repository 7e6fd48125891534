"""What holds for any picture: properties of resizing and of Gabor features."""

import numpy as np
import pytest
from helpers import close
from hypothesis import given
from hypothesis import strategies as st

from pylda import _core
from pylda._faces.gabor import thumbnail_shape

pytestmark = pytest.mark.sanitizer

seeds = st.integers(0, 2**32 - 1)
shapes = st.tuples(st.integers(1, 40), st.integers(1, 40))
thumbnails = st.tuples(st.integers(1, 5000), st.integers(1, 5000)).map(thumbnail_shape)


def resized(picture, shape):
    return _core.resize(picture.reshape(1, -1), 0, picture.shape, shape).reshape(shape)


def features(picture):
    """Wavelengths × directions × rows × columns."""
    found = _core.GaborBank(picture.shape).describe(picture.reshape(1, -1))
    return found.reshape(4, 8, *(-(-side // 3) for side in picture.shape))


@given(seeds, shapes, shapes)
def test_resizing_stays_within_the_old_values_and_commutes_with_turning(seed, old, new):
    picture = np.random.default_rng(seed).random(old, np.float32)
    found = resized(picture, new)
    assert picture.min() <= found.min() <= found.max() <= picture.max()
    close(resized(picture.T[::-1], new[::-1]), found.T[::-1], 1e-6)


@given(seeds, shapes, st.integers(1, 5), st.integers(1, 5))
def test_reducing_undoes_repeated_pixels(seed, shape, down, across):
    picture = np.random.default_rng(seed).random(shape, np.float32)
    np.testing.assert_array_equal(
        resized(picture.repeat(down, 0).repeat(across, 1), shape), picture
    )


@given(thumbnails)
def test_a_thumbnail_has_about_1024_pixels(shape):
    assert 950 < shape[0] * shape[1] < 1100
    assert min(shape) >= 8


@given(seeds, thumbnails, st.integers(-60, 60), st.floats(-1e3, 1e3), st.sampled_from([-1, 1]))
def test_features_ignore_brightness_and_contrast(seed, shape, power, offset, sign):
    picture = np.random.default_rng(seed).random(shape)
    close(features(sign * 10.0**power * (picture + offset)), features(picture), 1e-5)


@given(seeds, thumbnails)
def test_turning_a_picture_upside_down_only_reorders_its_features(seed, shape):
    picture = np.random.default_rng(seed).random(shape)
    close(features(picture[::-1]), features(picture)[:, ::-1, ::-1], 1e-5)


@given(thumbnails, st.floats(-1e30, 1e30))
def test_a_blank_picture_has_no_contrast(shape, level):
    assert not features(np.full(shape, level)).any()


@pytest.mark.parametrize("direction", range(8))
def test_stripes_show_most_in_their_own_direction(direction):
    angle, (y, x) = (direction + 0.5) * np.pi / 8, np.indices((32, 32))
    stripes = np.cos(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / 4)
    assert features(stripes)[1, :, 5, 5].argmax() == direction
