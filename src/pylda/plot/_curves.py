"""Accuracy against a setting."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pylda._estimators.cv import LinearDiscriminantAnalysisCV
from pylda._runtime.arrays import MatrixLike
from pylda.plot._canvas import add_legend, axes_for, require_method


def accuracy_by_axes(models: Any, X: MatrixLike, y: ArrayLike, *, ax: Any = None) -> Any:
    """Draw test accuracy against the number of axes used.

    Parameters
    ----------
    models : fitted LDA, Fisherfaces or Eigenfaces, or a list of them
    X, y : array-like
        Rows or images that the models were not fitted on, and their labels.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = pylda.LDA().fit(X[::2], y[::2])
    >>> ax = pylda.plot.accuracy_by_axes(model, X[1::2], y[1::2])
    """
    models, ax = models if isinstance(models, list | tuple) else [models], axes_for(ax)
    for model in models:
        require_method(model, "accuracy_by_axes")
    curves = [100 * model.accuracy_by_axes(X, y) for model in models]
    lines = [ax.plot(np.arange(len(curve)) + 1, curve, marker=".")[0] for curve in curves]
    ax.set(xlabel="axes", ylabel="accuracy (%)")
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.grid(alpha=0.3)
    add_legend(ax, lines, [type(model).__name__ for model in models])
    return ax


def shrinkage_path(model: LinearDiscriminantAnalysisCV, *, ax: Any = None) -> Any:
    """Draw leave-one-out accuracy against shrinkage, with the value chosen.

    Parameters
    ----------
    model : fitted LinearDiscriminantAnalysisCV
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ax = pylda.plot.shrinkage_path(pylda.LinearDiscriminantAnalysisCV().fit(X, y))
    """
    require_method(model, "shrinkages_")
    order, ax = model.shrinkages_.argsort(), axes_for(ax)
    path = model.shrinkages_[order]
    ax.semilogx(path, 100 * model.cv_accuracy_[order], marker=".", label="leave-one-out")
    ax.semilogx(path, 100 * model.cv_scores_[order], linestyle="--", label="smoothed")
    ax.axvline(
        model.shrinkage_, color="black", linewidth=1, label=f"chosen: {model.shrinkage_:.3g}"
    )
    ax.set(xlabel="shrinkage", ylabel="accuracy (%)")
    ax.legend(fontsize="small")
    return ax
