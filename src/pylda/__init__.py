"""Fisher's linear discriminant analysis on C++/Eigen kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pylda import datasets, kernels, plot, reference
    from pylda._public import (
        LDA,
        DiscriminantProjection,
        Eigenfaces,
        Fisherfaces,
        LinearDiscriminantAnalysis,
        LinearDiscriminantAnalysisCV,
        Scatter,
        crossnobis,
        evaluate,
        generalized_eigh,
        lda,
        leave_one_out,
        load,
        progress,
        save,
        validate,
    )

__all__ = [
    "LDA",
    "DiscriminantProjection",
    "Eigenfaces",
    "Fisherfaces",
    "LinearDiscriminantAnalysis",
    "LinearDiscriminantAnalysisCV",
    "Scatter",
    "crossnobis",
    "datasets",
    "evaluate",
    "generalized_eigh",
    "kernels",
    "lda",
    "leave_one_out",
    "load",
    "plot",
    "progress",
    "reference",
    "save",
    "validate",
]

_MODULES = ("datasets", "kernels", "plot", "reference")


def __getattr__(name: str) -> Any:
    """Names load on first use: scikit-learn is slow to import, and `pylda --help` must not be."""
    if name == "__version__":
        return import_module("importlib.metadata").version("pylda")
    if name not in __all__:
        raise AttributeError(f"module 'pylda' has no attribute {name!r}")
    if name in _MODULES:
        return import_module(f"pylda.{name}")
    globals()[name] = getattr(import_module("pylda._public"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
