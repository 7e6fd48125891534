"""Scores on folds that lack a class."""

import numpy as np
import pytest
from helpers import blobs, close
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import clone
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import KFold, LeaveOneGroupOut

from pylda import LDA, evaluate
from pylda._evaluation.folds import Design
from pylda._evaluation.permutations import Shuffler

pytestmark = pytest.mark.sanitizer

MODELS = [LDA(), LDA("lsqr", 0.1), LDA("lsqr", "auto")]


def compute_expected_score(model, X_train, X_test, y, splits):
    truth = [y[test] for _, test in splits]
    predicted = [clone(model).fit(X_train[a], y[a]).predict(X_test[b]) for a, b in splits]
    if any(len(set(labels)) < len(set(y)) for labels in truth):
        truth, predicted = [np.concatenate(truth)], [np.concatenate(predicted)]
    pairs = zip(truth, predicted, strict=True)
    return np.mean([recall_score(*pair, average="macro") for pair in pairs])


@pytest.mark.slow
@pytest.mark.parametrize(("cv", "group_size"), [("loo", None), ("loo", 10), (5, 10)])
@pytest.mark.parametrize("n_features", [5, 100])
@pytest.mark.filterwarnings("ignore:A class has only")
def test_unbalanced_noise_scores_at_chance(cv, group_size, n_features):
    y = np.repeat([0, 1], [180, 20])
    groups = group_size and np.arange(200) // group_size
    options = {"cv": cv, "groups": groups, "scoring": "balanced_accuracy"}
    noise = np.random.default_rng(0).normal(size=(6, 200, n_features))
    assert abs(np.mean([evaluate(LDA(), X, y, **options).score for X in noise]) - 0.5) < 0.04
    assert (
        abs(evaluate(LDA(), noise[0, :, :5], y, permutations=19, **options).null.mean() - 0.5)
        < 0.04
    )


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_leave_one_out_pools_its_predictions(model):
    X, y = blobs(70, 3, 4)
    y = y.clip(max=2)
    result = evaluate(model, X, y, cv="loo", scoring="balanced_accuracy")
    close(result.score, recall_score(y, result.predictions, average="macro"))
    np.testing.assert_array_equal(result.scores, result.predictions == y)


@settings(max_examples=20)
@given(model=st.sampled_from(MODELS), group_size=st.integers(3, 14), seed=st.integers(0, 99))
def test_generalization_pools_each_pair_of_time_points(model, group_size, seed):
    X, y = blobs(60, 6, 4, seed)
    X, y, groups = X.reshape(60, 3, 2), np.sort(y.clip(max=2)), np.arange(60) // group_size
    splits = list(LeaveOneGroupOut().split(X, y, groups))
    expected = [
        [compute_expected_score(model, X[..., t], X[..., u], y, splits) for u in (0, 1)]
        for t in (0, 1)
    ]
    options = {"scoring": "balanced_accuracy", "generalize": True}
    close(evaluate(model, X, y, cv="loo", groups=groups, **options).score, expected)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_each_permutation_is_pooled_if_its_own_folds_lack_a_class(model):
    X, y = blobs(80, 4, 10)
    y, cv = (y == 0).astype(int), KFold(4)
    splits = list(cv.split(X))
    labelings = Shuffler.of(Design.of(cv, y, None, 0), y, splits, 20).draw(
        20, np.random.default_rng(0)
    )
    assert {all(labels[test].any() for _, test in splits) for labels in labelings} == {True, False}
    model = clone(model).set_params(priors=[0.5, 0.5])
    result = evaluate(model, X, y, cv=cv, scoring="balanced_accuracy", permutations=20)
    close(
        result.null, [compute_expected_score(model, X, X, labels, splits) for labels in labelings]
    )


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_permutations_roc_auc_skips_the_folds_that_lack_a_class(model):
    X, y = blobs(80, 4, 10)
    y, cv = (y == 0).astype(int), KFold(4)
    splits, rng = list(cv.split(X)), np.random.default_rng(0)
    areas = [
        [
            roc_auc_score(labels[b], model.fit(X[a], labels[a]).decision_function(X[b]))
            for a, b in splits
            if labels[b].any()
        ]
        for labels in Shuffler.of(Design.of(cv, y, None, 0), y, splits, 20).draw(20, rng)
    ]
    assert min(map(len, areas)) < 4
    result = evaluate(model, X, y, cv=cv, scoring="roc_auc", permutations=20)
    close(result.null, list(map(np.mean, areas)))
