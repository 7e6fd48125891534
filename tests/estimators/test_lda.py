"""The estimator against scikit-learn, R and its own promises."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import (
    MASS_CASES,
    SEVEN_TASKS,
    SOLVERS,
    TALL,
    WIDE,
    blobs,
    close,
    error_on_cai_splits,
    fashion,
    mass,
    mass_rows,
    same_up_to_sign,
)
from hypothesis import given
from hypothesis import strategies as st
from sklearn.covariance import OAS
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as Theirs
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import pylda
from pylda import LDA, Scatter, reference

pytestmark = pytest.mark.sanitizer


@pytest.mark.filterwarnings("default")
@parametrize_with_checks(
    [
        LDA(),
        LDA("eigen"),
        LDA("lsqr", "auto"),
        LDA("eigen", covariance_estimator=OAS()),
        pylda.LinearDiscriminantAnalysisCV(),
        pylda.DiscriminantProjection(),
        pylda.Fisherfaces(lighting=None),
        pylda.Eigenfaces(),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("c", [2, 4])
@pytest.mark.parametrize("with_priors", [False, True])
@pytest.mark.parametrize(
    ("solver", "options"),
    [("auto", {}), ("svd", {})]
    + [
        (solver, options)
        for solver in ("lsqr", "eigen")
        for options in (
            {},
            {"shrinkage": 0.3},
            {"shrinkage": "auto"},
            {"covariance_estimator": OAS()},
        )
    ],
)
def test_numbers_equal_scikit_learns(c, with_priors, solver, options):
    X, y = blobs(403, 6, c)
    X = X @ np.triu(np.ones((6, 6))) + 3
    priors = np.arange(1, c + 1) / (c * (c + 1) / 2) if with_priors else None
    options = options | {"priors": priors, "store_covariance": True}
    ours = LDA(solver, **options).fit(X, y)
    theirs = Theirs(solver.replace("auto", "svd"), **options).fit(X, y)
    for method in ("predict_proba", "predict_log_proba", "decision_function", "predict"):
        close(getattr(ours, method)(X), getattr(theirs, method)(X), 1e-8)
    for name in ("coef_", "intercept_", "means_", "priors_", "classes_"):
        close(getattr(ours, name), getattr(theirs, name), 1e-8)
    close(ours.covariance_, theirs.covariance_, 1e-8)
    if solver in ("auto", "svd") or (solver == "eigen" and len(options) == 2 and not with_priors):
        same_up_to_sign(ours.transform(X), theirs.transform(X), 1e-8)
        close(ours.explained_variance_ratio_, theirs.explained_variance_ratio_, 1e-8)


@pytest.mark.parametrize(("solver", "shrinkage"), [("svd", None), ("lsqr", 0.2), ("lsqr", "auto")])
def test_wide_numbers_equal_scikit_learns(solver, shrinkage):
    X, y = blobs(80, 120)
    ours = LDA(solver, shrinkage).fit(X[:40], y[:40])
    theirs = Theirs(solver, shrinkage).fit(X[:40], y[:40])
    close(ours.decision_function(X), theirs.decision_function(X), 1e-8)


@pytest.mark.parametrize(("case", "priors"), MASS_CASES)
def test_numbers_equal_those_of_r(case, priors):
    X, y = mass_rows(case)
    model = LDA(priors=priors, unbiased=True).fit(X, y)
    close(model.predict_proba(X), mass(case, "posterior").iloc[:, 1:], 1e-10)
    same_up_to_sign(model.scalings_, mass(case, "scaling").iloc[:, 1:].to_numpy())
    same_up_to_sign(model.transform(X), mass(case, "scores").to_numpy())
    close(model.explained_variance_ratio_, mass(case, "svd")["prop_trace"])


def test_vowel_errors_by_number_of_axes_equal_those_of_r():
    train, test = mass_rows("vowel"), mass_rows("vowel", "test_data")
    model = LDA(unbiased=True).fit(*train)
    assert [(model.predict(X) != y).sum() for X, y in (train, test)] == [167, 257]
    expected = mass("vowel", "errors_by_dimen")
    for (X, y), column in [(train, "train_errors"), (test, "test_errors")]:
        errors = [(model.predict(X, n_axes=k) != y).sum() for k in expected["dimen"]]
        assert errors == list(expected[column])
        close((1 - model.accuracy_by_axes(X, y)) * len(y), errors)


@pytest.mark.slow
def test_fashion_mnist_scores_the_textbook_figure():
    train, test = fashion("train"), fashion("t10k")
    assert LDA().fit(train.X, train.y).score(test.X, test.y) == 0.8151


@pytest.mark.slow
def test_the_default_is_accurate_on_seven_face_tasks():
    assert np.mean([error_on_cai_splits(LDA(), *task) for task in SEVEN_TASKS]) <= 17.5


@given(
    n=st.integers(12, 120),
    d=st.integers(1, 90),
    c=st.integers(2, 5),
    solver=st.sampled_from(SOLVERS),
    shrinkage=st.sampled_from([None, 0, 0.01, 1, "auto"]),
    with_priors=st.booleans(),
    unbiased=st.booleans(),
)
def test_every_setting_matches_the_reference(n, d, c, solver, shrinkage, with_priors, unbiased):
    X, y = blobs(n, d, c, seed=n + d)
    priors = np.random.default_rng(n).dirichlet(np.full(c, 5)) if with_priors else None
    model = LDA(solver, shrinkage, priors, unbiased=unbiased).fit(X, y)
    report = pylda.validate(model, X, y)
    assert report.ok, report
    W = model.scalings_
    close(W.T @ model.covariance_ @ W, np.eye(W.shape[1]), report.tolerance)
    assert (W.max(axis=0) >= -W.min(axis=0)).all()


@given(seed=st.integers(0, 999), shape=st.sampled_from([TALL, WIDE]))
def test_row_order_and_label_names_do_not_matter(seed, shape):
    (X, y), rng = blobs(*shape, seed), np.random.default_rng(seed)
    order, names = rng.permutation(len(y)), rng.permutation(["x", "yy", "zzz"])
    plain, shuffled = LDA().fit(X, y), LDA().fit(X[order], names[y][order])
    close(shuffled.predict_proba(X), plain.predict_proba(X)[:, names.argsort()])
    close(shuffled.scalings_, plain.scalings_)


@given(seed=st.integers(0, 999))
def test_an_invertible_change_of_features_does_not_matter(seed):
    (X, y), rng = blobs(seed=seed), np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(5, 5)))[0]
    changed = X * rng.uniform(0.1, 10, 5) @ rotation + rng.normal(size=5) * 100
    close(LDA().fit(changed, y).predict_proba(changed), LDA().fit(X, y).predict_proba(X))


@given(n=st.integers(3, 80), d=st.integers(1, 40), c=st.integers(1, 3))
def test_total_scatter_is_within_plus_between(n, d, c):
    X, y = blobs(n, d, c, seed=n)
    close(Scatter(X, y).total, (X - X.mean(axis=0)).T @ (X - X.mean(axis=0)), 1e-12)


@pytest.mark.parametrize("shape", [TALL, WIDE])
@pytest.mark.parametrize("name", ["coef_", "intercept_", "scalings_", "means_", "eigenvalues_"])
def test_validate_fails_on_a_damaged_model(shape, name):
    X, y = blobs(*shape, gap=0.2)
    model = LDA("svd").fit(X, y)
    assert pylda.validate(model, X, y).ok
    getattr(model, name).flat[0] += 1e-4
    assert not pylda.validate(model, X, y).ok
    assert "FAILED" in repr(pylda.validate(model, X, y))


def test_validate_fails_on_other_rows():
    X, y = blobs()
    assert not pylda.validate(LDA().fit(X[1:], y[1:]), X, y).ok


def test_attributes_changed_by_hand_are_followed():
    X, y = blobs(c=2)
    model = LDA().fit(X, y)
    scores, projected = model.decision_function(X), model.transform(X)
    model.intercept_ += 2
    model.scalings_ *= -1
    close(model.decision_function(X), scores + 2)
    close(model.predict(X), scores + 2 > 0)
    close(model.transform(X), -projected)


def test_it_works_in_pipelines_searches_and_pickles():
    X, y = blobs()
    X = pd.DataFrame(X, columns=list("abcde"))
    pipeline = make_pipeline(StandardScaler(), LDA()).set_output(transform="pandas")
    grid = {"lineardiscriminantanalysis__shrinkage": [0, 0.5]}
    search = GridSearchCV(pipeline, grid, n_jobs=2).fit(X, y)
    close(search.best_score_, GridSearchCV(pipeline, grid).fit(X, y).best_score_)
    assert list(search.transform(X)) == [f"lineardiscriminantanalysis{k}" for k in range(2)]
    for twin in pickle.loads(pickle.dumps(search)), copy.deepcopy(search):
        np.testing.assert_array_equal(twin.predict_proba(X), search.predict_proba(X))


def test_columns_in_another_order_are_refused():
    X, y = blobs()
    X = pd.DataFrame(X, columns=list("abcde"))
    for method in (
        LDA().fit(X, y).predict,
        lambda X: LDA().fit(X.iloc[:, ::-1], y).partial_fit(X, y),
    ):
        with pytest.raises(ValueError, match="same order"):
            method(X.iloc[:, ::-1])


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", [TALL, WIDE, (99, 2, 5)])
def test_inverse_transform_is_undone_by_transform(solver, shape):
    X, y = blobs(*shape)
    model = LDA(solver).fit(X + 7, y)
    rebuilt = model.inverse_transform(model.transform(X + 7))
    close(model.transform(rebuilt), model.transform(X + 7))
    close(rebuilt.mean(axis=0), X.mean(axis=0) + 7)


def test_n_components_narrows_transform_and_leaves_predict():
    X, y = blobs(c=4)
    narrow, full = LDA(n_components=1).fit(X, y), LDA().fit(X, y)
    close(narrow.transform(X), full.transform(X)[:, :1])
    close(narrow.predict_proba(X), full.predict_proba(X))
    close(full.predict_proba(X, n_axes=1), reference.lda(X, y).posteriors(X, n_axes=1))
    close(pylda.lda(X, y, 2), full.scalings_[:, :2])


def test_float32_in_gives_float32_out():
    X, y = blobs()
    model = LDA().fit(X := X.astype(np.float32), y)
    outputs = model.transform(X), model.predict_proba(X), model.decision_function(X), model.coef_
    assert {output.dtype for output in outputs} == {np.dtype(np.float32)}


def test_the_two_class_rule_is_the_textbooks():
    X, y = blobs(c=2)
    model, (means, within, _) = LDA(priors=[0.8, 0.2]).fit(X, y), reference.scatter(X, y)
    w, midpoint, bayes = model.two_class_rule()
    close(w, np.linalg.solve(within / len(y), means[1] - means[0]))
    close([midpoint, bayes], w @ means.mean(axis=0) - [0, np.log(0.2 / 0.8)])
    close(model.predict(X), X @ w > bayes)
    with pytest.raises(ValueError, match="needs 2 classes"):
        LDA().fit(*blobs()).two_class_rule()


@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_rayleigh_quotients_follow_their_definition(shape):
    X, y = blobs(*shape)
    (_, within, between), w = reference.scatter(X, y), X[:2].T
    expected = np.diag(w.T @ between @ w) / np.diag(w.T @ within @ w)
    close(Scatter(X, y).rayleigh_quotient(w), expected)
    close(Scatter(X, y).rayleigh_quotient(w[:, 0]), expected[0])


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({}, lambda X, y: (X[:, 0], y), "Expected 2D"),
        ({}, lambda X, y: (X, y[1:]), "300 rows, y has 299"),
        ({}, lambda X, y: (X, X[:, 0]), "continuous"),
        ({}, lambda X, y: (X, np.array([1, "a", 2] * 100, dtype=object)), "int, str"),
        ({}, lambda X, y: (X, [None, "a", "b"] * 100), "missing label at row 0"),
        ({}, lambda X, y: (X, y, -y), "sample_weight.*row 1"),
        ({}, lambda X, y: (X, y, 0 * y), "weight is zero"),
        ({"n_components": 3}, None, "from 1 to 2"),
        ({"solver": "qr"}, None, "solver must be one of"),
        ({"covariance_estimator": OAS}, None, r"expected an instance, such as OAS\(\)"),
        ({"shrinkage": 1.5}, None, "from 0 to 1"),
        ({"shrinkage": 0.5, "covariance_estimator": OAS()}, None, "Only one"),
    ],
)
def test_bad_input_is_named_and_the_model_survives(options, change, message):
    X, y = blobs()
    model = LDA().fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(*(change(X, y) if change else (X, y)))
    np.testing.assert_array_equal(model.predict_proba(X), before)


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        LDA().predict([[1.0]])
    assert not hasattr(LDA(), "coef_")


def test_a_request_past_memory_is_refused_with_its_size():
    X, y = blobs(6, 1_000_000)
    model = LDA().fit(X, y)
    for request in (lambda: model.covariance_, lambda: Scatter(X, y).between):
        with pytest.raises(MemoryError, match=r"8,000\.\d GB"):
            request()
    huge = np.broadcast_to(np.uint8(1), (2_000_000, 4_000_000))
    with pytest.raises(MemoryError, match=r"8,000\.0 GB"):
        LDA().fit(huge, np.arange(len(huge)) % 2)


def test_showing_a_model_in_a_notebook_builds_no_covariance_and_needs_no_solution():
    X, y = blobs(6, 1_000_000)
    for model in LDA().fit(X, y), LDA().partial_fit(X[:1], y[:1]):
        assert "LinearDiscriminantAnalysis" in model._repr_html_()
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("d", [2, 50])
def test_classes_without_spread_need_the_default_solver(d):
    X, y = blobs(3, d)
    X, y = np.tile(X, (4, 1)), np.tile(y, 4)
    assert LDA().fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="No feature varies within any class"):
        LDA("svd").fit(X, y)


def test_booleans_score_against_zeros_and_ones():
    X, y = blobs(c=2)
    assert LDA().fit(X, y > 0).score(X, y) == LDA().fit(X, y).score(X, y > 0) > 0.5
