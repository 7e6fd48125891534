"""How far rows lie from each class, in the full space of the features."""

from functools import partial

import numpy as np
from scipy.special import fdtrc

from pylda import _core
from pylda._inputs.rows import Block, Rows
from pylda._model.covariance import CovarianceForm
from pylda._model.features import varying_features
from pylda._runtime.arrays import Array
from pylda._runtime.mapping import map_in_threads
from pylda._statistics.statistics import Statistics

# Some milliseconds of work, which is enough to hand to a thread.
_TAILS_PER_TASK = 1 << 14


class Metric:
    """Squared Mahalanobis distances to the class means, with Σ decomposed once."""

    def __init__(self, statistics: Statistics, form: CovarianceForm) -> None:
        self.statistics, self.form = statistics, form
        self._kernel = _core.Mahalanobis(
            statistics.for_kernels(), form.within_factor, form.added, form.rank
        )

    def __reduce__(self) -> tuple[object, ...]:
        return Metric, (self.statistics, self.form)

    def distances(self, rows: Rows, classes: Array) -> Array:
        """A column for each of ``classes``. One without rows is infinitely far."""
        return rows.map(lambda block, first: self._among(classes, self._of(block, first), np.inf))

    def typicality(self, rows: Rows, classes: Array) -> Array:
        """Hotelling's test that a new row belongs to each class. Σ must be a multiple of Sw."""
        counts, d = self.statistics.counts, self.form.rank
        denominator = _freedom(self.statistics) - d + 1
        to_f = self.form.within_factor * counts / (counts + 1) * denominator / d

        def tails(block: Block, first: int) -> Array:
            ratios = to_f * self._of(block, first)
            parts = np.array_split(ratios, 1 + ratios.size // _TAILS_PER_TASK)
            found = map_in_threads(partial(fdtrc, d, denominator), parts)
            return self._among(classes, np.concatenate(list(found), out=ratios), 0)

        return rows.map(tails)

    def _of(self, block: Block, first: int) -> Array:
        return self._kernel.distances(block, first)

    def _among(self, classes: Array, values: Array, fill: float) -> Array:
        if len(classes) == values.shape[1]:
            return values
        out = np.full((len(values), len(classes)), float(fill))
        out[:, classes.searchsorted(self.statistics.classes)] = values
        return out


def _freedom(statistics: Statistics) -> float:
    return statistics.size - len(statistics.classes)


def unshrunk_form(statistics: Statistics, rank: int) -> CovarianceForm:
    """Σ = Sw / ν, where the rows are enough to estimate it."""
    freedom, d = _freedom(statistics), int(varying_features(statistics).sum())
    # Too few rows make Sw singular by accident. Dependent columns do so for new rows too.
    if rank == 0 or (rank < d and (statistics.n_rows < d or freedom < d)):
        raise ValueError(
            f"typicality needs a covariance that can do without shrinkage, but {d} features vary "
            f"and {statistics.size:g} rows in {len(statistics.classes)} classes give it the rank "
            f"{rank}. Use fewer features, or compare mahalanobis with that of held-out rows."
        )
    return CovarianceForm(1 / freedom, np.zeros(statistics.n_features), 0.0, rank)
