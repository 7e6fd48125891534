"""What each ``solver`` name means. One engine serves all four; they differ only in conventions."""

from dataclasses import dataclass
from typing import Protocol

from pylda import _core
from pylda._inputs.settings import is_number, require_choice, require_count
from pylda._inputs.weights import Priors, as_priors
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics

SOLVERS = ("auto", "svd", "lsqr", "eigen")
#: The rules that ``shrinkage`` can name. Each chooses its own amount.
NAMED_RULES = {"auto": _core.Rule.oas}


class CovarianceEstimator(Protocol):
    covariance_: Array

    def fit(self, X: Array, /) -> object: ...


@dataclass(frozen=True)
class Options:
    """The settings of an LDA, checked."""

    solver: str = "auto"
    shrinkage: float | str | None = None
    priors: Priors | None = None
    n_components: int | None = None
    tol: float = 1e-4
    covariance_estimator: CovarianceEstimator | None = None
    unbiased: bool = False
    #: The factor on Σ with which `LinearDiscriminantAnalysisCV` calibrates its posteriors.
    temperature: float = 1.0

    def __post_init__(self) -> None:
        shrinkage, estimator = self.shrinkage, self.covariance_estimator
        require_choice("solver", self.solver, SOLVERS)
        if not (shrinkage is None or is_number(shrinkage, 0, 1) or str(shrinkage) in NAMED_RULES):
            names = ", ".join(map(repr, NAMED_RULES))
            raise ValueError(f"shrinkage must be None, {names} or from 0 to 1, not {shrinkage!r}.")
        if self.n_components is not None:
            require_count("n_components", self.n_components)
        if not is_number(self.tol, 0, 1e100):
            raise ValueError(f"tol must be a number of at least 0, not {self.tol!r}.")
        if self.unbiased not in (True, False):
            raise ValueError(f"unbiased must be True or False, not {self.unbiased!r}.")
        if isinstance(estimator, type):
            raise ValueError(
                f"covariance_estimator is the class {estimator.__name__}; expected an instance, "
                f"such as {estimator.__name__}()."
            )
        if estimator is not None and not hasattr(estimator, "fit"):
            raise ValueError(
                f"covariance_estimator must have a fit method; {estimator!r} has none."
            )
        if estimator is not None and shrinkage not in (None, 0):
            raise ValueError(
                "covariance_estimator and shrinkage parameters are not None. "
                "Only one of the two can be set."
            )

    @property
    def is_per_class(self) -> bool:
        """Whether Σ weighs each class's covariance by its prior, and results are not centred."""
        return self.solver in ("lsqr", "eigen")

    @property
    def needs_rows(self) -> bool:
        """Whether Σ is built class by class, which pooled statistics cannot give."""
        differs = self.priors is not None or self.shrinkage == "auto"
        return self.covariance_estimator is not None or (self.is_per_class and differs)

    def require_pooled(self, action: str) -> Options:
        if self.needs_rows:
            raise ValueError(
                f"{action} works from pooled statistics, but covariance_estimator, and priors or "
                "shrinkage='auto' under solver 'lsqr' or 'eigen', need each class's own rows. "
                "Use solver='auto' with shrinkage."
            )
        return self


def priors_of(options: Options, statistics: Statistics, classes: Array | None = None) -> Array:
    """The priors of the classes that have rows. Given by position, they go with ``classes``."""
    if options.priors is None:
        return statistics.moments.counts / statistics.moments.counts.sum()
    classes = statistics.classes if classes is None else classes
    priors = as_priors(options.priors, classes)[classes.searchsorted(statistics.classes)]
    if not priors.any():
        raise ValueError("priors are zero for every class that has rows so far.")
    return priors / priors.sum()
