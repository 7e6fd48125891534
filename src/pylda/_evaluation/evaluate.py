"""Held-out results in one call."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pylda import _core
from pylda._estimators.lda import LinearDiscriminantAnalysis
from pylda._evaluation.duplicates import find_first_copies
from pylda._evaluation.engines import Engine, Model, Task, engine_for, has_times
from pylda._evaluation.folds import CrossValidation, Design, Split, are_tested_once
from pylda._evaluation.permutations import Shuffler
from pylda._faces.recogniser import Recogniser
from pylda._inputs.conversion import convert_tensor, require_collected
from pylda._inputs.distributed import compute_together
from pylda._inputs.labels import Labels, as_labels, decoded
from pylda._inputs.settings import require_choice, require_count
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import BLOCK_BYTES, allocate
from pylda._runtime.progress import progress_bar, share_of

SCORINGS = ("accuracy", "balanced_accuracy", "roc_auc")
# For sizing batches of shuffles: few problems have both more rows and more features than this.
_USUAL_RANK = 2048


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of :func:`evaluate`. There are n rows, c classes, and t time points if any.

    Attributes
    ----------
    scores : ndarray of shape (folds,), (folds, t) or (folds, t train, t test)
    score : float, or ndarray of shape (t,) or (t train, t test)
        Their mean over the folds. If a fold lacks a class, the balanced accuracy is instead that
        of all the held-out predictions together.
    classes : ndarray of shape (c,)
    predictions : ndarray of shape (n,) or (n, t), or None
        Each row's held-out class, if the folds test every row once. A face that was turned away
        has None.
    confusion : ndarray of shape (c, c) or (t, c, c)
        Counts over all folds, with a row per true class and a column per predicted one.
    null : ndarray, or None without permutations
        ``score`` for each shuffle of the labels, along a new first axis.
    p_values : like ``score``, or None without permutations
        The share of shuffles whose best score at any time is as high, counting the true labels
        as one. They are thus corrected for the number of time points.

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> result = pylda.evaluate(pylda.LDA(), X, y, cv="loo")
    >>> result.confusion.tolist()
    [[50, 0, 0], [0, 48, 2], [0, 1, 49]]
    """

    scores: Array
    score: float | Array
    classes: Array
    predictions: Array | None
    confusion: Array
    null: Array | None = None
    p_values: float | Array | None = None

    def __repr__(self) -> str:
        best = "score" if np.ndim(self.score) == 0 else f"best of {np.size(self.score)} scores"
        chance = "" if self.p_values is None else f", p = {np.min(self.p_values):.3g}"
        return f"<Evaluation on {len(self.scores)} folds: {best} {np.max(self.score):.4f}{chance}>"


def evaluate(
    model: Model,
    X: MatrixLike,
    y: ArrayLike,
    *,
    cv: CrossValidation = 5,
    groups: ArrayLike | None = None,
    scoring: str = "accuracy",
    generalize: bool = False,
    permutations: int = 0,
    random_state: int | None = 0,
) -> Evaluation:
    """Measure a model on rows that it was not fitted to, and test that against chance.

    The scores are those of refitting the model in each fold, as ``cross_val_score`` does.

    Parameters
    ----------
    model : LinearDiscriminantAnalysis, LinearDiscriminantAnalysisCV, Fisherfaces or Eigenfaces
        Only its settings are used, and it is not changed.
    X : array-like of shape (n, d) or (n, d, t)
        Each of t time points is a problem of its own. For a recogniser, n pictures.
    y : array-like of shape (n,)
    cv : int, "loo", splitter or list of (train, test) rows, default=5
        A number of shuffled, stratified folds; leave-one-out; or a scikit-learn splitter. The
        first two keep ``groups`` whole, and never train on a copy of a test sample.
    groups : array-like of shape (n,), optional
        The person or session that each row comes from.
    scoring : {"accuracy", "balanced_accuracy", "roc_auc"}, default="accuracy"
        For more than two classes, the ROC AUC is the mean of each against the rest.
    generalize : bool, default=False
        Train at each time point, and test at every one.
    permutations : int, default=0
        Repeat it all for this many shuffles of the labels: within groups, or among whole groups if
        each has one label.
    random_state : int, optional, default=0
        Seeds the folds and the shuffles.

    Returns
    -------
    Evaluation
        With ``scores``, ``score``, ``predictions``, ``confusion``, ``null`` and ``p_values``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pylda import LDA, evaluate
    >>> evaluate(LDA(), *load_iris(return_X_y=True), permutations=99)
    <Evaluation on 5 folds: score 0.9800, p = 0.01>
    """
    if not isinstance(model, LinearDiscriminantAnalysis | Recogniser):
        raise TypeError(f"model must be a pylda classifier, not {type(model).__name__}.")
    require_choice("scoring", scoring, SCORINGS)
    if permutations != 0:
        require_count("permutations, unless it is 0,", permutations)
    require_collected(X, "X")
    X, y, groups = compute_together(convert_tensor(X), y, groups)
    X = X if hasattr(X, "shape") or isinstance(model, Recogniser) else np.asarray(X)
    times = X.shape[2:] if has_times(X) and not isinstance(model, Recogniser) else ()
    if generalize and not times:
        raise ValueError("generalize=True needs X of shape (rows, features, time points).")
    labels = as_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))
    if len(labels.classes) < 2:
        raise ValueError(f"There must be at least 2 classes, but y has {len(labels.classes)}.")
    group_codes = None if groups is None else as_labels(groups, len(labels)).codes
    first_copy = find_first_copies(X, labels)
    design = Design.of(cv, labels.codes, group_codes, random_state, first_copy)
    splits = design.splits(labels.codes)
    if scoring == "roc_auc":
        _require_every_class(labels, splits)
    metric = getattr(_core.Metric, scoring)
    engine = engine_for(Task(model, labels.classes, metric, generalize, first_copy), X)

    with progress_bar("folds") as report:
        scores, score, predicted = engine.scores(labels.codes, splits, report)
    scores = scores.reshape(len(splits), *times * (2 if generalize else 1))
    score, null, p_values = score.reshape(scores.shape[1:])[()], None, None
    if permutations:
        null = allocate((permutations, *score.shape), score.dtype, "the null distribution")
        _fill_null(null.reshape(permutations, -1), engine, design, labels, splits, random_state)
        # A shuffle that ties counts against us, whatever the order in which folds were summed.
        best = np.sort(null.reshape(permutations, -1).max(axis=1))
        p_values = (1 + permutations - best.searchsorted(score - 1e-12)) / (1 + permutations)
    predictions, confusion = _outcomes(predicted, labels, splits)
    if not times:
        predictions, confusion = None if predictions is None else predictions[:, 0], confusion[0]
    return Evaluation(scores, score, labels.classes, predictions, confusion, null, p_values)


def _require_every_class(labels: Labels, splits: list[Split]) -> None:
    for number, (_, test) in enumerate(splits):
        sizes = np.bincount(labels.codes[test], minlength=len(labels.classes))
        if not sizes.all():
            raise ValueError(
                f"ROC AUC needs every class in every test fold, but fold {number} has none of "
                f"{labels.classes.tolist()[sizes.argmin()]!r}. Use fewer folds, or another scoring."
            )


def _fill_null(
    null: Array,
    engine: Engine,
    design: Design,
    labels: Labels,
    splits: list[Split],
    seed: int | None,
) -> None:
    count, rng = len(null), np.random.default_rng(seed)
    shuffler = Shuffler.of(design, labels.codes, splits, count)
    # What the core holds for each shuffle: its scores, its labels, and each class's weights.
    n = len(labels)
    size = 8 * max(len(splits) * null.shape[1], n, len(labels.classes) * min(n, _USUAL_RANK))
    step = max(1, BLOCK_BYTES // size) if shuffler.keeps_splits else 1
    with progress_bar("shuffles") as report:
        for first in range(0, count, step):
            shuffles = shuffler.draw(min(step, count - first), rng)
            own = splits if shuffler.keeps_splits else design.splits(shuffles[0])
            part = share_of(report, first / count, len(shuffles) / count)
            null[first : first + step] = engine.mean_scores(shuffles, own, part)


def _outcomes(predicted: Array, labels: Labels, splits: list[Split]) -> tuple[Array | None, Array]:
    """From problems × tested rows: the n × t predictions, and the t × c × c confusions."""
    tested, (t, _), c = (
        np.concatenate([test for _, test in splits]),
        predicted.shape,
        len(labels.classes),
    )
    cells = (np.arange(t)[:, None] * c + labels.codes[tested]) * c + predicted
    confusion = np.bincount(cells[predicted >= 0], minlength=t * c * c).reshape(t, c, c)
    if not are_tested_once(splits, len(labels)):
        return None, confusion
    classes = labels.classes if predicted.min() >= 0 else np.append(labels.classes, [None])
    return decoded(classes, predicted.T[tested.argsort()]), confusion
