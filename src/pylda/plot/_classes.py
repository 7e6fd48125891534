"""Points coloured by class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pylda._inputs.labels import as_labels
from pylda._runtime.arrays import Array
from pylda._runtime.extras import import_extra
from pylda._runtime.text import printable
from pylda.plot._canvas import add_legend, class_colours

# Past this a legend hides more than it explains.
_MOST_IN_LEGEND = 15


def draw_classes(ax: Any, points: Array, y: ArrayLike, names: Sequence[str]) -> list[Any]:
    """Histograms in one dimension and dots in more. Returns a legend's handles and labels."""
    labels = as_labels(y, len(points))
    classes, codes = labels.classes, labels.codes
    colours = class_colours(len(classes))
    if points.shape[1] == 1:
        bins = np.histogram_bin_edges(points, 40)
        for code, colour in enumerate(colours):
            ax.hist(points[codes == code, 0], bins, color=colour, alpha=0.6, histtype="stepfilled")
        ax.set_ylabel("rows")
    else:
        size = float(np.clip(8000 / len(points), 2, 24))
        ax.scatter(*points.T, c=colours[codes], s=size, linewidths=0)
    for axis, name in zip("xyz", names, strict=False):
        getattr(ax, f"set_{axis}label")(printable(name), parse_math=False)
    dot = import_extra("matplotlib.lines").Line2D
    handles = [dot([], [], color=colour, marker="o", linestyle="") for colour in colours]
    return [handles, classes.tolist()]


def add_class_legend(ax: Any, handles: Sequence[Any], labels: Sequence[object]) -> None:
    """Beside the axes, where it hides no point."""
    if len(labels) <= _MOST_IN_LEGEND:
        add_legend(ax, handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
