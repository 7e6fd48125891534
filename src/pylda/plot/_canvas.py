"""What every figure needs: axes, colours, and a legend whose labels stay text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pylda._runtime.arrays import Array
from pylda._runtime.extras import import_extra
from pylda._runtime.text import printable

#: Makes matplotlib draw a text as it is.
AS_TEXT = {"parse_math": False, "usetex": False}


def axes_for(ax: Any, dimensions: int = 2, count: int = 1) -> Any:
    if ax is None:
        kind = {"projection": "3d"} if dimensions == 3 else {}
        pyplot = import_extra("matplotlib.pyplot")
        size = (6 * count, 4.8)
        return pyplot.subplots(1, count, figsize=size, layout="constrained", subplot_kw=kind)[1]
    if np.size(ax) != count:
        raise ValueError(f"ax must hold {count} set(s) of axes, not {np.size(ax)}.")
    if dimensions == 3 and any(each.name != "3d" for each in np.ravel(ax)):
        raise ValueError("Three dimensions need axes made with projection='3d'.")
    return ax


def require_method(model: Any, method: str) -> None:
    if not hasattr(type(model), method):
        raise TypeError(f"This figure needs a model with {method}, not a {type(model).__name__}.")


def add_legend(ax: Any, handles: Sequence[Any], labels: Sequence[Any], **placing: object) -> None:
    """Labels go in afterwards, so that neither $x$ nor _x means anything to matplotlib."""
    legend = ax.legend(handles, ["-"] * len(handles), fontsize="small", **placing)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=printable(label), **AS_TEXT)


def class_colours(count: int) -> Array:
    palettes = import_extra("matplotlib").colormaps
    if count <= 20:
        return palettes["tab10" if count <= 10 else "tab20"](np.arange(count))
    return palettes["turbo"](np.arange(count) * 0.618 % 1)  # Neighbours get unlike colours.
