import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import blobs, close, portraits
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import clone
from sklearn.metrics import confusion_matrix, get_scorer
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)

import pylda
from pylda import LDA, crossnobis, evaluate
from pylda._evaluation.folds import Design
from pylda._evaluation.permutations import Shuffler

pytestmark = pytest.mark.sanitizer

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
SCORINGS = ["accuracy", "balanced_accuracy", "roc_auc"]
MODELS = [
    LDA(),
    LDA(shrinkage=0.3),
    LDA(shrinkage="auto"),
    LDA("svd", unbiased=True),
    LDA("lsqr", 0.1),
    LDA("eigen", 1),
    LDA("lsqr", "auto"),
    pylda.LinearDiscriminantAnalysisCV(2),
]


def scorer(scoring, y):
    return "roc_auc_ovr" if scoring == "roc_auc" and len(set(y)) > 2 else scoring


def epochs(n=60, d=6, t=4, c=2, seed=0, gap=1.0):
    """The classes differ from the second half of the time on."""
    rng, y = np.random.default_rng(seed), np.arange(n) % c
    return rng.normal(size=(n, d, t)) + gap * rng.normal(size=(c, d, 1))[y] * (
        np.arange(t) >= t / 2
    ), y


@given(
    model=st.sampled_from(MODELS),
    shape=st.sampled_from([(61, 4), (43, 70), (50, 20), (1103, 9), (1010, 300)]),
    c=st.integers(2, 4),
    scoring=st.sampled_from(SCORINGS),
)
def test_scores_are_those_of_refits(model, shape, c, scoring):
    X, y = blobs(*shape, c, seed=c)
    expected = cross_val_score(model, X, y, cv=FOLDS, scoring=scorer(scoring, y))
    close(evaluate(model, X, y, scoring=scoring).scores, expected)


@pytest.mark.parametrize(
    "form", [pd.DataFrame, scipy.sparse.csr_array, np.ndarray.tolist, np.float32]
)
@pytest.mark.parametrize("model", [LDA(priors={"a": 0.7, "b": 0.2, "c": 0.1}), LDA("lsqr", "auto")])
def test_predictions_and_confusion_are_those_of_refits(form, model):
    X, y = blobs(90)
    y = np.array(list("cab"))[y]
    result, expected = evaluate(model, form(X), y), cross_val_predict(model, X, y, cv=FOLDS)
    np.testing.assert_array_equal(result.predictions, expected)
    np.testing.assert_array_equal(result.confusion, confusion_matrix(y, expected))


@pytest.mark.parametrize(
    ("cv", "grouped", "splitter"),
    [
        ("loo", False, LeaveOneOut()),
        ("loo", True, LeaveOneGroupOut()),
        (3, True, StratifiedGroupKFold(3, shuffle=True, random_state=0)),
        (RepeatedStratifiedKFold(n_repeats=2, random_state=1), False, None),
    ],
)
@pytest.mark.parametrize("d", [4, 30])
def test_every_kind_of_split(cv, grouped, splitter, d):
    X, y = blobs(61, d)
    y[7] = 3 if cv == "loo" else y[7]
    groups = np.arange(61) // 7 if grouped else None
    expected = cross_val_score(LDA(), X, y, cv=splitter or cv, groups=groups)
    close(evaluate(LDA(), X, y, cv=cv, groups=groups).scores, expected)


@pytest.mark.parametrize(
    "model", [LDA(), LDA("svd"), LDA("eigen"), LDA(priors=[0.5, 0.1, 0.2, 0.2]), LDA("lsqr", 0.3)]
)
@pytest.mark.parametrize("distinct", [15, 60])
def test_leave_one_out_of_tall_rows_is_that_of_refits(model, distinct):
    rng = np.random.default_rng(distinct)
    y = np.r_[np.resize([0, 0, 0, 1, 2], 60), 3]
    samples = np.r_[np.resize(rng.normal(size=(distinct, 3)), (60, 3)), rng.normal(size=(1, 3))]
    X = np.c_[samples, np.arange(61) == 5]
    if model.solver == "eigen":
        X = X[:, :3]
    rest = [(X[i] != X).any(axis=1) for i in range(60)]
    expected = [clone(model).fit(X[kept], y[kept]).predict(X[~kept])[0] for kept in rest]
    result = evaluate(model, X, y, cv="loo")
    first_indices = np.unique(X, axis=0, return_index=True)[1]
    np.testing.assert_array_equal(result.predictions[:60], expected)
    np.testing.assert_array_equal(result.scores, (result.predictions == y)[np.sort(first_indices)])
    assert result.predictions[60] != 3


def test_leave_one_out_does_not_list_its_training_rows():
    X, y = blobs(100_000, 2)
    expected = pylda.leave_one_out(LDA(priors=[0.3, 0.3, 0.4]), X, y).argmax(axis=1)
    result = evaluate(LDA(priors=[0.3, 0.3, 0.4]), X, y, cv="loo")
    np.testing.assert_array_equal(result.predictions, expected)


@pytest.mark.parametrize("kind", [pylda.Fisherfaces, pylda.Eigenfaces])
def test_recognisers_are_evaluated_on_pictures(kind):
    images, y = portraits()
    images = images + np.random.default_rng(0).normal(0, 70, images.shape)
    model = kind(false_reject_rate=0.3)
    result = evaluate(model, images, y)
    close(result.scores, cross_val_score(model, images, y, cv=FOLDS))
    assert result.confusion.sum() == sum(label is not None for label in result.predictions) < len(y)
    assert evaluate(kind(), list(images), y, scoring="roc_auc").score > 0.6


@pytest.mark.parametrize("model", [LDA(), LDA("lsqr", "auto")])
@pytest.mark.parametrize("scoring", SCORINGS)
def test_each_time_is_trained_on_and_tested_at_every_other(model, scoring):
    X, y = epochs(c=3, t=3)
    expected = [
        [
            [
                get_scorer(scorer(scoring, y))(model.fit(X[a, :, t], y[a]), X[b, :, u], y[b])
                for u in range(3)
            ]
            for t in range(3)
        ]
        for a, b in FOLDS.split(X, y)
    ]
    general = evaluate(model, X, y, scoring=scoring, generalize=True)
    sliding = evaluate(model, X, y, scoring=scoring)
    close(general.scores, expected)
    close(sliding.scores, general.scores.diagonal(axis1=1, axis2=2))
    np.testing.assert_array_equal(general.predictions, sliding.predictions)
    assert (sliding.predictions.shape, sliding.confusion.shape) == ((60, 3), (3, 3, 3))


@pytest.mark.parametrize("model", [LDA(), LDA("lsqr", 0.1), LDA("lsqr", "auto")])
def test_a_flat_time_point_scores_at_chance(model):
    X, y = epochs()
    X[:, :, 1] = 7
    result = evaluate(model, X, y, scoring="roc_auc", permutations=3)
    assert {result.score[1], *result.null[:, 1]} == {0.5}
    assert result.score[3] > 0.8


@settings(max_examples=40)
@given(
    model=st.sampled_from([*MODELS[:6], LDA("svd", 0.2, unbiased=True)]),
    shape=st.sampled_from([(70, 5), (40, 60)]),
    c=st.integers(2, 4),
    scoring=st.sampled_from(SCORINGS[::2]),
    generalize=st.booleans(),
    cv=st.sampled_from([4, KFold(3)]),
)
def test_the_null_is_that_of_refits_to_shuffled_labels(model, shape, c, scoring, generalize, cv):
    X, y = epochs(*shape, 2, c)
    options = {"scoring": scoring, "generalize": generalize}
    design = Design.of(cv, y, None, 0)
    splits = design.splits(y)
    shuffles = Shuffler.of(design, y, splits, 4).draw(4, np.random.default_rng(0))
    # `evaluate` rejects true labels that leave a fold without a class.
    assume(all(len(set(labels[test])) == c for labels in shuffles for _, test in splits))
    expected = [evaluate(model, X, labels, cv=splits, **options).score for labels in shuffles]
    close(evaluate(model, X, y, cv=cv, permutations=4, **options).null, expected)


@pytest.mark.parametrize("design", ["rows", "within groups", "whole groups", "few groups"])
def test_shuffles_keep_the_design(design):
    groups = {"rows": None, "few groups": np.arange(120) // 20}.get(design, np.arange(120) // 4)
    y = np.arange(120) % 2 if design in ("rows", "within groups") else groups % 2
    plan = Design.of(3, y, groups, 0)
    shuffler = Shuffler.of(plan, y, plan.splits(y), 100)
    assert shuffler.keeps_splits == (design != "few groups")
    shuffles = shuffler.draw(20, np.random.default_rng(0))
    assert len(np.unique(shuffles, axis=0)) > 8
    for labels in shuffles:
        splits = plan.splits(y if shuffler.keeps_splits else labels)
        assert {labels[test].mean() for _, test in splits} == {0.5}
        if groups is not None:
            shares = {labels[groups == group].mean() for group in groups}
            assert shares == ({0.5} if design == "within groups" else {0, 1})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "grouped", "cv"),
    [
        (LDA("lsqr", 0.1), False, 5),
        (LDA(), False, 3),
        (LDA("lsqr", 0.1), True, 4),
        (LDA("svd"), False, "loo"),
    ],
)
def test_about_one_study_of_noise_in_twenty_is_significant(model, grouped, cv):
    groups, hits = np.arange(48) // 2 if grouped else None, 0
    y = np.arange(48) % 2 if groups is None else groups % 2
    for seed in range(300):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(48, 8, 3)) + (
            0 if groups is None else rng.normal(size=(24, 8, 1))[groups]
        )
        scoring = "accuracy" if cv == "loo" else "roc_auc"
        result = evaluate(
            model, X, y, cv=cv, groups=groups, scoring=scoring, permutations=19, random_state=seed
        )
        hits += result.p_values.min() <= 0.05
    assert 5 <= hits <= 26  # 15, give or take three standard deviations.


def test_a_real_effect_is_found_where_it_is():
    result = evaluate(LDA(), *epochs(gap=2), permutations=99)
    assert (result.p_values <= 0.05).tolist() == [False, False, True, True]


def test_progress_is_shown_if_asked_for(capsys):
    with pylda.progress():
        evaluate(LDA(), *epochs(), permutations=5)
    assert "shuffles" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "from 2 to 30 folds"),
        ({"cv": "five"}, "cv must be"),
        ({"cv": 5, "groups": np.arange(60) % 3}, "number of groups"),
        ({"cv": [([], [1])]}, "rows to train on"),
        ({"cv": "loo", "scoring": "roc_auc"}, "fold 0 has none of 1"),
        ({"scoring": "f1"}, "scoring must be one of"),
        ({"permutations": -1}, "permutations"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(LDA(), *epochs(), **options)


def test_a_bad_value_is_placed():
    X, y = epochs()
    X[41, 2, 3] = np.nan
    with pytest.raises(ValueError, match=r"time point 3.*NaN at row 41, column 2"):
        evaluate(LDA(), X, y)
    with pytest.raises(ValueError, match="NaN at row 41, column 2"):
        evaluate(LDA(), X[:, :, 3], y)


def test_crossnobis_follows_its_definition():
    (X, y), runs = epochs(120, 4, 2, 3), np.arange(120) // 30
    X, y, runs = (each[(y != 2) | (runs != 0)] for each in (X, y, runs))
    found, rows = crossnobis(X, y, runs), X[:, :, 1]
    means = {
        cell: rows[(y == cell[0]) & (runs == cell[1])].mean(0) for cell in zip(y, runs, strict=True)
    }
    residuals = rows - [means[cell] for cell in zip(y, runs, strict=True)]
    precision = np.linalg.inv(residuals.T @ residuals / (len(y) - len(means)))
    gaps = [means[0, run] - means[2, run] for run in (1, 2, 3)]
    close(found[1, 0, 2], np.mean([a @ precision @ b for a in gaps for b in gaps if a is not b]))
    close(crossnobis(rows, y, runs), found[1].T)
    with pytest.raises(ValueError, match="0 and 2 do not"):
        crossnobis(rows, y, np.where(y == 2, 9, runs))


@pytest.mark.parametrize(("d", "per_cell"), [(3, 5), (80, 3), (30, 1)])
def test_crossnobis_of_equal_classes_is_zero_on_average(d, per_cell):
    n = 12 * per_cell
    X = np.random.default_rng(0).normal(size=(n, d, 600))
    distances = crossnobis(X, np.arange(n) % 2, np.arange(n) // (2 * per_cell))[:, 0, 1]
    assert abs(distances.mean()) < 3 * distances.std() / len(distances) ** 0.5
