"""Ordinary inputs on which other implementations are silently wrong, through every route."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import SOLVERS, TALL, WIDE, blobs, close, dataset, pixels, streamed
from sklearn.covariance import OAS
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestCentroid

import pylda
from pylda import LDA, Scatter, reference

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]

every_solver = pytest.mark.parametrize("solver", SOLVERS)
tall_and_wide = pytest.mark.parametrize("shape", [TALL, WIDE], ids=["tall", "wide"])


@pytest.fixture(params=["batch", "streamed"])
def fit(request):
    if request.param == "batch":
        return lambda X, y, w=None, **options: LDA(**options).fit(X, y, w)
    return lambda X, y, w=None, **options: streamed(LDA(**options), X, y, weights=w)


@every_solver
@tall_and_wide
def test_large_offset_leaves_predictions_unchanged(fit, solver, shape):
    X, y = blobs(*shape)
    X = (X + 1e9) - 1e9
    expected = LDA(solver).fit(X, y).predict_proba(X)
    close(fit(X + 1e9, y, solver=solver).predict_proba(X + 1e9), expected)


@every_solver
@tall_and_wide
@pytest.mark.parametrize("exponents", [(-9, 9), (120, 120), (-120, -120)])
def test_units_leave_predictions_unchanged(fit, solver, shape, exponents):
    X, y = blobs(*shape)
    scaled = X * np.logspace(*exponents, X.shape[1])
    expected = LDA(solver).fit(X, y).predict_proba(X)
    close(fit(scaled, y, solver=solver).predict_proba(scaled), expected)


@tall_and_wide
@pytest.mark.parametrize(
    ("size", "message"), [(1e160, "too large"), (1e-160, "too small"), (1e-200, "too small")]
)
def test_values_past_the_range_of_sums_are_refused(fit, shape, size, message):
    X, y = blobs(*shape)
    with pytest.raises(ValueError, match=message):
        fit(X * size, y).predict(X)


@every_solver
@tall_and_wide
@pytest.mark.parametrize("shrinkage", [None, 0.1])
@pytest.mark.parametrize("as_bytes", [False, True])
def test_a_constant_column_has_no_coefficient(fit, solver, shape, shrinkage, as_bytes):
    X, y = blobs(*shape)
    X = (
        np.c_[pixels(X), np.full(len(y), 77, np.uint8)]
        if as_bytes
        else np.c_[X, np.full(len(y), 0.1)]
    )
    model = fit(X, y, solver=solver, shrinkage=shrinkage)
    assert not model.coef_[:, -1].any()
    close(model.predict_proba(X + np.eye(X.shape[1])[-1] * 1e-9), model.predict_proba(X))


@every_solver
@pytest.mark.parametrize("as_bytes", [False, True])
def test_dependent_columns_leave_predictions_unchanged(fit, solver, as_bytes):
    X, y = blobs()
    X = pixels(X) // 2 if as_bytes else X
    wider = np.c_[X, X[:, 0], X[:, 1] + X[:, 2]]
    model = fit(wider, y, solver=solver)
    close(model.predict_proba(wider), LDA(solver).fit(X, y).predict_proba(X))
    assert model.rank_ == 5
    assert model.explained_variance_ratio_.sum() == pytest.approx(1)


@pytest.mark.parametrize("as_bytes", [False, True])
@pytest.mark.parametrize("combined", [False, True])
def test_a_column_that_gives_the_label_away_decides(fit, as_bytes, combined):
    X, y = blobs()
    X = pixels(X) // 2 if as_bytes else X
    X = np.c_[X, (y + combined * (X[:, 0] + X[:, 1])).astype(X.dtype)]
    model = fit(X, y)
    assert model.score(X, y) == 1
    assert pylda.validate(model, X, y).ok


@every_solver
@pytest.mark.parametrize("distance", [1e5, 1e6])
def test_a_far_class_leaves_two_close_ones_apart(fit, solver, distance):
    X, y = blobs()
    near = X + 100 * (y == 0)[:, None]
    X = X + distance * (y == 0)[:, None]
    model = fit(X, y, solver=solver)
    assert model.transform(X).shape[1] == 2
    close(model.eigenvalues_ / reference.lda(X, y).eigenvalues, [1, 1], 1e-8)
    np.testing.assert_array_equal(model.predict(X), LDA().fit(near, y).predict(near))


@pytest.mark.parametrize("far", [0, 1, 2])
def test_a_far_class_leaves_two_close_ones_apart_on_wide_data(fit, far):
    X, y = blobs(*WIDE, gap=6)
    X = X + 1e5 * (y == far)[:, None]
    close(fit(X, y).eigenvalues_ / reference.lda(X, y).eigenvalues, [1, 1], 1e-7)


def test_float32_means_are_right_to_the_last_digit():
    X, y = blobs(1_000_000, 3)
    X = (X + 1000).astype(np.float32)
    means = LDA().fit(X, y).means_
    assert means.dtype == np.float32
    np.testing.assert_array_equal(means, reference.scatter(X, y)[0].astype(np.float32))


def test_the_default_is_sound_on_wide_data(fit):
    X, y = blobs(3030, 200, 3, gap=5)
    fixed = LDA("lsqr", 0.1).fit(X[:30], y[:30]).score(X[30:], y[30:])
    assert fit(X[:30], y[:30]).score(X[30:], y[30:]) >= fixed - 0.01 > 0.9


@pytest.mark.parametrize("solver", ["lsqr", "eigen"])
def test_unshrunk_solvers_agree_on_wide_data(fit, solver):
    X, y = blobs(60, 200)
    expected = LDA("svd").fit(X[:30], y[:30]).predict_proba(X)
    close(fit(X[:30], y[:30], solver=solver).predict_proba(X), expected)


def test_pooled_shrinkage_steps_in_for_two_rows_per_class():
    X, y = blobs(400, 100, 20, gap=9)
    model = LDA("lsqr", "auto").fit(X[:40], y[:40])
    close(model.predict_proba(X), LDA("auto", "auto").fit(X[:40], y[:40]).predict_proba(X))
    assert model.shrinkage_ > 0
    assert model.score(X[40:], y[40:]) > 0.9


@pytest.mark.parametrize(
    ("options", "ratios"),
    [({"shrinkage": 0.1}, [0.991, 0.009]), ({"priors": [0.6, 0.3, 0.1]}, [0.994, 0.006])],
)
def test_eigen_leaves_between_class_scatter_undistorted(options, ratios):
    X, y = load_iris(return_X_y=True)
    model = LDA("eigen", **options).fit(X, y)
    close(model.explained_variance_ratio_, ratios, 5e-4)
    close(model.scalings_, reference.lda(X, y, solver="eigen", **options).axes)


def test_one_image_per_person_plus_two_is_as_good_as_the_nearest_mean(fit):
    data = dataset("mat/ORL_32x32.mat")
    train = np.r_[0:400:10, 1, 11]
    test = np.setdiff1d(np.arange(400), train)
    means = np.array([data.X[train][data.y[train] == k].mean(axis=0) for k in range(1, 41)])
    nearest = ((data.X[test, None] - means) ** 2).sum(axis=2).argmin(axis=1) + 1
    score = fit(data.X[train], data.y[train]).score(data.X[test], data.y[test])
    assert score >= (nearest == data.y[test]).mean() - 0.03


@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_columns_constant_in_classes_by_chance_do_not_decide(fit):
    rng = np.random.default_rng(0)
    y = np.arange(618) % 3
    rates = np.clip(rng.uniform(0.02, 0.5, 5000) + rng.normal(0, 0.06, (3, 5000)), 0, 1)
    X = (rng.random((618, 5000)) < rates[y]).astype(np.uint8)
    nearest = NearestCentroid().fit(X[:18], y[:18]).score(X[18:], y[18:])
    assert fit(X[:18], y[:18]).score(X[18:], y[18:]) >= nearest - 0.03


def centred_in_classes(shape):
    X, y = blobs(*shape)
    return X - reference.scatter(X, y)[0][y], y


@every_solver
@tall_and_wide
@pytest.mark.parametrize("n_components", [None, 2])
def test_collinear_means_keep_the_promised_width(fit, solver, shape, n_components):
    X, y = centred_in_classes(shape)
    X = X + y[:, None]
    model = fit(X, y, solver=solver, n_components=n_components).set_output(transform="pandas")
    assert list(model.transform(X).columns) == list(model.get_feature_names_out())
    assert model.transform(X).shape[1] == 2
    close(model.explained_variance_ratio_, [1, 0])


@every_solver
@tall_and_wide
def test_identical_means_give_the_priors(fit, solver, shape):
    X, y = centred_in_classes(shape)
    model = fit(X, y, solver=solver)
    assert not model.eigenvalues_.any()
    assert not model.explained_variance_ratio_.any()
    close(model.predict_proba(X), np.full((len(y), 3), 1 / 3))


def test_log_posteriors_do_not_underflow(fit):
    model = fit(*blobs(c=2))
    w, b = model.coef_[0], model.intercept_[0]
    X = np.outer(np.array([50, 2000]) - b, w) / (w @ w)
    close(model.predict_log_proba(X), [[-50, 0], [-2000, 0]])


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_priors_are_taken_by_label(fit, container):
    X, y = blobs()
    model = fit(X, np.array(list("abc"))[y], priors=container({"c": 0.1, "a": 0.6, "b": 0.3}))
    close(model.priors_, [0.6, 0.3, 0.1])


@every_solver
@pytest.mark.parametrize(
    "priors", [[0.5, 0.5], [0, 0, 0], [np.nan, 0.5, 0.5], [-1, 1, 1], "flat", {0: 1}]
)
def test_bad_priors_are_named(solver, priors):
    with pytest.raises(ValueError, match="priors"):
        LDA(solver, priors=priors).fit(*blobs())


@every_solver
@tall_and_wide
def test_a_class_with_prior_zero_is_never_predicted(solver, shape):
    X, y = blobs(*shape)
    model = LDA(solver, priors=[0.5, 0, 0.5]).fit(X, y)
    assert model.transform(X).shape[1] == 2
    assert not model.predict_proba(X)[:, 1].any()
    close(model.predict_proba(X).sum(axis=1), np.ones(len(y)))
    assert 1 not in model.predict(X)


@every_solver
@pytest.mark.parametrize("d", [2, 50])
def test_classes_of_one_row_fit(fit, solver, d):
    X, y = blobs(6, d, 5, gap=30)
    model = fit(X, y, solver=solver)
    close(model.predict_proba(X).sum(axis=1), np.ones(6))
    assert solver != "auto" or model.score(X, y) == 1


@pytest.mark.parametrize("d", [2, 50])
def test_data_without_a_discriminant_says_why(fit, d):
    X, y = blobs(9, d)
    for rows, labels, message in [
        (X, 0 * y, "at least 2 classes"),
        (X[:3], y[:3], "more than the number of classes"),
        (0 * X + 0.1, y, "constant"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(rows, labels).predict(X)


@pytest.mark.parametrize(
    "model", [LDA(), pylda.Fisherfaces(), pylda.Fisherfaces(classic=True)], ids=repr
)
def test_accuracy_holds_when_every_row_is_given_twice(model):
    X, y = blobs(200, 300, 5, gap=14)
    once = model.fit(X[:25], y[:25]).score(X[25:], y[25:])
    twice = model.fit(np.tile(X[:25], (2, 1)), np.tile(y[:25], 2)).score(X[25:], y[25:])
    assert twice >= once - 0.01 > 0.9


def test_automatic_pca_stops_at_the_rank_of_sw():
    X, y = blobs(*WIDE)
    model = pylda.DiscriminantProjection(pca="auto")
    once = model.fit(X, y).components_
    close(model.fit(np.tile(X, (2, 1)), np.tile(y, 2)).components_, once)


@tall_and_wide
@pytest.mark.parametrize("method", ["fit", "partial_fit", "predict", "transform"])
@pytest.mark.parametrize("kind", ["NaN", "infinity", "masked"])
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_a_bad_cell_is_located_and_the_model_survives(shape, method, kind, dtype):
    X, y = blobs(*shape)
    model = LDA().fit(X, y)
    before, bad = model.predict_proba(X), X.astype(dtype)
    bad[17, 3] = -np.inf if kind == "infinity" else np.nan
    arguments = [np.ma.masked_invalid(bad) if kind == "masked" else bad] + [y] * ("fit" in method)
    with pytest.raises(ValueError, match=f"{kind}.* at row 17, column 3"):
        getattr(model, method)(*arguments)
    np.testing.assert_array_equal(model.predict_proba(X), before)


@every_solver
@tall_and_wide
@pytest.mark.parametrize("as_bytes", [False, True])
def test_whole_weights_are_repeated_rows(fit, solver, shape, as_bytes):
    X, y = blobs(*shape)
    X, weights = pixels(X) if as_bytes else X, np.arange(len(y)) % 4
    y = np.where(np.arange(len(y)) == 0, 9, y)  # A class with no weight at all.
    model = fit(X, y, weights, solver=solver)
    repeated = LDA(solver).fit(X.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_array_equal(model.classes_, [0, 1, 2])
    close(model.predict_proba(X), repeated.predict_proba(X))


@pytest.mark.parametrize(
    "options", [{"shrinkage": "auto"}, {"priors": [0.2, 0.3, 0.5]}, {"covariance_estimator": OAS()}]
)
def test_whole_weights_are_repeated_rows_class_by_class(options):
    X, y = blobs()
    weights = np.arange(len(y)) % 4
    y[0] = 9
    repeated = LDA("lsqr", **options).fit(X.repeat(weights, axis=0), y.repeat(weights))
    close(LDA("lsqr", **options).fit(X, y, weights).predict_proba(X), repeated.predict_proba(X))


@tall_and_wide
def test_uniform_weights_that_sum_to_one_change_nothing(fit, shape):
    X, y = blobs(*shape)
    model = fit(X, y, np.full(len(y), 1 / len(y)), unbiased=True)
    close(model.predict_proba(X), LDA(unbiased=True).fit(X, y).predict_proba(X))


@pytest.mark.parametrize("types", [{0: bool}, {0: "boolean", 1: "Float64"}, {1: "Float32"}])
def test_tables_with_flags_or_nullable_columns_give_the_plain_result(types):
    X, y = blobs()
    X[:, 0], X[:, 1] = X[:, 0] > 0, X[:, 1].astype(np.float32)
    table = pd.DataFrame(X).astype(types)
    close(LDA().fit(table, y).predict_proba(table), LDA().fit(X, y).predict_proba(X))
    table.iloc[7, 1] = None
    with pytest.raises(ValueError, match="NaN at row 7, column 1"):
        LDA().fit(table, y)


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b"), ("string", "U")])
def test_nullable_labels_keep_their_kind(dtype, kind):
    X, y = blobs(c=2)
    labels = pd.Series(y).astype(dtype)
    assert LDA().fit(X, labels).predict(X).dtype.kind == kind
    labels[5] = pd.NA
    with pytest.raises(ValueError, match="row 5"):
        LDA().fit(X, labels)


def test_a_refit_leaves_nothing_of_the_old_fit():
    (X, y), estimator = blobs(), OAS()
    model = LDA("lsqr", covariance_estimator=estimator, store_covariance=True)
    model.fit(pd.DataFrame(X, columns=list("abcde")), y)
    assert model.coef_.shape == (3, 5)
    assert not hasattr(estimator, "covariance_")
    model.set_params(solver="svd", covariance_estimator=None).fit(X[:, :4], y)
    assert not hasattr(model, "feature_names_in_")
    close(model.coef_, LDA("svd").fit(X[:, :4], y).coef_)
    close(model.covariance_, Scatter(X[:, :4], y).within / len(y))


@tall_and_wide
@pytest.mark.parametrize(
    "container", [scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.coo_array]
)
def test_sparse_rows_give_the_dense_result(shape, container):
    X, y = blobs(*shape)
    X[X < 0.5] = 0
    close(LDA().fit(container(X), y).predict_proba(container(X)), LDA().fit(X, y).predict_proba(X))


def test_lists_tables_and_read_only_maps_give_the_same_result(tmp_path):
    X, y = blobs()
    expected = LDA().fit(X, y).predict_proba(X)
    np.save(tmp_path / "X.npy", X)
    labels = pd.Series(np.array(list("abc"))[y], dtype="category")
    for rows in X.tolist(), pd.DataFrame(X).astype("Float64"), np.load(tmp_path / "X.npy", "r"):
        close(LDA().fit(rows, labels).predict_proba(rows), expected)


@pytest.mark.parametrize("code", [999_999, -9_999_999, 99_999_999])
@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("duplicated", [False, True])
def test_a_missing_value_code_in_one_row_costs_no_direction(fit, code, dtype, duplicated):
    X, y = blobs(900, 8, gap=4)
    X = np.c_[X, X[:, :duplicated]].astype(dtype)
    clean = LDA().fit(X, y).score(X, y)
    X[450] = code
    model = fit(X, y)
    assert model.rank_ == 8
    assert model.score(X, y) > clean - 0.1
    if abs(code) < 1e7:  # Past that, Sw holds one digit of each direction: too few to compare.
        report = pylda.validate(model, X, y)
        assert report.ok, report


def test_a_missing_value_code_costs_a_projection_no_axis():
    X, y = blobs(900, 8, gap=4)
    X[450] = 999_999
    found, expected = pylda.DiscriminantProjection(2).fit(X, y), LDA("lsqr").fit(X, y)
    close(found.eigenvalues_, expected.eigenvalues_, 1e-4)


def test_the_rounding_of_a_dependent_float32_column_is_no_direction():
    X, y = load_iris(return_X_y=True)
    X = X.astype(np.float32)
    assert LDA().fit(np.c_[X, X[:, 0] + X[:, 1]], y).rank_ == 4


@pytest.mark.parametrize("shrinkage", [None, "auto"])
@pytest.mark.parametrize("size", [1e-17, 1e-20, 1e-30])
def test_least_squares_gives_a_column_of_round_off_no_weight(shrinkage, size):
    X, y = blobs()
    X = np.c_[X, size * np.random.default_rng(1).normal(size=len(y))]
    model = LDA("lsqr", shrinkage).fit(X, y)
    close(model.coef_, LinearDiscriminantAnalysis("lsqr", shrinkage).fit(X, y).coef_, 1e-8)
    assert pylda.validate(model, X, y).ok
    X[:, -1] += 9 * size * y  # Now it is a feature in tiny units.
    assert LDA("lsqr", shrinkage).fit(X, y).score(X, y) == 1
