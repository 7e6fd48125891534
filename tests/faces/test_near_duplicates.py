"""Near-duplicate images are held out together when the rejection threshold is set."""

import io

import numpy as np
import pytest
from helpers import dataset, portraits
from PIL import Image
from scipy.ndimage import gaussian_filter

from pylda import Eigenfaces, Fisherfaces
from pylda._faces.holding_out import cluster_near_duplicates
from pylda._inputs.labels import as_labels

pytestmark = pytest.mark.sanitizer


def add_noise(image, rng):
    return np.rint(image + rng.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)


def shift_by_one_pixel(image, rng):
    top, left = divmod(rng.choice([0, 1, 2, 3, 5, 6, 7, 8]), 3)
    return np.pad(image, 1, "edge")[top : top + image.shape[0], left : left + image.shape[1]]


def compress_as_jpeg(image, rng):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=75)
    return np.asarray(Image.open(file))


COPIES = [(add_noise, 4), (shift_by_one_pixel, 2), (compress_as_jpeg, 1)]


def add_copies(images, make_copy, copy_count, rng):
    """Return the images with their copies in random order, and the original of each."""
    copies = [make_copy(image, rng) for _ in range(copy_count) for image in images]
    order = rng.permutation(len(images) + len(copies))
    return np.vstack([images, copies])[order], order % len(images)


def find_clusters(images, y):
    rows, labels = images.reshape(len(y), -1), as_labels(y, len(y))
    return cluster_near_duplicates(rows, images.shape[1:], labels)


@pytest.mark.parametrize(("make_copy", "copy_count"), COPIES)
@pytest.mark.parametrize("shape", [(32, 32), (56, 46)])
def test_clusters_are_the_copies_of_each_original(make_copy, copy_count, shape):
    rng = np.random.default_rng(0)
    images, y = portraits(5, 4, shape)
    # Like real images and unlike white noise, these images can be resized without aliasing.
    images = gaussian_filter(images + rng.normal(0, 20, images.shape), (0, 1, 1))
    images = (128 + 40 * (images - images.mean()) / images.std()).clip(0, 255).astype(np.uint8)
    np.testing.assert_array_equal(find_clusters(images, y), np.arange(20))
    images, source = add_copies(images, make_copy, copy_count, rng)
    expected = np.unique(source, return_index=True)[1][source]
    np.testing.assert_array_equal(find_clusters(images, y[source]), expected)


@pytest.mark.parametrize("name", ["orl", "yale", "mat/ORL_32x32.mat", "mat/YaleB_32x32.mat"])
def test_separate_images_are_not_clustered(name):
    data = dataset(name)
    np.testing.assert_array_equal(find_clusters(data.images, data.y), np.arange(len(data.y)))


@pytest.mark.slow
@pytest.mark.parametrize(("make_copy", "copy_count"), COPIES)
@pytest.mark.parametrize(
    ("model", "images_per_subject"),
    [
        (Fisherfaces(false_reject_rate=0.05), 5),
        (Fisherfaces(false_reject_rate=0.05), 1),
        (Eigenfaces(20, false_reject_rate=0.05), 5),
    ],
)
def test_copies_change_the_reject_rate_by_less_than_a_factor_of_two(
    make_copy, copy_count, model, images_per_subject
):
    data, rates = dataset("orl"), []
    for rng in map(np.random.default_rng, range(3)):
        is_train = rng.random((40, 10)).argsort().ravel() < images_per_subject
        images, y, probes = data.images[is_train], data.y[is_train], data.images[~is_train]
        with_copies, source = add_copies(images, make_copy, copy_count, rng)
        training_sets = [(images, y), (with_copies, y[source])]
        rates.append([np.mean(model.fit(*s).predict(probes) == "unknown") for s in training_sets])
    expected, actual = np.mean(rates, axis=0)
    assert expected / 2 <= actual <= 2 * expected


@pytest.mark.parametrize("shape", [(20, 20), (18, 23)])
def test_flat_rows_with_noisy_copies_keep_the_rate(shape):
    (images, y), rng = portraits(8, 30, shape), np.random.default_rng(0)
    images = (images + rng.normal(0, 20, images.shape)).clip(0, 255).reshape(len(y), -1)
    with_copies, source = add_copies(images[::3], add_noise, 3, rng)
    model = Fisherfaces(false_reject_rate=0.1).fit(with_copies, y[::3][source])
    assert np.mean(model.predict(images[1::3]) == "unknown") < 0.2


def test_one_copy_among_subjects_with_one_image_is_clustered():
    data, is_train = dataset("orl"), np.arange(400) % 10 == 0
    images, y, probes = data.images[is_train], data.y[is_train], data.images[~is_train]
    with_copy = np.r_[images, [compress_as_jpeg(images[0], None)]], np.r_[y, y[:1]]
    expected, actual = (
        np.mean(Fisherfaces(false_reject_rate=0.05).fit(*train).predict(probes) == "unknown")
        for train in [(images, y), with_copy]
    )
    assert expected / 2 <= actual <= 2 * expected
