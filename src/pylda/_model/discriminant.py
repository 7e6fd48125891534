"""`Discriminant`: a solved LDA, and the linear maps that follow from its axes and class centres."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pylda import _core
from pylda._model.covariance import CovarianceForm, CovarianceModel
from pylda._model.linear_map import LinearMap
from pylda._model.options import Options
from pylda._runtime.arrays import Array


@dataclass(frozen=True)
class Discriminant:
    """Classification by the nearest of ``centres`` in the space z = (x − ``mean``) ``axes``."""

    classes: Array
    priors: Array
    #: The class means are ``origin + relative_means``, which is not formed until it is asked for.
    origin: Array
    relative_means: Array
    mean: Array
    axes: Array
    centres: Array
    #: What each class's score gets besides its log prior.
    class_offsets: Array
    eigenvalues: Array
    #: The width of ``transform``.
    n_components: int
    #: Σ⁻¹ · mean under the solvers that do not centre, and otherwise empty.
    common: Array
    covariance: CovarianceForm
    #: The number of rows, and the divisor that made their scatter a covariance.
    n_rows: float
    divisor: float

    def __post_init__(self) -> None:
        c, (d, k) = len(self.classes), self.axes.shape
        by_class = self.relative_means, self.centres, self.priors, self.class_offsets
        found = [a.shape for a in (*by_class, self.eigenvalues, self.mean, self.origin)]
        if found != [(c, d), (c, k), (c,), (c,), (k,), (d,), (d,)]:
            raise ValueError("the shapes of its arrays disagree")

    @property
    def means(self) -> Array:
        return self.origin + self.relative_means

    @property
    def variance_ratios(self) -> Array:
        return self.eigenvalues / (self.eigenvalues.sum() or 1)

    def with_classes(self, classes: Array) -> Discriminant:
        """The same model among more classes; those without rows have prior 0 and no mean."""
        places = classes.searchsorted(self.classes)

        def spread(values: Array, fill: float = 0.0) -> Array:
            out = np.full((len(classes), *values.shape[1:]), fill)
            out[places] = values
            return out

        return replace(
            self,
            classes=classes,
            priors=spread(self.priors),
            relative_means=spread(self.relative_means, np.nan),
            centres=spread(self.centres),
            class_offsets=spread(self.class_offsets),
        )

    def scorer_with(self, n_axes: int) -> LinearMap:
        """Log posteriors, up to a constant for each row, from the first ``n_axes`` axes."""
        centres = self.centres[:, :n_axes]
        weights = _core.times_transpose(self.axes[:, :n_axes], centres).T
        with np.errstate(divide="ignore"):
            offsets = np.log(self.priors) + self.class_offsets - (centres**2).sum(axis=1) / 2
        return LinearMap(self.mean, weights, offsets)

    @cached_property
    def scorer(self) -> LinearMap:
        return self.scorer_with(self.axes.shape[1])

    def decider_for(self, scorer: LinearMap) -> LinearMap:
        """scikit-learn's ``decision_function``, which adds a term that all classes share."""
        weights, offsets = scorer.weights, scorer.offsets
        if len(self.classes) == 2:
            return LinearMap(self.mean, weights[1:] - weights[:1], offsets[1:] - offsets[:1])
        if self.common.size:
            shift = self.common @ self.mean / 2
            return LinearMap(self.mean, weights + self.common, offsets + shift)
        return scorer

    @cached_property
    def decider(self) -> LinearMap:
        return self.decider_for(self.scorer)

    @cached_property
    def intercept(self) -> Array:
        return self.decider.offsets - np.einsum("cd,d", self.decider.weights, self.mean)

    def projector_for(self, axes: Array) -> LinearMap:
        weights = axes[:, : self.n_components].T
        offsets = np.einsum("kd,d", weights, self.mean) if self.common.size else None
        return LinearMap(self.mean, weights, offsets)

    @cached_property
    def projector(self) -> LinearMap:
        return self.projector_for(self.axes)


def solve(
    covariance: CovarianceModel, priors: Array, options: Options, n_declared: int = 0
) -> Discriminant:
    """``n_declared`` counts the classes that a stream has been told of, with rows or not."""
    statistics, wanted = covariance.statistics, options.n_components
    n, c = statistics.size, len(statistics.classes)
    if wanted is not None and wanted > (most := min(max(c, n_declared) - 1, statistics.n_features)):
        raise ValueError(
            "n_components cannot be larger than min(n_features, n_classes - 1): "
            f"it must be from 1 to {most}, not {wanted}."
        )
    solved = _core.solve(covariance.factored, priors, wanted or 1, options.is_per_class)
    return Discriminant(
        classes=statistics.classes,
        priors=priors,
        origin=statistics.moments.origin,
        relative_means=statistics.moments.means,
        mean=solved.mean,
        axes=solved.axes,
        centres=solved.centres,
        class_offsets=solved.class_offsets,
        eigenvalues=solved.eigenvalues,
        n_components=wanted or solved.axes.shape[1],
        common=solved.common,
        covariance=covariance.form(),
        n_rows=n,
        divisor=n - c if options.unbiased else n,
    )


def scorer_alone(covariance: CovarianceModel, priors: Array, classes: Array) -> LinearMap:
    """`Discriminant.scorer` among ``classes``, without the eigenproblem that the axes need."""
    found = _core.class_scores(covariance.factored, priors)
    places = classes.searchsorted(covariance.statistics.classes)
    weights, offsets = found.weights, np.full(len(classes), -np.inf)
    with np.errstate(divide="ignore"):
        offsets[places] = found.offsets + np.log(priors)
    if len(places) < len(classes):
        weights = np.zeros((len(classes), len(found.mean)))
        weights[places] = found.weights
    return LinearMap(found.mean, weights, offsets)
