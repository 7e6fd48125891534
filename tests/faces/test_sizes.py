"""The choice of features, and what a Gabor model does with pictures of any size."""

import pickle
import tracemalloc

import numpy as np
import pytest
from helpers import ROOT, close, portraits
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import pylda
from pylda import Eigenfaces, Fisherfaces, reference
from pylda._faces.pictures import MOST_USEFUL_PIXELS
from pylda._faces.recogniser import pictures_for

pytestmark = pytest.mark.sanitizer


def enlarged(image, factor):
    return image.repeat(factor, 0).repeat(factor, 1)


def test_gabor_features_are_the_default_wherever_the_shape_is_known():
    images, y = portraits()
    flat = images.reshape(36, -1)
    for model, X, expected in [
        (Fisherfaces(), images, "gabor"),
        (Fisherfaces(), list(images), "gabor"),
        (Fisherfaces(image_shape=(14, 12)), flat, "gabor"),
        (Fisherfaces(), flat, "pixels"),
        (Fisherfaces(), flat.tolist(), "pixels"),
        (Fisherfaces(features="pixels"), images, "pixels"),
        (Fisherfaces(classic=True), images, "pixels"),
        (Eigenfaces(), images, "pixels"),
    ]:
        assert model.fit(X, y).features_ == expected
        assert model.score(flat, y) == 1


def test_the_axes_apply_to_the_features_of_the_reference():
    images, y = portraits(shape=(70, 58))
    model = Fisherfaces(lighting=None).fit(images, y)
    rows = [reference.gabor_features(reference.resize(each, (35, 29))) for each in images[::9]]
    expected = (np.reshape(rows, (4, -1)) - model.mean_) @ model.components_.T
    close(model.transform(images[::9]), expected, 1e-5)


@settings(max_examples=10)
@given(st.lists(st.integers(1, 7), min_size=18, max_size=18), st.integers(7, 17))
def test_unlike_sizes_fit_enrol_and_remove_as_one_size_does(factors, split):
    images, y = portraits(6, 3, (35, 29))
    mixed = [enlarged(image, factor) for image, factor in zip(images, factors, strict=True)]
    expected = Fisherfaces().fit(images, y).transform(images)
    close(Fisherfaces().fit(mixed, y).transform(mixed), expected, 1e-6)
    model = Fisherfaces().fit(mixed[:split], y[:split]).enroll(mixed[split:], y[split:])
    close(model.transform(images), expected, 1e-6)
    close(
        model.remove("p0").transform(images), Fisherfaces().fit(mixed[3:], y[3:]).transform(images)
    )


def test_a_list_may_mix_colour_depth_and_slightly_unlike_proportions():
    images, y = portraits(shape=(20, 16))
    forms = [
        lambda image: Image.fromarray(image).resize((60, 80)).convert("RGB"),
        lambda image: np.stack([enlarged(image, 2)] * 3, axis=-1),
        lambda image: image.astype(np.uint16) * 257,
        lambda image: image / 255,
    ]
    mixed = [forms[place % 4](image) for place, image in enumerate(images)]
    model = Fisherfaces().fit(mixed[:33], y[:33]).enroll(mixed[33:], y[33:])
    assert model.score(images, y) == 1
    assert model.reconstruct(mixed).shape == (36, 80, 60)


def test_photographs_of_12_megapixels_are_neither_stacked_nor_kept():
    images, y = portraits(2, 3, (30, 40))
    photographs = [enlarged(image, 100) for image in images[::3]] * 16
    tracemalloc.start()
    model = Fisherfaces().fit(photographs, np.tile(y[::3], 16))
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < photographs[0].nbytes
    assert peak < 16 * photographs[0].nbytes  # Mostly address space that is never written to.
    assert model.score(images, y) == 1
    assert pictures_for(model, photographs[:1]).size == model.axis_images().size
    assert 0.98 * MOST_USEFUL_PIXELS < model.axis_images().size <= MOST_USEFUL_PIXELS


@pytest.mark.parametrize("count", [2, 5])
def test_pictures_are_rebuilt_by_least_squares_from_the_scores(count):
    images, y = portraits()
    model = Fisherfaces(lighting=None).fit(images, y)
    design = np.column_stack([np.ones(36), model.transform(images)[:, :count]])
    weights = np.linalg.lstsq(design, images.reshape(36, -1).astype(float), rcond=None)[0]
    close(model.reconstruct(images, count), (design @ weights).reshape(images.shape), 1e-5)
    if count == 5:
        close(model.axis_images(), weights[1:].reshape(5, 14, 12), 1e-5)
        close(model.inverse_transform(design[:, 1:]), design @ weights, 1e-5)


def test_only_resumable_files_reconstruct_faces_and_enroll(tmp_path):
    images, y = portraits()
    model = Fisherfaces(false_reject_rate=0.1).fit(images[:30], y[:30])
    pylda.save(model, tmp_path / "plain.npz")
    pylda.save(model, tmp_path / "whole.npz", resumable=True)
    plain, whole = pylda.load(tmp_path / "plain.npz"), pylda.load(tmp_path / "whole.npz")
    for again in (plain, whole, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(again.predict(images), model.predict(images))
    close(whole.reconstruct(images, 2), model.reconstruct(images, 2))
    for stripped in (plain, pickle.loads(pickle.dumps(model))):
        for use in (
            Fisherfaces.axis_images,
            lambda model: model.reconstruct(images),
            lambda model: model.inverse_transform(model.transform(images)),
            pylda.plot.faces,
            lambda model: pylda.plot.reconstructions(model, images),
        ):
            with pytest.raises(ValueError, match="resumable=True"):
                use(stripped)
    with np.load(tmp_path / "plain.npz") as file:
        assert not any(images[0].size in array.shape for array in file.values())
    with pytest.raises(ValueError, match="resumable"):
        plain.enroll(images[30:], y[30:])
    whole.enroll(images[30:], y[30:])
    close(whole.axis_images(), model.fit(images, y).axis_images())
    close(whole.threshold_, model.threshold_)


def test_recognisers_of_format_1_keep_comparing_pixels():
    paths = (ROOT / "tests" / "files" / "format_1").rglob("*fisher*")
    models = {path.suffix: pylda.load(path, allow_pickle=True) for path in paths}
    assert {model.features_ for model in models.values()} == {"pixels"}
    assert {model.features for model in models.values()} == {"pixels"}


def test_mistakes_with_pictures_are_named_and_the_model_survives():
    images, y = portraits(2)
    model, one = Fisherfaces().fit(images, y), images[0]
    before = model.transform(images)
    for mistake, message in [
        (lambda: Fisherfaces(features="edges").fit(images, y), "features"),
        (lambda: Fisherfaces(features="gabor").fit(images[:, 0], y), "image_shape"),
        (lambda: Fisherfaces(features="pixels").fit([one, one[1:]], [0, 1]), "one size"),
        (lambda: model.enroll([one, one, one.T], "new"), r"Image 2 has shape \(12, 14\)"),
        (lambda: model.enroll([one, None], "new"), "Image 1 is None"),
        (lambda: model.enroll([one, one[0]], "new"), "Image 1 .* no picture"),
        (lambda: model.enroll([one, one[1:], one[1:] * np.nan], "new"), "NaN at row 2"),
        (lambda: model.enroll([one, one * 1e100], "new"), "Image 1 .* too large"),
        (lambda: model.predict(np.stack([one] * 3, axis=-1)), "single image"),
        (lambda: model.predict(np.ones((90, 80, 3))), "single image"),
        (lambda: model.predict(np.ones((90, 80))), "80 features"),
        (lambda: model.fit([one, one[1:]], y), "inconsistent|labels|rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()
    np.testing.assert_array_equal(model.transform(images), before)
