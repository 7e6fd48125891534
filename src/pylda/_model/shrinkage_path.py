"""The choice of shrinkage by leave-one-out."""

from dataclasses import dataclass, replace

import numpy as np

from pylda import _core
from pylda._inputs.labelled import LabelledRows
from pylda._model.covariance import kernel_options
from pylda._model.options import Options, priors_of
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics


@dataclass(frozen=True)
class Search:
    """The leave-one-out accuracy at each shrinkage of ``path``, and its smoothed form."""

    path: Array
    accuracy: Array
    scores: Array
    #: What calibrates the posteriors at the best shrinkage.
    temperature: float = 1.0

    @property
    def best(self) -> int:
        """The most shrinkage among those that score best: ties go to the simpler model."""
        return int(np.where(self.scores >= self.scores.max() - 1e-12, self.path, 0).argmax())

    def applied_to(self, options: Options) -> Options:
        return replace(options, shrinkage=float(self.path[self.best]), temperature=self.temperature)


def search_path(
    data: LabelledRows, statistics: Statistics, options: Options, path: Array
) -> Search:
    """For rows that are `loaded`, and their statistics."""
    scored = _core.score_path(
        statistics.for_kernels(),
        data.for_kernels(),
        kernel_options(replace(options, shrinkage=1.0, temperature=1.0)),
        priors_of(options, statistics),
        path,
        statistics.weights_are_counts,
    )
    # A few held-out rows are a noisy judge, so the default rule's own estimate has a say too.
    search = Search(path, scored.accuracy, scored.smooth - scored.expected_loss)
    return replace(search, temperature=scored.temperature(search.best))
