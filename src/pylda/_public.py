"""Puts the layers together: the public names, and the schema that their pickles go through."""

from pylda._estimators.cv import LinearDiscriminantAnalysisCV
from pylda._estimators.lda import LDA, LinearDiscriminantAnalysis, lda
from pylda._estimators.projection import DiscriminantProjection
from pylda._evaluation.crossnobis import crossnobis
from pylda._evaluation.evaluate import evaluate
from pylda._evaluation.leave_one_out import leave_one_out
from pylda._evaluation.validate import validate
from pylda._faces import Eigenfaces, Fisherfaces
from pylda._files import pickles
from pylda._files.models import load, save
from pylda._files.schema import KINDS
from pylda._model.eigh import generalized_eigh
from pylda._runtime.pickling import use_schema
from pylda._runtime.progress import progress
from pylda._statistics.scatter import Scatter

__all__ = [
    "LDA",
    "DiscriminantProjection",
    "Eigenfaces",
    "Fisherfaces",
    "LinearDiscriminantAnalysis",
    "LinearDiscriminantAnalysisCV",
    "Scatter",
    "crossnobis",
    "evaluate",
    "generalized_eigh",
    "lda",
    "leave_one_out",
    "load",
    "progress",
    "save",
    "validate",
]

use_schema(pickles)
for _kind in KINDS.values():
    _kind.__module__ = "pylda"  # A pickle names its class by this, so no private path is in it.
