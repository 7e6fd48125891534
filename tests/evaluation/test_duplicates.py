"""Identical samples are held out together."""

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, close, portraits
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_score

from pylda import (
    LDA,
    Fisherfaces,
    LinearDiscriminantAnalysisCV,
    evaluate,
    leave_one_out,
    reference,
)
from pylda._evaluation.duplicates import find_first_copies
from pylda._evaluation.folds import Design, training_rows
from pylda._inputs.labels import as_labels
from pylda.reference._duplicates import are_repeats_independent

pytestmark = pytest.mark.sanitizer


def make_doubled_noise(n_samples, n_features, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_samples, n_features))
    return np.tile(X, (2, 1)), np.tile(np.arange(n_samples) % 2, 2)


def make_repeated_blobs(n_distinct, n_features, seed):
    """Return (X, y, the distinct sample of each row). Two copies have another label."""
    rng, (X, y) = np.random.default_rng(seed), blobs(n_distinct, n_features, 3, seed)
    repeats = np.r_[0, 1, 1, rng.integers(n_distinct, size=30)]
    source = rng.permutation(np.r_[np.arange(n_distinct), repeats])
    y = y[source]
    for sample in (0, 1):
        y[np.flatnonzero(source == sample)[-1]] = 2
    return X[source], y, source


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "cv"), [((60, 500), 5), ((60, 500), "loo"), ((120, 500), 5), ((400, 70), "loo")]
)
def test_doubled_noise_scores_at_chance(shape, cv):
    scores = []
    for seed in range(5):
        X, y = make_doubled_noise(*shape, seed)
        scores.append(
            [
                evaluate(LDA(), X, y, cv=cv).score,
                np.mean(leave_one_out(LDA(), X, y).argmax(axis=1) == y),
                LinearDiscriminantAnalysisCV([0.5]).fit(X, y).cv_accuracy_[0],
            ]
        )
    assert np.abs(np.mean(scores, axis=0) - 0.5).max() < 0.06


@pytest.mark.slow
@pytest.mark.parametrize("cv", [4, StratifiedKFold(4, shuffle=True, random_state=0)], ids=str)
def test_doubled_noise_is_significant_at_the_nominal_rate(cv):
    options = {"cv": cv, "permutations": 19, "scoring": "roc_auc"}
    p_values = [
        evaluate(LDA("lsqr", 0.5), *make_doubled_noise(32, 40, seed), **options).p_values
        for seed in range(300)
    ]
    assert 5 <= np.sum(np.less_equal(p_values, 0.05)) <= 26  # 15 ± 3 standard deviations.


@pytest.mark.parametrize(
    "container", [np.asarray, pd.DataFrame, csr_array, np.ndarray.tolist, lambda X: X[..., None]]
)
def test_doubling_every_sample_leaves_the_fold_scores_unchanged(container):
    X, y = make_doubled_noise(60, 20)
    expected = evaluate(LDA("svd"), X[:60], y[:60]).scores
    close(evaluate(LDA("svd"), container(X), y).scores.ravel(), expected)


@pytest.mark.parametrize("container", [np.asarray, list])
def test_identical_images_share_a_fold(container):
    images = np.tile(portraits(30, 1)[0], (2, 1, 1))
    assert evaluate(Fisherfaces(), container(images), np.arange(60) % 3).score < 0.6


@given(
    cv=st.sampled_from([2, 5, "loo"]), group_count=st.sampled_from([0, 6]), seed=st.integers(0, 99)
)
def test_no_split_trains_on_a_copy_or_a_group_of_its_test_samples(cv, group_count, seed):
    X, y, source = make_repeated_blobs(40, 12, seed)
    groups = np.arange(len(y)) % group_count if group_count else source
    first_copy = find_first_copies(X, as_labels(y, len(y)))
    splits = Design.of(cv, y, groups if group_count else None, seed, first_copy).splits(y)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    for split in splits:
        train, test = training_rows(split, len(y)), split[1]
        is_independent = ~np.isin(source, source[test]) & ~np.isin(groups, groups[test])
        np.testing.assert_array_equal(train, np.flatnonzero(is_independent))


@settings(max_examples=24)
@given(
    model=st.sampled_from([LDA(), LDA("svd", unbiased=True)]),
    shape=st.sampled_from([(120, 4), (40, 12)]),
    seed=st.integers(0, 99),
)
def test_leave_one_out_equals_refits_without_all_the_copies(model, shape, seed):
    X, y, source = make_repeated_blobs(*shape, seed)
    fixed_priors = clone(model).set_params(priors=np.bincount(y) / len(y))
    predictions, posteriors = np.empty_like(y), np.empty((len(y), 3))
    for is_test in source == np.arange(shape[0])[:, None]:
        train = X[~is_test], y[~is_test]
        predictions[is_test] = clone(model).fit(*train).predict(X[is_test])
        posteriors[is_test] = fixed_priors.fit(*train).predict_proba(X[is_test])
    np.testing.assert_array_equal(evaluate(model, X, y, cv="loo").predictions, predictions)
    close(leave_one_out(model, X, y), posteriors, 1e-8)


@pytest.mark.parametrize("n_features", [12, 90])
@pytest.mark.parametrize("options", [{}, {"solver": "lsqr", "shrinkage": 0.2, "unbiased": True}])
def test_shrunk_leave_one_out_matches_the_reference(n_features, options):
    X, y, _ = make_repeated_blobs(30, n_features, 0)
    y[X[:, 0] == X[:, 0].max()] = 3  # Holding out one distinct sample empties this class.
    close(leave_one_out(LDA(**options), X, y), reference.leave_one_out(X, y, **options), 1e-8)


def test_a_splitter_from_the_caller_is_obeyed():
    X, y = make_doubled_noise(60, 500)
    cv = StratifiedKFold(5, shuffle=True, random_state=0)
    close(evaluate(LDA(), X, y, cv=cv).scores, cross_val_score(LDA(), X, y, cv=cv))


def make_count_table():
    X = np.random.default_rng(0).integers(3, size=(150, 3))
    return X, (X.sum(axis=1) + np.arange(150) % 2 > 3).astype(int)


@pytest.mark.parametrize("data", [make_count_table(), load_iris(return_X_y=True)])
def test_count_tables_and_rare_ties_are_split_sample_by_sample(data):
    assert len(np.unique(data[0], axis=0)) < len(data[1])
    for cv, splitter in [
        ("loo", LeaveOneOut()),
        (5, StratifiedKFold(5, shuffle=True, random_state=0)),
    ]:
        close(evaluate(LDA(), *data, cv=cv).scores, cross_val_score(LDA(), *data, cv=splitter))


def test_too_few_distinct_samples_are_named():
    X, y = make_doubled_noise(6, 20)
    with pytest.raises(ValueError, match=r"from 2 to 3 folds \(the distinct sample"):
        evaluate(LDA(), X, y, cv=5)
    with pytest.raises(ValueError, match="identical to its test samples"):
        evaluate(LDA(), X, y, cv="loo", groups=np.arange(12) // 6)


def test_the_report_names_duplicates_and_holds_them_out_together():
    X, y = make_doubled_noise(60, 20)
    summary = LDA().fit(X, y).summary(X, y)
    expected = LDA().fit(X[:60], y[:60]).summary(X[:60], y[:60]).leave_one_out
    np.testing.assert_array_equal(summary.leave_one_out, 2 * np.array(expected))
    assert "Some samples are identical" in str(summary)


def test_conflicting_labels_do_not_make_wide_data_a_count_table():
    X, y = make_doubled_noise(60, 500)
    y[60:70] ^= 1
    assert evaluate(LDA(), X, y).score < 0.62
    assert np.mean(leave_one_out(LDA(), X, y).argmax(axis=1) == y) < 0.62


def test_copies_in_a_rare_class_are_not_taken_for_ties():
    y, areas = np.repeat([0, 1], [1000, 15]), []
    for rng in map(np.random.default_rng, range(20)):
        X = rng.normal(size=(1005, 8)).repeat([1] * 1000 + [3] * 5, axis=0)
        areas.append(evaluate(LDA(), X, y, scoring="roc_auc").score)
    assert abs(np.mean(areas) - 0.5) < 0.1


@pytest.mark.parametrize("level_counts", [[8], [12], [3, 4, 4]], ids=str)
@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_categories_are_a_count_table(level_counts, drop_first):
    levels = pd.DataFrame(
        np.random.default_rng(0).integers(level_counts, size=(600, len(level_counts)))
    )
    X, y = pd.get_dummies(levels.astype(str), drop_first=drop_first).to_numpy(), levels[0] % 2
    assert find_first_copies(X, as_labels(y, len(y))) is None
    assert evaluate(LDA(), X, y).score == evaluate(LDA(), X, y, cv="loo").score == 1


@given(
    n_distinct=st.integers(3, 80),
    n_features=st.integers(1, 14),
    density=st.sampled_from([0.1, 0.5, None]),
    repeat_count=st.sampled_from([1, 5, 200]),
    seed=st.integers(0, 99),
)
def test_copies_and_ties_are_told_apart_as_by_the_reference(
    n_distinct, n_features, density, repeat_count, seed
):
    rng = np.random.default_rng(seed)
    X = rng.random((n_distinct, n_features))
    source = np.r_[np.arange(n_distinct), rng.integers(n_distinct, size=repeat_count)]
    X, y = (
        (X if density is None else density > X)[source],
        (source + (rng.random(len(source)) < 0.05)) % 2,
    )
    assume(X.any())
    expected = are_repeats_independent(reference.Rows.of(X, y))
    assert (find_first_copies(X, as_labels(y, len(y))) is None) == expected
