"""What an LDA has learned: statistics, and their solution once somebody needs it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from pylda._model.covariance import CovarianceModel, pooled_covariance
from pylda._model.discriminant import Discriminant, scorer_alone, solve
from pylda._model.distances import Metric, unshrunk_form
from pylda._model.features import patterns
from pylda._model.linear_map import LinearMap
from pylda._model.options import Options, priors_of
from pylda._model.shrinkage_path import Search
from pylda._runtime.arrays import Array
from pylda._statistics.accumulator import Accumulator
from pylda._statistics.statistics import Statistics, require_classes


class MissingStatistics(ValueError, AttributeError):
    """Also an AttributeError, so that `hasattr` can ask about ``covariance_``."""


@dataclass(eq=False)
class Fit:
    """Immutable, but that ``solution`` and what else is costly are made once, on first use."""

    options: Options
    #: None if a file or a pickle left the statistics out.
    accumulator: Accumulator | None
    solution: Discriminant | None = None
    #: Whether the rows were float32, and so the attributes should be.
    is_single: bool = False
    #: Whether `partial_fit` made it, and the classes that it was told of, with or without rows.
    is_stream: bool = False
    declared: Array | None = None
    #: Where Σ was built class by class: the statistics whose Sw it is a multiple of.
    reweighted: Statistics | None = None
    #: ``covariance_``, where it is stored rather than computed on use.
    stored_covariance: Array | None = None
    #: ``patterns_``, from a pickle that omits the statistics.
    stored_patterns: Array | None = None
    search: Search | None = None
    #: Whether it derives from a resumable file, so that ``save`` keeps the statistics by default.
    is_resumable: bool = False
    _derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False, repr=False)

    def accumulated(self, purpose: str) -> Accumulator:
        if self.accumulator is None:
            raise MissingStatistics(
                f"{purpose} needs the training statistics, which this model's file or pickle left "
                "out. Keep them with pylda.save(model, path, resumable=True), or --resumable."
            )
        return self.accumulator

    @property
    def classes(self) -> Array:
        if self.solution is not None:
            return self.solution.classes
        seen = self.accumulated("classes_").statistics().classes
        return seen if self.declared is None else np.union1d(seen, self.declared)

    @property
    def projector(self) -> LinearMap:
        return self.solved().projector

    def solved(self) -> Discriminant:
        with self._lock:
            if self.solution is None:
                covariance, priors = self._covariance_and_priors()
                with self._young_stream_is_unfitted():
                    solution = solve(covariance, priors, self.options, len(self.classes))
                declares = self.declared is not None
                self.solution = solution.with_classes(self.classes) if declares else solution
            return self.solution

    def scorer(self) -> LinearMap:
        """A stream that predicts after each batch need not find its axes each time."""
        if self.solution is not None:
            return self.solution.scorer
        return self._once(
            "scorer", lambda: scorer_alone(*self._covariance_and_priors(), self.classes)
        )

    def metric(self) -> Metric:
        """Distances under the model's own Σ."""

        def make() -> Metric:
            form, statistics = self.solved().covariance, self.covariance_statistics("mahalanobis")
            if self.options.covariance_estimator is not None:  # Its rank is not that of Sw.
                form = replace(form, rank=statistics.n_features)
            return Metric(statistics, form)

        return self._once("metric", make)

    def unshrunk_metric(self) -> Metric:
        own, statistics = self.solved().covariance, self.accumulated("typicality").statistics()
        form = unshrunk_form(statistics, own.rank)
        if self.reweighted is None and not own.added.any():
            return self.metric()
        return self._once("unshrunk metric", lambda: Metric(statistics, form))

    def _once[T](self, name: str, make: Callable[[], T]) -> T:
        with self._lock:
            if name not in self._derived:
                self._derived[name] = make()
            return self._derived[name]

    def _covariance_and_priors(self) -> tuple[CovarianceModel, Array]:
        with self._young_stream_is_unfitted():
            statistics = self.accumulated("Solving").statistics()
            require_classes(statistics)
            priors = priors_of(self.options, statistics, self.classes)
            return pooled_covariance(statistics, self.options), priors

    @contextmanager
    def _young_stream_is_unfitted(self) -> Iterator[None]:
        """It may yet get the rows that it lacks, and `hasattr` must be able to ask about it."""
        try:
            yield
        except ValueError as error:
            if not self.is_stream:
                raise
            raise NotFittedError(error) from None

    def covariance_statistics(self, purpose: str) -> Statistics:
        """Those whose Sw is in Σ."""
        return self.reweighted or self.accumulated(purpose).statistics()

    def covariance(self) -> Array:
        if self.stored_covariance is not None:
            return self.stored_covariance
        return self.solved().covariance.matrix(self.covariance_statistics("covariance_"))

    def compute_patterns(self) -> Array:
        if self.stored_patterns is not None:
            return self.stored_patterns
        return patterns(self.accumulated("patterns_").statistics(), self.solved().decider.weights)
