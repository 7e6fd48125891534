"""A picture for each class, set around the points so that it hides none."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from pylda._runtime.arrays import Array
from pylda._runtime.extras import import_extra
from pylda.plot._canvas import class_colours

_THUMBNAIL_POINTS = 22
# The places along the width and the height, which make a frame of 40.
_ACROSS, _DOWN = 12, 10
# Shares of the axes: where a picture's centre lies, and what is kept free of points.
_INSET, _BORDER = 0.05, 0.115


def _places(dimensions: int) -> Array:
    """In fractions of the axes. Histograms stand on the bottom, so theirs are along the top."""
    across, down = (np.linspace(_INSET, 1 - _INSET, count) for count in (_ACROSS, _DOWN))
    if dimensions == 1:
        return np.array([(x, down[-1]) for x in across])
    sides = [(x, y) for x in across[[0, -1]] for y in down[1:-1]]
    return np.array([(x, y) for x in across for y in down[[0, -1]]] + sides)


def draw_thumbnails(ax: Any, points: Array, codes: Array, images: Array) -> None:
    """For each class, the picture nearest its centre, with a line to its point."""
    boxes, dimensions = import_extra("matplotlib.offsetbox"), points.shape[1]
    spatial = import_extra("mpl_toolkits.mplot3d.proj3d")

    def flat(point: Array) -> Any:
        if dimensions < 3:
            return [*point, 0][:2]
        return spatial.proj_transform(*point, ax.get_proj())[:2]

    if dimensions < 3:
        ax.margins(_BORDER / (1 - 2 * _BORDER))
        ax.autoscale_view()
    else:
        ax.set_box_aspect(None, zoom=0.8)
        for axis in (ax.xaxis, ax.yaxis, ax.zaxis):  # There is no room for numbers.
            axis.set_ticklabels([])
            axis.labelpad = -12
    places, rows = _places(dimensions), []
    colours = class_colours(codes.max() + 1)[: len(places)]
    for code in range(len(colours)):
        members = np.flatnonzero(codes == code)
        rows.append(members[((points[members] - points[members].mean(0)) ** 2).sum(1).argmin()])
    targets = (ax.transData - ax.transAxes).transform([flat(points[row]) for row in rows])
    # The shortest lines in all are lines that do not cross.
    places = places[linear_sum_assignment(cdist(targets, places))[1]]

    shown = []
    for row, place, colour in zip(rows, places, colours, strict=True):
        zoom = _THUMBNAIL_POINTS / max(images[row].shape[:2])
        box = boxes.AnnotationBbox(
            boxes.OffsetImage(_displayable(images[row]), zoom=zoom, cmap="gray"),
            flat(points[row]),
            tuple(place),
            boxcoords="axes fraction",
            pad=0.05,
            bboxprops={"edgecolor": colour},
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 0.6, "alpha": 0.6},
        )
        shown.append((ax.add_artist(box), points[row]))

    def follow(_: object) -> None:
        for box, point in shown:
            box.xy = flat(point)

    if dimensions == 3:  # The lines are flat, and must follow as the view is turned.
        ax.figure.canvas.mpl_connect("draw_event", follow)


def _displayable(image: Array) -> Array:
    """matplotlib takes colour only as bytes, or from 0 to 1."""
    if image.dtype == np.uint8:
        return image
    values = image.astype(np.float64)
    return (values - values.min()) / (np.ptp(values) or 1)
