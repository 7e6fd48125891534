"""Rows along a model's axes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from pylda._estimators.base import checked_rows
from pylda._estimators.lda import LDA, LinearDiscriminantAnalysis
from pylda._faces.pictures import as_grey_rows
from pylda._inputs.distributed import load_dask_table
from pylda._inputs.labels import as_labels
from pylda._inputs.rows import in_memory
from pylda._runtime.arrays import Array, MatrixLike
from pylda.plot._canvas import add_legend, axes_for, require_method
from pylda.plot._classes import add_class_legend, draw_classes
from pylda.plot._thumbnails import draw_thumbnails


def _draw_scores(ax: Any, scores: Array, y: ArrayLike, prefix: str, images: Any) -> Any:
    handles, labels = draw_classes(
        ax, scores, y, [f"{prefix}{k + 1}" for k in range(scores.shape[1])]
    )
    if images is not None:
        if np.ndim(images) < 3 or len(images) != len(scores):
            raise ValueError(f"images must be a stack of {len(scores)}, not of {np.shape(images)}.")
        draw_thumbnails(ax, scores, as_labels(y, len(scores)).codes, np.asarray(images))
    add_class_legend(ax, handles, labels)
    return ax


def _scores(model: Any, X: MatrixLike, dimensions: int | None) -> Array:
    scores = np.asarray(model.transform(X))
    most = min(3, scores.shape[1])
    if dimensions is not None and dimensions not in range(1, most + 1):
        raise ValueError(f"dimensions must be from 1 to {most} for this model, not {dimensions}.")
    return scores[:, : dimensions or 2]


def projection(
    model: Any,
    X: MatrixLike,
    y: ArrayLike,
    *,
    dimensions: int | None = None,
    images: ArrayLike | None = None,
    ax: Any = None,
) -> Any:
    """Draw rows along a fitted model's first axes, coloured by class.

    Parameters
    ----------
    model : fitted transformer
    X : array-like
    y : array-like of shape (n,)
    dimensions : {1, 2, 3}, optional
        By default two, or one if the model has no more.
    images : array-like of shape (n, h, w), optional
        Adds a thumbnail per class, beside the points.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ax = pylda.plot.projection(pylda.LDA().fit(X, y), X, y)
    """
    X, y = load_dask_table(X, y)
    scores = _scores(model, X, dimensions)
    return _draw_scores(axes_for(ax, scores.shape[1]), scores, y, "axis ", images)


def lda_and_pca(
    X: MatrixLike,
    y: ArrayLike,
    *,
    dimensions: int | None = None,
    images: ArrayLike | None = None,
    ax: Any = None,
) -> Any:
    """Fit LDA and PCA to the same rows, and draw them side by side.

    Unless the rows are images, PCA gets them standardised, or their units would choose its axes.

    Parameters
    ----------
    X : array-like of shape (n, d), or images
    y : array-like of shape (n,)
    dimensions, images
        As for :func:`projection`.
    ax : pair of matplotlib.axes.Axes, optional

    Returns
    -------
    pair of matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> [ax.get_title() for ax in pylda.plot.lda_and_pca(X, y)]
    ['LDA', 'PCA']
    """
    X, y = load_dask_table(X, y)
    grey, shape = as_grey_rows(X)
    rows, is_table = in_memory(grey), shape is None and images is None
    ours = _scores(LDA().fit(rows, y), rows, dimensions)
    scaled = StandardScaler().fit_transform(rows) if is_table else rows
    theirs = PCA(ours.shape[1], random_state=0).fit_transform(scaled.astype(np.float32))
    left, right = pair = axes_for(ax, ours.shape[1], count=2)
    _draw_scores(left, ours, y, "LD", images).set_title("LDA")
    _draw_scores(right, theirs, y, "PC", images).set_title("PCA")
    if is_table:
        right.set_xlabel("PC1 of the standardised columns")
    return pair


def boundary(
    model: LinearDiscriminantAnalysis, X: MatrixLike, y: ArrayLike, *, ax: Any = None
) -> Any:
    """Draw a two-class model's Bayes and midpoint thresholds.

    Two features are drawn as they are; any other number, along Fisher's direction.

    Parameters
    ----------
    model : LinearDiscriminantAnalysis
    X : array-like of shape (n, d)
    y : array-like of shape (n,)
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> X, y = X[50:, 2:], y[50:]
    >>> ax = pylda.plot.boundary(pylda.LDA().fit(X, y), X, y)
    """
    require_method(model, "two_class_rule")
    X, y = load_dask_table(X, y)
    (w, *thresholds), rows, ax = (
        model.two_class_rule(),
        in_memory(checked_rows(model, X)),
        axes_for(ax),
    )
    in_plane = len(w) == 2 and w.any()
    names = getattr(model, "feature_names_in_", ["x0", "x1"]) if in_plane else ["w · x"]
    handles, labels = draw_classes(ax, rows if in_plane else (rows @ w)[:, None], y, names)
    for threshold, name, style in zip(thresholds, ["midpoint", "Bayes"], [":", "-"], strict=True):
        if not np.isfinite(threshold):
            continue
        if in_plane:
            on_line = model.xbar_ + w * (threshold - model.xbar_ @ w) / (w @ w)
            ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
            slope = -w[0] / w[1] if w[1] else np.inf
            handles.append(ax.axline(on_line, slope=slope, color="black", linestyle=style))
        else:
            handles.append(ax.axvline(threshold, color="black", linestyle=style))
        labels.append(f"{name} threshold")
    add_legend(ax, handles, labels)
    return ax
