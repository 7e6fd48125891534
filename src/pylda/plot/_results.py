"""Held-out results: who is taken for whom, and scores over time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pylda._evaluation.evaluate import Evaluation
from pylda._runtime.arrays import Array
from pylda._runtime.text import printable
from pylda.plot._canvas import AS_TEXT, axes_for

# Past these the counts, and then the names, are too small to read.
_MOST_COUNTED, _MOST_NAMED = 15, 40
_LONGEST_NAME = 24


def confusion(
    result: Evaluation | ArrayLike, classes: ArrayLike | None = None, *, ax: Any = None
) -> Any:
    """Draw a confusion matrix: the counts, shaded by their share of the true class.

    Parameters
    ----------
    result : result of evaluate, or array-like of shape (c, c)
        Rows are the true classes.
    classes : array-like of shape (c,), optional
        Their names; by default those of the result.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ax = pylda.plot.confusion(pylda.evaluate(pylda.LDA(), X, y))
    """
    if isinstance(result, Evaluation):
        classes = result.classes if classes is None else classes
        result = result.confusion
    counts = np.asarray(result)
    if counts.ndim != 2 or not counts.shape[0] == counts.shape[1] > 0:
        raise ValueError(
            f"A confusion matrix has shape (c, c), not {counts.shape}. Of several problems, pass "
            "one: result.confusion[t], result.classes."
        )
    c = len(counts)
    names = [printable(name) for name in (range(c) if classes is None else np.ravel(classes))]
    if len(names) != c:
        raise ValueError(f"The matrix has {c} classes, but classes has {len(names)} names.")
    sizes, ax = counts.sum(axis=1, keepdims=True), axes_for(ax)
    shares = counts / np.where(sizes > 0, sizes, 1)
    picture = ax.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100)
    ax.figure.colorbar(picture, ax=ax, label="share of the true class (%)")
    ax.set(xlabel="predicted", ylabel="true")
    if c <= _MOST_NAMED:
        names = [n if len(n) <= _LONGEST_NAME else n[: _LONGEST_NAME - 1] + "…" for n in names]
        style = {"fontsize": min(10, 240 / c), **AS_TEXT}
        ax.set_xticks(range(c), names, rotation=90 * (sum(map(len, names)) > 36), **style)
        ax.set_yticks(range(c), names, **style)
    if c <= _MOST_COUNTED:
        for (true, predicted), count in np.ndenumerate(counts):
            ink = "white" if shares[true, predicted] > 0.5 else "black"
            look = {"color": ink, "fontsize": min(10, 80 / c), "ha": "center", "va": "center"}
            ax.text(predicted, true, f"{count:.10g}", **look)
    return ax


def decoding(
    result: Evaluation, times: ArrayLike | None = None, *, alpha: float = 0.05, ax: Any = None
) -> Any:
    """Draw the score over time, or under ``generalize=True`` for each pair of times.

    The band is one standard deviation of the folds. After permutations, the significant stretches
    are marked, and the mean of the shuffles shows the level of chance.

    Parameters
    ----------
    result : result of evaluate
        For rows of shape (n, d, t).
    times : array-like of shape (t,), optional
    alpha : float, default=0.05
        The largest corrected p-value that is significant.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import numpy as np
    >>> import pylda
    >>> epochs, y = np.random.default_rng(0).normal(size=(40, 4, 10)), np.arange(40) % 2
    >>> epochs[y == 1, :, 5:] += 1
    >>> ax = pylda.plot.decoding(pylda.evaluate(pylda.LDA(), epochs, y, permutations=99))
    """
    score = np.asarray(result.score)
    if score.ndim == 0:
        raise ValueError("This figure needs a score per time: evaluate rows of shape (n, d, t).")
    at = np.arange(len(score)) if times is None else np.asarray(times, np.float64)
    if at.shape != score.shape[:1] or not (np.diff(at) > 0).all():
        raise ValueError(f"times must be {len(score)} rising numbers, one for each problem.")
    p_values = np.full(score.shape, np.inf) if result.p_values is None else result.p_values
    is_significant, ax = np.asarray(p_values) <= alpha, axes_for(ax)
    if score.ndim == 2:
        return _draw_generalisation(ax, at, score, is_significant)
    spread = result.scores.std(axis=0)
    ax.plot(at, score, color="C0", label="held-out score")
    ax.fill_between(at, score - spread, score + spread, color="C0", alpha=0.2, linewidth=0)
    if result.null is not None:
        ax.axhline(result.null.mean(), color="black", linestyle=":", label="shuffled labels")
    edges, changes = _edges(at), np.flatnonzero(np.diff(np.r_[0, is_significant, 0]))
    for number, (start, stop) in enumerate(edges[changes].reshape(-1, 2)):
        label = None if number else f"p ≤ {alpha:g}, corrected"
        ax.axvspan(start, stop, color="C1", alpha=0.2, linewidth=0, zorder=0, label=label)
    ax.set(xlabel="time", ylabel="score")
    ax.legend(fontsize="small", loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
    return ax


def _edges(times: Array) -> Array:
    """The borders between time points."""
    half = np.diff(times) / 2 if len(times) > 1 else np.array([0.5])
    return np.r_[times[0] - half[0], times + np.r_[half, half[-1]][: len(times)]]


def _draw_generalisation(ax: Any, times: Array, score: Array, is_significant: Array) -> Any:
    edges = _edges(times)
    ax.figure.colorbar(ax.pcolormesh(edges, edges, score), ax=ax, label="score")
    if is_significant.any():
        # A border of zeros closes the outlines that reach the edge.
        padded = np.r_[edges[0], times, edges[-1]]
        ax.contour(padded, padded, np.pad(is_significant, 1), [0.5], colors="white", linewidths=1)
    ax.set(xlabel="test time", ylabel="training time", aspect="equal")
    return ax
