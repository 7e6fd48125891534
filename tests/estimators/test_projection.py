import numpy as np
import pytest
from helpers import TALL, WIDE, blobs, close, pixels
from hypothesis import given
from hypothesis import strategies as st

from pylda import LDA, DiscriminantProjection, Scatter, reference

pytestmark = pytest.mark.sanitizer

CRITERIA = ["ratio", "inverse_ratio", "margin", "trace_ratio"]
every_criterion = pytest.mark.parametrize("criterion", CRITERIA)


def scatters_along(W, X, y):
    _, within, between = reference.scatter(X, y)
    return W.T @ within @ W, W.T @ between @ W


@given(
    shape=st.sampled_from([(200, 6, 4), (24, 60, 4), (40, 38, 5), (90, 3, 6)]),
    criterion=st.sampled_from(CRITERIA),
    cure=st.sampled_from([{}, {"ridge": 2.5}, {"pca": "auto"}, {"pca": 3}, {"pca": 3, "ridge": 1}]),
    k=st.integers(1, 3),
    seed=st.integers(0, 99),
)
def test_axes_match_the_reference(shape, criterion, cure, k, seed):
    X, y = blobs(*shape, seed)
    model = DiscriminantProjection(k, criterion, **cure).fit(X, y)
    close(model.components_.T, reference.projection(X, y, k, criterion, **cure), 1e-7)


@every_criterion
def test_priors_weigh_both_scatters(criterion):
    (X, y), priors = blobs(), [0.7, 0.2, 0.1]
    model = DiscriminantProjection(2, criterion, priors=priors).fit(X, y)
    close(model.components_.T, reference.projection(X, y, 2, criterion, priors=priors))


@every_criterion
def test_the_criterion_value_follows_its_definition(criterion):
    X, y = blobs()
    model = DiscriminantProjection(2, criterion).fit(X, y)
    within, between = scatters_along(model.components_.T, X, y)
    expected = {
        "ratio": np.linalg.det(between) / np.linalg.det(within),
        "inverse_ratio": np.linalg.det(within) / np.linalg.det(between),
        "margin": np.trace(between - within),
        "trace_ratio": np.trace(between) / np.trace(within),
    }
    close(model.criterion_value_, expected[criterion])


@given(
    shape=st.sampled_from([(150, 8, 4), (20, 50, 3)]), k=st.integers(3, 6), seed=st.integers(0, 99)
)
def test_the_trace_ratio_is_optimal(shape, k, seed):
    X, y = blobs(*shape, seed)
    model = DiscriminantProjection(k, "trace_ratio").fit(X, y)
    span = np.linalg.svd(X - X.mean(axis=0))[2][: min(len(X) - 1, X.shape[1])].T
    within, between = scatters_along(span, X, y)
    top = np.linalg.eigvalsh(between - model.criterion_value_ * within)[-k:]
    assert abs(top.sum()) < 1e-9 * np.trace(between)
    close(model.components_ @ model.components_.T, np.eye(k))


@given(seed=st.integers(0, 99), k=st.integers(1, 3))
def test_the_trace_ratio_is_never_below_that_of_the_ratio_axes(seed, k):
    X, y = blobs(100, 7, 4, seed)
    axes = np.linalg.qr(DiscriminantProjection(k).fit(X, y).components_.T)[0]
    within, between = scatters_along(axes, X, y)
    best = DiscriminantProjection(k, "trace_ratio").fit(X, y).criterion_value_
    assert best >= np.trace(between) / np.trace(within) * (1 - 1e-12)


def test_an_infinite_trace_ratio_takes_axes_from_the_null_space():
    X, y = blobs(*WIDE)
    model = DiscriminantProjection(2, "trace_ratio").fit(X, y)
    assert model.criterion_value_ == np.inf
    close(scatters_along(model.components_.T, X, y)[0], np.zeros((2, 2)))


@every_criterion
def test_constant_and_repeated_columns_do_not_win(criterion):
    X, y = blobs()
    X = np.c_[X, np.full(len(y), 0.1), X[:, 0]]
    model = DiscriminantProjection(2, criterion).fit(X, y)
    close(model.components_.T, reference.projection(X, y, 2, criterion))
    assert not model.components_[:, 5].any()


def test_the_ratio_does_not_depend_on_units():
    X, y = blobs()
    scaled = X * np.logspace(-9, 9, 5)
    scores = DiscriminantProjection(whiten=True).fit(scaled, y).transform(scaled)
    close(np.abs(scores), np.abs(LDA().fit(X, y).transform(X)))


def test_a_singular_sw_gets_the_default_solvers_axes():
    X, y = blobs(*WIDE)
    model = DiscriminantProjection(whiten=True).fit(X, y)
    close(model.transform(X), LDA().fit(X, y).transform(X))
    assert model.shrinkage_ > 0


def test_axes_solve_the_generalized_problem_and_not_a_symmetrised_one():
    X, y = blobs()
    X = X @ np.triu(np.ones((5, 5)))
    scatter, model = Scatter(X, y), DiscriminantProjection().fit(X, y)
    W = model.components_.T
    close(scatter.between @ W, scatter.within @ W * model.eigenvalues_)


def test_between_class_scatter_is_an_outer_product():
    X, y = blobs(301, 4, 2)
    gap = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    close(Scatter(X, y).between, 151 * 150 / 301 * np.outer(gap, gap))


def test_the_ridge_goes_on_the_diagonal_alone():
    X, y = blobs()
    scatter, model = Scatter(X, y), DiscriminantProjection(ridge=50).fit(X, y)
    W = model.components_.T
    close(scatter.between @ W, (scatter.within + 50 * np.eye(5)) @ W * model.eigenvalues_)


@pytest.mark.parametrize("whiten", [False, True])
def test_a_full_set_of_axes_reconstructs_exactly(whiten):
    X, y = blobs(200, 3, 4)
    X = X @ np.triu(np.ones((3, 3))) + 40
    model = DiscriminantProjection(whiten=whiten).fit(X, y)
    close(model.inverse_transform(model.transform(X)), X)


@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_8_bit_pixels_are_widened(shape):
    X, y = blobs(*shape)
    X, model = pixels(X), DiscriminantProjection(criterion="margin")
    close(model.fit_transform(X, y), model.fit_transform(X.astype(float), y))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 3}, "from 1 to 2"),
        ({"n_components": 6, "criterion": "margin"}, "from 1 to 5"),
        ({"n_components": 0}, "at least 1"),
        ({"ridge": -1}, "at least 0"),
        ({"pca": 6}, "from 1 to 5"),
        ({"criterion": "best"}, "'ratio', 'inverse_ratio', 'margin', 'trace_ratio'"),
    ],
)
def test_impossible_requests_give_the_allowed_range(options, message):
    with pytest.raises(ValueError, match=message):
        DiscriminantProjection(**options).fit(*blobs())


@pytest.mark.parametrize("criterion", ["ratio", "inverse_ratio", "trace_ratio"])
@pytest.mark.parametrize("exponent", [0, 9])
@pytest.mark.parametrize("digits", [5, 20])
def test_a_derived_column_gives_no_axis_of_rounding_errors(criterion, exponent, digits):
    X, y = blobs()
    wider = np.c_[X, (X[:, 0] / 2.54).round(digits)] * np.logspace(-exponent, exponent, 6)
    model = DiscriminantProjection(1, criterion).fit(wider, y)
    quotient = Scatter(model.transform(wider), y).rayleigh_quotient([1])
    close(quotient, LDA().fit(X, y).eigenvalues_[0], 1e-5)
    assert 0 < model.criterion_value_ < np.inf
