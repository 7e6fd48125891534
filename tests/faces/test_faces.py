import numpy as np
import pytest
from helpers import SEVEN_TASKS, blobs, close, dataset, error_on_cai_splits, portraits
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from pylda import LDA, Eigenfaces, Fisherfaces

pytestmark = pytest.mark.sanitizer

both = pytest.mark.parametrize("kind", [Fisherfaces, Eigenfaces])


@pytest.mark.slow
@pytest.mark.parametrize(("features", "most"), [("gabor", 1.5), ("pixels", 10)])
def test_both_kinds_of_features_beat_opencv_on_each_of_seven_tasks(features, most):
    model = Fisherfaces(features=features, image_shape=(32, 32))
    errors = {task: error_on_cai_splits(model, *task) for task in SEVEN_TASKS}
    assert all(errors[task] < opencv for task, opencv in SEVEN_TASKS.items()), errors
    assert np.mean(list(errors.values())) <= most


@pytest.mark.parametrize("size", [(92, 112), (16, 16)])
def test_orl_is_recognised_from_its_first_five_pictures(size):
    data, first = dataset("orl"), np.arange(400) % 10 < 5
    images = np.array([Image.fromarray(image).resize(size, Image.BOX) for image in data.images])
    model = Fisherfaces().fit(images[first], data.y[first])
    assert model.score(images[~first], data.y[~first]) >= 0.98


@pytest.mark.parametrize("rows", [30, 300])
def test_pixels_are_shrunk_by_oas_only_while_rows_are_scarce(rows):
    X, y = blobs(rows, 12, 3)
    X = np.column_stack([X, np.ones((rows, 60))])  # Constant pixels do not make rows scarce.
    lda = LDA(shrinkage="auto" if rows == 30 else 0)
    close(Fisherfaces(lighting=None).fit_transform(X, y), lda.fit_transform(X, y))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "expected"), [("ORL", 7.22), ("Yale", 21.24), ("YaleB", 24.51)])
def test_the_classic_recipe_gives_the_known_figures(name, expected):
    error = error_on_cai_splits(Fisherfaces(classic=True), name, 5, count=50)
    assert error == pytest.approx(expected, abs=0.1)


@both
def test_the_pixel_type_and_colour_do_not_matter(kind):
    images, y = portraits()
    expected = kind().fit(images[::2], y[::2]).rank(images)
    rgb = np.stack([images] * 3, axis=-1)
    rgba = np.concatenate([rgb, np.full_like(rgb[..., :1], 255)], axis=-1)
    for form in (
        images / 255,
        images.astype(np.uint16) * 257,
        rgb,
        rgba,
        list(images),
        images.reshape(36, -1),
    ):
        for found in (
            kind(image_shape=(14, 12)).fit(form[::2], y[::2]).rank(images),
            kind().fit(images[::2], y[::2]).rank(form),
        ):
            np.testing.assert_array_equal(found.labels, expected.labels)
            close(found.distances, expected.distances, 1e-5)


@both
@pytest.mark.parametrize("lighting", ["log", "standard", "unit", None])
def test_blank_images_and_negative_pixels_give_no_nan(kind, lighting):
    images, y = portraits()
    images = images - 128.0
    images[0], images[7] = 0, 0.3
    model = kind(lighting=lighting).fit(images, y)
    assert np.isfinite(model.rank(images).distances).all()
    assert np.isfinite(model.reconstruct(images)).all()
    assert model.score(images[8:], y[8:]) == 1


@both
@pytest.mark.parametrize("match", ["nearest", "vote", "centre"])
@pytest.mark.parametrize(("people", "each"), [(2, 8), (2, 1), (5, 1), (5, 2)])
def test_small_galleries_recognise_rank_and_reject(kind, match, people, each):
    images, y = portraits(people + 8, 20)
    place, known = np.arange(len(y)) % 20, np.arange(len(y)) < 20 * people
    train, test = known & (place < each), known & (place >= each)
    model = kind(match=match).fit(images[train], y[train])
    assert model.score(images[test], y[test]) == 1
    distances = model.rank(images[test]).distances
    assert (np.diff(distances) > 0).all()
    assert len(np.unique(distances[:, 0])) > 2
    rejected = (
        model.set_params(false_reject_rate=0.1).fit(images[train], y[train]).predict(images)
        == "unknown"
    )
    assert rejected[test].mean() < rejected[~known].mean() > 0.5


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_ranks_and_votes_follow_their_definitions(metric):
    rng = np.random.default_rng(0)
    X, y, probes = rng.random((60, 6)), np.arange(60) % 4, rng.random((50, 6))
    model = Fisherfaces(match="vote", n_neighbors=7, metric=metric, lighting=None).fit(X, y)
    distances = cdist(model.transform(probes), model.transform(X), metric)
    by_person = np.array([distances[:, y == k].min(axis=1) for k in range(4)]).T
    close(model.rank(probes, 3).distances, np.sort(by_person)[:, :3])
    close(model.rank(probes, 3).labels, by_person.argsort()[:, :3])
    for row, predicted in zip(distances, model.predict(probes), strict=True):
        near = row.argsort()[:7]
        weights = (row[near[-1]] - row[near]) / (row[near[-1]] - row[near[0]])
        assert predicted == np.bincount(y[near], weights).argmax()


def test_eigenfaces_are_principal_components_and_reconstruct():
    images, y = portraits()
    model, pca = Eigenfaces(lighting=None).fit(images, y), PCA(5).fit(images.reshape(36, -1))
    close(np.abs(model.components_[:5]), np.abs(pca.components_))
    close(model.reconstruct(images), images)
    close(Eigenfaces().fit(images, y).reconstruct(images), images, 1e-5)
    assert model.axis_images().shape == (35, 14, 12)


@both
def test_accuracy_by_axes_equals_separate_fits(kind):
    images, y = portraits(8)
    noisy = images + np.random.default_rng(0).normal(0, 50, images.shape)
    curve = kind().fit(images, y).accuracy_by_axes(noisy, y)
    close(curve[:7], [kind(k).fit(images, y).score(noisy, y) for k in range(1, 8)])


@both
def test_enrolling_and_removing_equal_a_fresh_fit(kind):
    images, y = portraits()
    model = (
        kind().fit(images[:21], y[:21]).enroll(images[21:30], y[21:30]).enroll(images[30:], "p5")
    )
    close(model.transform(images), kind().fit(images, y).transform(images), 1e-6)
    model.remove("p1")
    close(
        model.transform(images), kind().fit(images[y != "p1"], y[y != "p1"]).transform(images), 1e-6
    )
    assert "p1" not in model.classes_


def test_pillow_images_are_read_through_their_palettes():
    images, y = portraits()
    paletted = [Image.fromarray(image).convert("RGB").quantize(64) for image in images]
    assert Fisherfaces().fit(images, y).score(paletted, y) == 1


def test_mistakes_are_named_and_the_model_survives():
    images, y = portraits(2)
    model = Fisherfaces().fit(images, y)
    before = model.transform(images)
    for mistake, message in [
        (lambda: model.predict(images[0]), "single image"),
        (lambda: model.predict(images.transpose(0, 2, 1)), r"\(12, 14\).*\(14, 12\)"),
        (lambda: model.fit([images[0], images[1, 5:]], ["a", "b"]), "Image 1"),
        (lambda: model.enroll(images[:1] * np.nan, "new"), "NaN"),
        (lambda: model.enroll(images[:1], 7), "numbers"),
        (lambda: model.remove("nobody"), "does not know"),
        (lambda: model.remove("p0"), "at least 2 classes"),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()
    np.testing.assert_array_equal(model.transform(images), before)


def test_a_mapped_file_that_is_rewritten_does_not_change_what_is_enrolled(tmp_path):
    images, y = portraits()
    np.save(tmp_path / "faces.npy", images[:30])
    model = Fisherfaces().fit(np.load(tmp_path / "faces.npy", "r"), y[:30])
    np.load(tmp_path / "faces.npy", "r+")[:] = images[:30, ::-1]
    model.enroll(images[30:], y[30:])
    close(model.transform(images), Fisherfaces().fit_transform(images, y), 1e-6)
