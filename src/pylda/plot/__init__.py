"""Figures of projections, boundaries, faces and held-out results. They need matplotlib.

Each function draws on ``ax`` if it is given, and otherwise on a new figure, and returns it.
"""

from pylda.plot._biplot import biplot
from pylda.plot._curves import accuracy_by_axes, shrinkage_path
from pylda.plot._pictures import faces, reconstructions
from pylda.plot._results import confusion, decoding
from pylda.plot._scores import boundary, lda_and_pca, projection

__all__ = [
    "accuracy_by_axes",
    "biplot",
    "boundary",
    "confusion",
    "decoding",
    "faces",
    "lda_and_pca",
    "projection",
    "reconstructions",
    "shrinkage_path",
]
