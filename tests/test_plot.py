import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import blobs, close, portraits

import pylda
from pylda import LDA, plot


@pytest.fixture(autouse=True)
def render_and_close():
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_projections_carry_a_thumbnail_per_class(dimensions):
    images, y = portraits()
    model = pylda.Fisherfaces().fit(images, y)
    assert len(plot.projection(model, images, y, dimensions=dimensions, images=images).artists) == 6
    assert [ax.get_title() for ax in plot.lda_and_pca(images, y, dimensions=dimensions)] == [
        "LDA",
        "PCA",
    ]


def test_labels_stay_text_and_the_given_axes_are_used():
    (X, y), labels = blobs(), ["$\\broken{$", "=1+1", "_x"]
    model, (_, ax) = LDA().fit(X, y), plt.subplots()
    assert plot.projection(model, X, np.array(labels)[y], ax=ax) is ax
    close(ax.collections[0].get_offsets().data, model.transform(X))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == labels


def test_the_boundary_lies_where_the_odds_are_even():
    X, y = blobs(d=2, c=2)
    model = LDA(priors=[0.7, 0.3]).fit(X, y)
    line = plot.boundary(model, X, y).lines[-1]
    point = np.array(line.get_xy1())
    close(model.decision_function([point, np.add(point, [1, line.get_slope()])]), [0, 0])


def test_curves_show_the_models_numbers():
    X, y = blobs(c=4)
    model = pylda.LinearDiscriminantAnalysisCV().fit(X, y)
    close(plot.shrinkage_path(model).lines[0].get_ydata(), 100 * model.cv_accuracy_)
    close(plot.accuracy_by_axes(model, X, y).lines[0].get_ydata()[-1], 100 * model.score(X, y))


def assert_grid_shows(ax, images, column_count):
    """Each image is scaled to 0–1, and is followed by a one-pixel gap on both axes."""
    (image_count, height, width), grid = images.shape, ax.images[0].get_array().data
    tiles = grid.reshape(-1, height + 1, column_count, width + 1).swapaxes(1, 2)
    assert tiles.shape[:2] == (image_count // column_count, column_count)
    shifted = images - images.min(axis=(1, 2), keepdims=True)
    expected = shifted / shifted.max(axis=(1, 2), keepdims=True)
    close(tiles[:, :, :-1, :-1].reshape(images.shape), expected, 1e-6)


def test_image_grids_show_the_axes_and_the_reconstructions():
    images, y = portraits()
    model = pylda.Eigenfaces().fit(images, y)
    assert_grid_shows(plot.faces(model, 10), model.axis_images()[:10], 5)
    columns = [images[:4], *(model.reconstruct(images[:4], n_axes) for n_axes in (1, 9))]
    expected = np.stack(columns, axis=1).reshape(-1, *images.shape[1:])
    assert_grid_shows(plot.reconstructions(model, images, [1, 9]), expected, 3)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        plot.lda_and_pca(*blobs())


@pytest.mark.parametrize("dimensions", [2, 3])
def test_thumbnails_hide_no_point_and_no_other_thumbnail(dimensions):
    images, y = portraits(40, 3)
    model = pylda.Eigenfaces(3).fit(images, y)
    ax = plot.projection(model, images, y, dimensions=dimensions, images=images)
    ax.figure.canvas.draw()
    points = ax.transData.transform(ax.collections[0].get_offsets())
    frames = [box.patch.get_window_extent() for box in ax.artists]
    assert sum(frame.count_contains(points) for frame in frames) == 0
    assert [frame.count_overlaps(frames) for frame in frames] == [1] * 40


def test_the_pca_of_a_table_does_not_depend_on_its_units():
    X, y = blobs()
    first, second = (plot.lda_and_pca(rows, y)[1] for rows in (X, X * [1e4, 1, 1, 1, 1e-3]))
    close(first.collections[0].get_offsets().data, second.collections[0].get_offsets().data, 1e-4)


def test_a_biplot_has_ellipses_that_hold_95_percent_and_a_legend_off_the_points():
    X, y = blobs(6000)
    X = pd.DataFrame(X, columns=["$\\broken{$", *"bcde"])
    model = LDA().fit(X, y)
    ax, scores = plot.biplot(model, X, y), model.transform(X)
    ax.figure.canvas.draw()
    for k, ellipse in enumerate(ax.patches):
        inside = ellipse.contains_points(ax.transData.transform(scores[y == k]), radius=0)
        assert abs(inside.mean() - 0.95) < 0.015
        close(ax.lines[k].get_xydata()[0], scores[y == k].mean(axis=0))
    assert (len(ax.patches), ax.get_aspect()) == (3, 1)
    assert f"{model.explained_variance_ratio_[0]:.1%}" in ax.get_xlabel()
    assert ax.get_legend().get_window_extent().x0 >= ax.get_window_extent().x1
    tips = {text.get_text(): text.xy - scores.mean(axis=0) for text in ax.texts if text.get_text()}
    ratios = np.array([tips[n] / each for n, each in model.summary().structure_loadings.items()])
    close(ratios, np.full((5, 2), abs(ratios[0, 0])), 1e-6)


def test_a_biplot_of_two_classes_shows_the_longest_arrows():
    X, y = blobs(c=2)
    model = LDA().fit(X, y)
    loadings = model.summary().structure_loadings
    names = {text.get_text() for text in plot.biplot(model, X, y, arrows=2).texts} - {""}
    assert names == set(sorted(loadings, key=lambda name: abs(loadings[name][0]))[-2:])


def test_a_confusion_figure_shows_counts_and_shares():
    ax = plot.confusion([[3, 1], [0, 0]], ["$\\broken{$", "b"])
    assert [text.get_text() for text in ax.texts] == list("3100")
    close(ax.images[0].get_array().data, [[75, 25], [0, 0]])
    with pytest.raises(ValueError, match="pass one"):
        plot.confusion(np.ones((4, 2, 2)))


def test_decoding_marks_the_significant_stretch_or_draws_the_matrix():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X, times = rng.normal(size=(80, 4, 10)), np.arange(10) / 10
    X[y == 1, :, 4:7] += 2
    result = pylda.evaluate(LDA(), X, y, permutations=199)
    ax = plot.decoding(result, times, alpha=0.005)
    close(ax.lines[0].get_ydata(), result.score)
    close([(span.get_x(), span.get_width()) for span in ax.patches], [(0.35, 0.3)])
    result = pylda.evaluate(LDA(), X, y, generalize=True, permutations=19)
    close(plot.decoding(result).collections[0].get_array().data, result.score)
    with pytest.raises(ValueError, match="10 rising numbers"):
        plot.decoding(result, times[1:])
