"""`CovarianceModel`, and the ways to make one from pooled statistics."""

from dataclasses import dataclass

import numpy as np

from pylda import _core
from pylda._model.options import NAMED_RULES, Options
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics, within_scatter


@dataclass(frozen=True)
class CovarianceForm:
    """Σ = ``within_factor`` · Sw + diag(``added``): all that a model keeps of its covariance."""

    within_factor: float
    added: Array
    #: α, and the rank of the unshrunk Sw.
    shrinkage: float
    rank: int

    def matrix(self, statistics: Statistics) -> Array:
        covariance = within_scatter(statistics)
        covariance *= self.within_factor
        covariance[np.diag_indices_from(covariance)] += self.added
        return covariance


@dataclass(frozen=True)
class CovarianceModel:
    """Σ as chosen for some statistics, and the factorisation that applies Σ⁻¹."""

    statistics: Statistics
    factored: _core.Covariance
    #: The rank of the rows' own Sw, where ``statistics`` hold an estimate in its place.
    rank: int | None = None

    def form(self) -> CovarianceForm:
        made = self.factored
        rank = made.rank if self.rank is None else self.rank
        return CovarianceForm(made.within_factor, made.added, made.shrinkage, rank)


def kernel_options(options: Options, added: Array | None = None) -> _core.CovarianceOptions:
    """The same choices in the core's terms. ``added`` is a diagonal to shrink towards."""
    is_default, amount = options.solver == "auto", options.shrinkage
    if added is not None:
        rule = _core.Rule.given_diagonal
    elif isinstance(amount, str):
        rule = NAMED_RULES[amount]
    else:
        rule = _core.Rule.standard if is_default else _core.Rule.identity
    return _core.CovarianceOptions(
        rule=rule,
        shrinkage=None if isinstance(amount, str | None) else float(amount),
        added=added,
        unbiased=bool(options.unbiased),
        tol=options.tol,
        temperature=options.temperature,
        solver=getattr(_core.Solver, "standard" if is_default else options.solver),
    )


def pooled_covariance(
    statistics: Statistics, options: Options, added: Array | None = None
) -> CovarianceModel:
    factored = _core.Covariance(statistics.for_kernels(), kernel_options(options, added))
    return CovarianceModel(statistics, factored)
