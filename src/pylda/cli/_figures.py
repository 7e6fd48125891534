"""The figures of ``pylda evaluate --plots``."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn import clone

import pylda
from pylda._evaluation.strangers import StrangerTest
from pylda._faces.recogniser import Recogniser
from pylda._runtime.arrays import Array
from pylda._runtime.extras import import_extra
from pylda.cli._models import Predictor
from pylda.cli._reading import rows_for
from pylda.datasets import Dataset

#: By the name of its file, what draws a figure and returns its axes.
type Figures = dict[str, Callable[[], Any]]

# Scatter plots show no more than this many rows.
_PLOTTED_ROWS = 5000


def split_figures(models: list[Predictor], data: Dataset, y: Array, test: Array) -> Figures:
    """For the fitted models of one split, of which the first was asked for."""
    plot, model = pylda.plot, models[0]
    X, truth = rows_for(model, data, data.X[test]), y[test]
    shown = np.sort(np.random.default_rng(0).permutation(len(y))[:_PLOTTED_ROWS])
    images = None if data.image_shape is None else data.images[shown]
    both = partial(plot.lda_and_pca, data.X[shown], y[shown], images=images)
    figures: Figures = {"lda_and_pca": both}
    if has_test_set := len(test) > 1:  # Leave-one-out has none to draw.
        figures["accuracy_by_axes"] = partial(plot.accuracy_by_axes, models, X, truth)
    if min(len(model.classes_) - 1, data.X.shape[1]) >= 3:
        figures["lda_and_pca_3d"] = partial(both, dimensions=3)
    if isinstance(model, pylda.LDA):
        rows, arrows = rows_for(model, data, data.X[shown]), 8 if images is None else 0
        whole = clone(model).fit(rows_for(model, data), y)  # So that it agrees with the report.
        figures["biplot"] = partial(plot.biplot, whole, rows, y[shown], arrows=arrows)
        if len(model.classes_) == 2 and has_test_set:
            figures["boundary"] = partial(plot.boundary, model, X, truth)
    if isinstance(model, pylda.LinearDiscriminantAnalysisCV):
        figures["shrinkage_path"] = partial(plot.shrinkage_path, model)
    for each in models:
        if isinstance(each, Recogniser) and images is not None:
            name, sample = type(each).__name__.lower(), X[:: max(1, len(X) // 4)]
            figures[name] = partial(plot.faces, each)
            figures[f"{name}_reconstructions"] = partial(plot.reconstructions, each, sample)
    return figures


def draw_strangers(result: StrangerTest) -> Any:
    """The two kinds of distance, and the errors that each threshold between them makes."""
    pyplot = import_extra("matplotlib.pyplot")
    left, right = pair = pyplot.subplots(1, 2, figsize=(11, 4.6), layout="constrained")[1]
    distances = {"known faces": result.known_distances, "strangers": result.stranger_distances}
    bins = np.histogram_bin_edges(np.concatenate(list(distances.values())), 40)
    for name, values in distances.items():
        left.hist(values, bins, alpha=0.6, label=name)
    left.set(xlabel="distance to the nearest known person", ylabel="pictures")
    right.plot(*100 * np.array(result.error_curve()), label="as the threshold moves")
    own, equal = (result.known_refused, result.strangers_let_in), result.equal_error_rate
    right.plot(*100 * np.array(own), "o", label="the recogniser's threshold")
    right.plot(100 * equal, 100 * equal, "x", color="black", label=f"equal errors: {equal:.1%}")
    right.set(xlabel="known faces refused (%)", ylabel="strangers let in (%)")
    right.grid(alpha=0.3)
    for ax in pair:
        ax.legend(fontsize="small")
    return pair
