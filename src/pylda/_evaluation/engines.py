"""The two ways to score splits: in the C++ core, or by refitting a copy of any of our models."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from sklearn import clone
from sklearn.utils import _safe_indexing

from pylda import _core
from pylda._estimators.lda import LinearDiscriminantAnalysis, options_of
from pylda._evaluation.folds import Split, training_rows
from pylda._faces.recogniser import Recogniser
from pylda._inputs.containers import as_rows
from pylda._inputs.rows import as_array, in_memory
from pylda._inputs.sparse import SparseRows
from pylda._inputs.weights import as_priors
from pylda._model.covariance import kernel_options
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.progress import Report

type Model = LinearDiscriminantAnalysis | Recogniser


@dataclass(frozen=True)
class Task:
    model: Model
    classes: Array
    metric: _core.Metric
    generalize: bool
    #: The result of `find_first_copies`.
    first_copy: Array | None


class HeldOutResult(NamedTuple):
    #: Splits × tests.
    fold_scores: Array
    #: The overall score of each test.
    score: Array
    #: Problems × the predicted code of each split's test rows in turn.
    predictions: Array


class Engine(Protocol):
    def scores(self, codes: Array, splits: list[Split], report: Report) -> HeldOutResult:
        """Fit and score each split."""

    def mean_scores(self, shuffles: Array, splits: list[Split], report: Report) -> Array:
        """Shuffles × tests."""


def has_times(X: MatrixLike) -> bool:
    return len(getattr(X, "shape", ())) == 3


def problems_of(X: MatrixLike) -> _core.Problems:
    if has_times(X):
        n, d, t = X.shape
        return _core.Problems(as_array(X).reshape(n * d, t), d)
    rows = as_rows(X)
    return _core.Problems(
        rows.sorted_copy().compressed() if isinstance(rows, SparseRows) else in_memory(rows)
    )


def engine_for(task: Task, X: MatrixLike) -> Engine:
    model = task.model
    # A subclass may fit in its own way.
    is_plain = type(model) is LinearDiscriminantAnalysis and not options_of(model).needs_rows
    return CoreEngine(task, X) if is_plain else CloningEngine(task, X)


class CoreEngine:
    def __init__(self, task: Task, X: MatrixLike) -> None:
        assert isinstance(task.model, LinearDiscriminantAnalysis)
        self.task, self.problems, options = task, problems_of(X), options_of(task.model)
        self.options = kernel_options(options)
        self.priors = None if options.priors is None else as_priors(options.priors, task.classes)

    def _study(self, splits: list[Split]) -> _core.Study:
        task = self.task
        return _core.Study(
            self.problems,
            splits,
            len(task.classes),
            self.options,
            self.priors,
            task.metric,
            task.generalize,
            task.first_copy,
        )

    def scores(self, codes: Array, splits: list[Split], report: Report) -> HeldOutResult:
        refits = self._study(splits).refit(codes[None], report)
        return HeldOutResult(refits.scores.copy(), refits.terms.mean(axis=0), refits.predictions)

    def mean_scores(self, shuffles: Array, splits: list[Split], report: Report) -> Array:
        study = self._study(splits)
        if (means := study.score_shuffles(shuffles, report)) is not None:
            return means
        return (
            study.refit(shuffles, report).terms.reshape(len(shuffles), len(splits), -1).mean(axis=1)
        )


class CloningEngine:
    def __init__(self, task: Task, X: MatrixLike) -> None:
        self.task, self.problems = task, [X]
        if has_times(X) and not isinstance(task.model, Recogniser):
            self.problems = list(np.moveaxis(as_array(X), 2, 0))
        elif not hasattr(X, "iloc") and len(getattr(X, "shape", ())) == 2:
            rows = as_rows(X)
            self.problems = [rows.matrix if isinstance(rows, SparseRows) else in_memory(rows)]

    def scores(self, codes: Array, splits: list[Split], report: Report) -> HeldOutResult:
        scores, predictions, task = [], [], self.task
        weights = _core.compute_pooling_weights(
            task.metric, [test for _, test in splits], codes, len(task.classes)
        )
        for number, split in enumerate(splits):
            train, test = training_rows(split, len(codes)), split[1]
            tests = [_safe_indexing(X, test) for X in self.problems]
            own = []
            for t, X in enumerate(self.problems):
                model = self._fitted(_safe_indexing(X, train), codes[train])
                own.append(
                    np.zeros(len(test), np.int32)
                    if model is None
                    else self._predicted(model, tests[t])
                )
                for u in range(len(tests)) if self.task.generalize else [t]:
                    predicted = own[t] if u == t else None
                    scores.append(self._score(model, tests[u], codes[test], predicted, weights))
            predictions.append(own)
            if report:
                report((number + 1) / len(splits))
        values, terms = np.transpose(scores).reshape(2, len(splits), -1)
        return HeldOutResult(values, terms.mean(axis=0), np.hstack(predictions))

    def mean_scores(self, shuffles: Array, splits: list[Split], report: Report) -> Array:
        means = []
        for codes in shuffles:
            means.append(self.scores(codes, splits, None).score)
            if report:
                report(len(means) / len(shuffles))
        return np.array(means)

    def _fitted(self, X: MatrixLike, codes: Array) -> Model | None:
        """None for a time point with no variance."""
        if len(self.problems) > 1 and not np.ptp(X, axis=0).any():
            return None
        return clone(self.task.model).fit(X, self.task.classes[codes])

    def _predicted(self, model: Model, X: MatrixLike) -> Array:
        """A face that is turned away gets −1."""
        code_of = {label: code for code, label in enumerate(self.task.classes.tolist())}
        return np.array([code_of.get(label, -1) for label in model.predict(X).tolist()], np.int32)

    def _score(
        self,
        model: Model | None,
        X: MatrixLike,
        truth: Array,
        predicted: Array | None,
        pooling_weights: Array,
    ) -> tuple[float, float]:
        """Return the fold's score, and its term in the overall score."""
        classes, metric = self.task.classes, self.task.metric
        if metric != _core.Metric.roc_auc:
            if predicted is None:
                predicted = np.zeros_like(truth) if model is None else self._predicted(model, X)
            return _core.measure_predictions(
                metric, len(classes), predicted, truth, pooling_weights
            )
        rankings = np.full((len(truth), len(classes)), -np.inf)
        if isinstance(model, Recogniser):
            labels, distances = model.rank(X, len(classes))
            np.put_along_axis(rankings, classes.searchsorted(labels), -distances, axis=1)
        elif model is not None and len(classes) == 2:
            rankings[:, 1] = model.decision_function(X)
        elif model is not None:
            rankings[:, classes.searchsorted(model.classes_)] = model.predict_proba(X)
        return _core.measure_rankings(rankings, truth, pooling_weights)
