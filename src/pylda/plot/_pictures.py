"""A recogniser's axes and reconstructions, as pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pylda._faces.recogniser import Recogniser, pictures_for
from pylda._inputs.settings import require_count
from pylda._runtime.arrays import Array, MatrixLike
from pylda.plot._canvas import axes_for, require_method


def _draw_sheet(ax: Any, images: Array, columns: int) -> Any:
    """Images in a grid, each stretched over the whole grey scale."""
    (count, height, width), gap = images.shape, max(1, images.shape[2] // 16)
    rows = -(-count // columns)
    sheet = np.ones((rows, height + gap, columns, width + gap))
    for place, image in enumerate(images.astype(np.float64)):
        stretched = (image - image.min()) / (np.ptp(image) or 1)
        sheet[place // columns, :height, place % columns, :width] = stretched
    extent = (-0.5, columns - 0.5, rows - 0.5, -0.5)
    picture = sheet.reshape(rows * (height + gap), -1)
    ax.imshow(picture, cmap="gray", extent=extent, aspect=(height + gap) / (width + gap))
    ax.set(xticks=[], yticks=[], frame_on=False)
    return ax


def faces(model: Recogniser, count: int = 15, *, ax: Any = None) -> Any:
    """Draw a recogniser's first axes as images: its fisherfaces or eigenfaces.

    Parameters
    ----------
    model : fitted Fisherfaces or Eigenfaces
    count : int, default=15
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> model = pylda.Eigenfaces(20).fit(digits.images, digits.target)
    >>> ax = pylda.plot.faces(model, count=10)
    """
    require_method(model, "axis_images")
    require_count("count", count)
    images = model.axis_images()[:count]
    ax = _draw_sheet(axes_for(ax), images, min(5, len(images)))
    ax.set_title(type(model).__name__)
    return ax


def reconstructions(
    model: Recogniser, X: MatrixLike, n_axes: Sequence[int] | None = None, *, ax: Any = None
) -> Any:
    """Draw images beside their reconstructions from more and more axes.

    Parameters
    ----------
    model : fitted Fisherfaces or Eigenfaces
    X : array-like of images
        The first four are drawn.
    n_axes : list of int, optional
        By default five counts, from one axis to all.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> model = pylda.Eigenfaces(20).fit(digits.images, digits.target)
    >>> ax = pylda.plot.reconstructions(model, digits.images, n_axes=[2, 20])
    """
    require_method(model, "reconstruct")
    k, height, width = model.axis_images().shape
    spaced = np.unique(np.geomspace(1, k, 5).round()).astype(int)
    counts = np.ravel(spaced if n_axes is None else n_axes).tolist()
    originals = pictures_for(model, X[:4]).reshape(-1, height, width)
    columns = [originals, *(model.reconstruct(X[:4], count) for count in counts)]
    ax = _draw_sheet(
        axes_for(ax), np.stack(columns, axis=1).reshape(-1, height, width), len(columns)
    )
    ax.set_xticks(range(len(columns)), ["original", *map(str, counts)])
    ax.set(xlabel="axes", title=type(model).__name__)
    return ax
