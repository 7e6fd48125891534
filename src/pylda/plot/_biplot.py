"""Scores and features in one figure."""

from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from pylda._estimators.base import checked_rows, learned_by
from pylda._estimators.lda import LinearDiscriminantAnalysis
from pylda._inputs.distributed import load_dask_table
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.settings import require_count
from pylda._model.features import loadings
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.extras import import_extra
from pylda._runtime.text import printable
from pylda._statistics.statistics import statistics_of
from pylda.plot._canvas import AS_TEXT, axes_for, class_colours, require_method
from pylda.plot._classes import add_class_legend, draw_classes

_INK = "0.15"
_ARROW = {"arrowstyle": "-|>", "color": _INK, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
_NAME = {"fontsize": "small", "color": _INK, "va": "center", "zorder": 6, **AS_TEXT}
# Shares of the height of the axes, and of their width: a line of text, and a short name.
_LINE, _NAME_WIDTH = 0.05, 0.25


def biplot(
    model: LinearDiscriminantAnalysis,
    X: MatrixLike,
    y: ArrayLike,
    *,
    arrows: int = 8,
    ax: Any = None,
) -> Any:
    """Draw rows on the first two axes, with class centres, 95% ellipses and feature arrows.

    An ellipse would hold 95% of a Gaussian class with the spread of these rows. An arrow is a
    feature's within-class correlation with each axis, magnified alike for all. A model with one
    axis gets histograms, with the arrows above them.

    Parameters
    ----------
    model : fitted LinearDiscriminantAnalysis
    X : array-like of shape (n, d)
    y : array-like of shape (n,)
    arrows : int, default=8
        How many features to show: those with the longest arrows.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> pylda.plot.biplot(pylda.LDA().fit(X, y), X, y).get_xlabel()
    'LD1 (99.1%)'
    """
    require_method(model, "mahalanobis")
    if arrows != 0:
        require_count("arrows", arrows)
    X, y = load_dask_table(X, y)
    data = LabelledRows.of(checked_rows(model, X), y).loaded()
    scores, ax = np.asarray(model.transform(X), np.float64)[:, :2], axes_for(ax)
    k, codes = scores.shape[1], data.labels.codes
    shares = learned_by(model).solved().variance_ratios[:k]
    titles = [f"LD{axis + 1} ({share:.1%})" for axis, share in enumerate(shares)]
    add_class_legend(ax, *draw_classes(ax, scores, y, titles))
    for code, colour in enumerate(class_colours(len(data.labels.classes))):
        _draw_class(ax, scores[codes == code], colour)

    tips = loadings(statistics_of(data), model.scalings_[:, :k].astype(np.float64))
    lengths = np.linalg.norm(tips, axis=1)
    shown = [j for j in np.argsort(-lengths, kind="stable")[:arrows] if lengths[j] > 0]
    features = getattr(model, "feature_names_in_", None)
    names = [f"x{j}" if features is None else printable(features[j]) for j in shown]
    if k == 2:
        ax.collections[0].set_alpha(0.45)
        ax.set_aspect("equal", adjustable="datalim")
    if shown:
        reach = 0.4 * np.ptp(scores, axis=0).max() / lengths.max()
        draw = _draw_arrows if k == 2 else _draw_level_arrows
        draw(ax, scores.mean(axis=0), reach * tips[shown], names)
    return ax


def _draw_class(ax: Any, points: Array, colour: Array) -> None:
    centre = points.mean(axis=0)
    marker = {"marker": "D", "markersize": 7, "markeredgecolor": "black", "zorder": 5}
    ax.plot(*[*centre, 0][:2], color=colour, clip_on=False, **marker)
    if points.shape[1] == 2 and len(points) > 2:
        variances, directions = np.linalg.eigh(np.cov(points.T))
        width, height = 2 * np.sqrt(chdtri(2, 0.05) * variances.clip(min=0))
        angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
        ellipse = import_extra("matplotlib.patches").Ellipse
        ax.add_patch(ellipse(centre, width, height, angle=angle, color=colour, fill=False))


def _draw_arrows(ax: Any, origin: Array, tips: Array, names: list[str]) -> None:
    ax.update_datalim(origin + 1.25 * tips)
    ax.autoscale_view()
    ax.apply_aspect()
    width, height = np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())
    halo = [import_extra("matplotlib.patheffects").withStroke(linewidth=3, foreground="white")]
    # What a name must keep clear of, and by how much: tips, class centres and earlier names.
    line = _LINE * height
    marks = [*(origin + tips), *(centre.get_xydata()[0] for centre in ax.lines)]
    taken = [(mark, (_NAME_WIDTH * width / 2, line / 2)) for mark in marks]
    for tip, name in zip(tips, names, strict=True):
        ax.annotate("", origin + tip, origin, arrowprops=_ARROW, zorder=4)
        step = np.array([0, np.copysign(0.55 * line, tip[1])])
        places = (origin + tip + side * k * step for k in count(1) for side in (1, -1))
        place = next(p for p in places if not any((abs(p - t) < room).all() for t, room in taken))
        taken.append((place, (_NAME_WIDTH * width, line)))
        leader = {"arrowstyle": "-", "color": "0.5", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 0}
        ax.annotate(
            name, origin + tip, place, arrowprops=leader, ha="center", path_effects=halo, **_NAME
        )
    ax.update_datalim([place for place, _ in taken])
    ax.autoscale_view()


def _draw_level_arrows(ax: Any, origin: Array, tips: Array, names: list[str]) -> None:
    """One above another, over the histograms."""
    step, start = 1.5 * _LINE * (top := ax.get_ylim()[1]), origin[0]
    for line, (length, name) in enumerate(zip(tips[::-1, 0], names[::-1], strict=True)):
        level, side = top + line * step, 1 if length < 0 else -1
        ax.annotate("", (start + length, level), (start, level), arrowprops=_ARROW)
        beside = {"textcoords": "offset points", "ha": "left" if side > 0 else "right"}
        ax.annotate(name, (start, level), (4 * side, 0), **beside, **_NAME)
    ax.update_datalim([(start + length, 0) for length in tips[:, 0]])
    ax.autoscale_view()
    ax.set_ylim(0, top + len(names) * step)
