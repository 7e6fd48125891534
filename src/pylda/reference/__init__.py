"""The mathematics of pylda in plain NumPy: slow, short, and sharing no code with the fast path.

Rows are ``X`` (n × d) with labels ``y``; there are c classes. Wide data is first written in a
basis of its own span, so no d × d matrix is formed except by :func:`scatter`.
"""

from pylda.reference._algebra import generalized_eigh
from pylda.reference._faces import gabor_features, resize
from pylda.reference._lda import Model, lda, leave_one_out
from pylda.reference._projection import projection
from pylda.reference._rows import Rows, scatter

__all__ = [
    "Model",
    "Rows",
    "gabor_features",
    "generalized_eigh",
    "lda",
    "leave_one_out",
    "projection",
    "resize",
    "scatter",
]
