"""Every kernel against NumPy, over shapes, types and layouts."""

import numpy as np
import pytest
from helpers import LAYOUTS, blobs, close, typed
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pylda
from pylda import LDA, Scatter, reference

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]

DTYPES = ["f8", "f4", "f2", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "?", "g"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    n=st.integers(8, 700),
    d=st.integers(1, 70),
    c=st.integers(2, 7),
    dtype=st.sampled_from(DTYPES),
    layout=st.sampled_from(list(LAYOUTS)),
    weighted=st.booleans(),
)
def test_scatter_and_model_match_the_reference(kernel, n, d, c, dtype, layout, weighted):
    X, y = blobs(n + c, d, c, seed=n)
    X = LAYOUTS[layout](typed(X, dtype))
    weights = np.random.default_rng(d).uniform(0.1, 3, len(y)) if weighted else None
    scatter = Scatter(X, y, weights)
    expected = reference.scatter(X, y, weights)
    for found, wanted in zip(
        (scatter.means, scatter.within, scatter.between), expected, strict=True
    ):
        close(found, wanted, 1e-12)
    report = pylda.validate(LDA().fit(X, y, weights), X, y, weights)
    assert report.ok, report


@pytest.mark.slow_when_emulated
@pytest.mark.parametrize("shape", [(9000, 33), (5000, 210), (1500, 610), (420, 3001)])
@pytest.mark.parametrize("dtype", ["f8", "f4", "u1"])
def test_inputs_large_enough_for_threads_match_the_reference(kernel, shape, dtype):
    X, y = blobs(*shape, 13)
    X = typed(X, dtype)
    report = pylda.validate(LDA().fit(X, y), X, y)
    assert report.ok, report


@pytest.mark.parametrize("d", [1, 15, 16, 49, 200])
def test_8_bit_scatter_is_exact(kernel, d):
    # Each row comes with its opposite, so the means are whole and Sw is a matrix of integers.
    half = np.random.default_rng(d).choice([0, 1, 127, 128, 254], (1301, d))
    X, y = np.vstack([half, 254 - half, np.full((999, d), 255)]), np.repeat([0, 1], [2602, 999])
    expected = 2 * (half - 127).T @ (half - 127)
    np.testing.assert_array_equal(Scatter(X.astype(np.uint8), y).within, expected)


@pytest.mark.slow_when_emulated
def test_8_bit_sums_past_32_bits_are_exact(kernel):
    n = 36_000_000
    X = np.full((n, 2), 254, dtype=np.uint8)
    X[::2, 0] = 0
    scatter = Scatter(X, np.zeros(n, dtype=np.int8))
    np.testing.assert_array_equal(scatter.means, [[127, 254]])
    np.testing.assert_array_equal(scatter.within, [[n * 127**2, 0], [0, 0]])


@pytest.mark.parametrize("dependence", [1, 1e-1, 1e-2, 1e-3])
def test_single_precision_is_used_only_where_it_is_accurate(kernel, dependence):
    X, y = blobs(20000, 64, 4)
    X[:, 1::2] = X[:, ::2] + dependence * X[:, 1::2]
    X = X.astype(np.float32)
    close(LDA().fit(X, y).predict_proba(X), reference.lda(X, y).posteriors(X), 1e-5)


@pytest.mark.parametrize("size", [1e-25, 1e25])
def test_float32_rows_whose_products_leave_float32_are_right(kernel, size):
    X, y = blobs(3000, 64, 4)
    X = (X * size).astype(np.float32)
    close(LDA().fit(X, y).predict_proba(X), reference.lda(X, y).posteriors(X), 1e-5)


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1"])
@pytest.mark.parametrize(("d", "c"), [(3, 70), (40, 41), (130, 150), (700, 30)])
def test_many_classes_are_predicted_as_the_reference_does(kernel, dtype, d, c):
    X, y = blobs(8 * c + 5, d, c, gap=4)
    X = typed(X, dtype)
    model, expected = LDA().fit(X, y), reference.lda(X, y).posteriors(X)
    close(model.predict_proba(X), expected, 1e-5 if dtype == "f4" else 1e-9)
    np.testing.assert_array_equal(model.predict(X), expected.argmax(axis=1))
    np.testing.assert_array_equal(model.predict(X[:1]), expected[:1].argmax(axis=1))


def test_an_outlier_in_the_first_row_costs_no_digits(kernel):
    X, y = blobs(200_000, 3, 2)
    X[0] = 1e4
    close(Scatter(X, y).within, reference.scatter(X, y)[1], 1e-13)


def test_an_unknown_kernel_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="Choose from: portable"):
        pylda.kernels.use("sse9")


@pytest.mark.parametrize("correlation", [0, 0.5, 0.7, 0.8, 0.9, 0.98])
@pytest.mark.parametrize("shape", [(20000, 50), (3000, 200)])
def test_single_precision_stays_accurate_on_correlated_features(kernel, correlation, shape):
    rng, y = np.random.default_rng(2), np.arange(shape[0]) % 3
    X = (
        rng.normal(size=shape) * (1 - correlation) ** 0.5
        + rng.normal(size=(shape[0], 1)) * correlation**0.5
    )
    X = (X + 0.1 * rng.normal(size=(3, shape[1]))[y]).astype(np.float32)
    close(LDA().fit(X, y).predict_proba(X), reference.lda(X, y).posteriors(X), 1e-5)


def test_close_calls_in_float32_are_decided_in_double_precision(kernel):
    X, y = blobs(4000, 64, 40, gap=3)
    X = (X + 1e4 * (y == 0)[:, None]).astype(np.float32)
    model = LDA().fit(X, y)
    np.testing.assert_array_equal(model.predict(X), model.predict(X.astype(np.float64)))


@given(d=st.integers(5, 90), c=st.integers(3, 20), solver=st.sampled_from(["svd", "lsqr"]))
def test_tall_rows_with_too_few_degrees_of_freedom_match_the_reference(d, c, solver):
    X, y = blobs(max(d, c) + 2, d, c, seed=d)
    model = LDA(solver).fit(X, y)
    report = pylda.validate(model, X, y)
    assert report.ok, report
    assert model.rank_ == min(d, len(X) - c)
