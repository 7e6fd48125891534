"""Applying a linear map, on every kernel and route, against NumPy."""

import numpy as np
import pytest
from helpers import LAYOUTS, blobs, close, typed
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from pylda import LDA, _core
from pylda._inputs.containers import as_rows
from pylda._model.linear_map import LinearMap

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]


def expected_scores(linear, X):
    return (X.astype(np.float64) - linear.centre) @ linear.weights.T + linear.offsets


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    n=st.integers(1, 20) | st.integers(190, 1100),
    d=st.integers(1, 40) | st.integers(250, 600),
    count=st.integers(1, 14) | st.integers(120, 300),
    dtype=st.sampled_from(["f8", "f4"]) | st.sampled_from(INTEGERS),
    layout=st.sampled_from(sorted(LAYOUTS.keys() - {"big-endian"})),
)
def test_every_output_matches_numpy(kernel, n, d, count, dtype, layout):
    rng = np.random.default_rng([n, d, count])
    X = LAYOUTS[layout](typed(rng.normal(size=(n + 1, d)), dtype)[:n])
    weights = rng.normal(size=(count, d)) / (d**0.5 * (X.std() or 1))
    linear = LinearMap(X.mean(axis=0, dtype=float), weights, rng.normal(size=count))
    scores, tolerance = expected_scores(linear, X), 1e-5 if dtype == "f4" else 1e-12
    logarithms = log_softmax(scores, axis=1)
    close(linear(as_rows(X)), scores, tolerance)
    close(linear(as_rows(X), _core.Output.probabilities), np.exp(logarithms), tolerance)
    np.testing.assert_allclose(
        linear(as_rows(X), _core.Output.log_probabilities), logarithms, 0, tolerance
    )
    np.testing.assert_array_equal(
        linear.classify(as_rows(X), np.arange(count)), scores.argmax(axis=1)
    )


@pytest.mark.parametrize("layout", ["c", "fortran", "strided"])
@pytest.mark.parametrize("dtype", INTEGERS)
def test_the_extremes_of_each_integer_type_are_read_exactly(kernel, dtype, layout):
    limits = np.iinfo(dtype)
    values = np.array([limits.min, limits.max, 1], dtype)
    X = LAYOUTS[layout](np.random.default_rng(0).choice(values, (19, 19)))
    np.testing.assert_array_equal(
        LinearMap(np.zeros(19), np.eye(19))(as_rows(X)), X.astype(np.float64)
    )


@pytest.mark.slow_when_emulated
@pytest.mark.parametrize("gap", [0.3, 3, 30, 3000])
@pytest.mark.parametrize("correlation", [0, 0.9, 0.9999])
@pytest.mark.parametrize(("d", "c"), [(300, 150), (520, 65)])
def test_posteriors_of_many_classes_in_float32_hold_five_digits(kernel, gap, correlation, d, c):
    rng, y = np.random.default_rng(0), np.arange(3000) % c
    noise = rng.normal(size=(3000, d)) * (1 - correlation) ** 0.5
    X = noise + rng.normal(size=(3000, 1)) * correlation**0.5
    # Classes come in close pairs, so that some posteriors are far from 0 and 1 at any gap.
    X += rng.normal(size=(75, d))[y // 2] * gap * noise.std() / d**0.5
    X = X.astype(np.float32)
    model = LDA().fit(X.astype(np.float64), y)
    expected = model.predict_proba(X.astype(np.float64))
    for layout in ("c", "fortran", "strided"):
        close(model.predict_proba(LAYOUTS[layout](X)), expected, 1e-5)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("units", [1e-30, 1, 1e30])
def test_single_precision_changes_no_prediction_in_any_units(kernel, dtype, units):
    X, y = blobs(2000, 64, 40, gap=3)
    X = (X * np.geomspace(1, units, 64)).astype(dtype)
    scorer = LDA().fit(X, y)._scorer(None)
    # Twins of each class that win or lose by less than float32 can tell.
    weights = np.vstack([scorer.weights, scorer.weights * (1 + 1e-9)])
    linear = LinearMap(scorer.centre, weights, np.tile(scorer.offsets, 2))
    expected = expected_scores(linear, X).argmax(axis=1)
    np.testing.assert_array_equal(linear.classify(as_rows(X), np.arange(80)), expected)


def test_a_class_that_cannot_be_is_never_chosen_and_hides_no_nan(kernel):
    X, y = blobs(900, 300, 130)
    X = X.astype(np.float32)
    model = LDA(priors=np.r_[0, np.full(129, 1 / 129)]).fit(X, y)
    assert 0 not in model.predict(X)
    assert not model.predict_proba(X)[:, 0].any()
    X[700, 299] = np.nan
    for method in (model.predict, model.predict_proba, model.transform):
        with pytest.raises(ValueError, match="NaN at row 700, column 299"):
            method(X)


@pytest.mark.parametrize("dependence", [1, 1e-1, 3e-2, 1e-2, 1e-3])
@pytest.mark.parametrize(("d", "c"), [(16, 14), (64, 40), (300, 15)])
@pytest.mark.parametrize("on", [np.s_[::2], np.s_[:1]], ids=["in pairs", "all on one"])
def test_nearly_dependent_float32_features_project_to_five_digits(kernel, dependence, d, c, on):
    X, y = blobs(4000, d, c)
    X[:, 1::2] = X[:, on] + dependence * X[:, 1::2]
    X = X.astype(np.float32)
    model = LDA().fit(X, y)
    for method in (model.transform, model.decision_function):
        close(method(X), method(X.astype(np.float64)), 1e-5)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "?"])
@pytest.mark.parametrize("c", [2, 7, 40])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_sparse_rows_are_scored_as_dense_ones(kernel, monkeypatch, dtype, c, offset):
    X, y = blobs(900, 60, c, gap=8)
    X = np.where(abs(X) > 3, X, 0)
    X[:, 0] += offset
    X = X.astype(dtype)
    model = LDA(priors=np.r_[c == 2, np.ones(c - 1)] / (c - (c > 2))).fit(X, y)
    monkeypatch.setattr("pylda._inputs.rows.BLOCK_BYTES", 50_000)
    for method in (model.transform, model.predict_proba, model.decision_function, model.predict):
        found, expected = method(csr_array(X)), method(X)
        assert found.dtype == expected.dtype
        close(found, expected, 1e-5 if dtype == "f4" else 1e-10)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    n=st.integers(1, 20) | st.integers(500, 9000),
    d=st.integers(1, 90),
    count=st.integers(1, 60) | st.integers(120, 300),
    index=st.sampled_from(["i4", "i8"]),
)
def test_unsorted_and_repeated_sparse_entries_match_numpy(kernel, n, d, count, index):
    rng = np.random.default_rng([n, d, count])
    starts = np.r_[0, rng.integers(0, d // 4 + 2, n).cumsum()].astype(index)
    columns = rng.integers(d, size=starts[-1]).astype(index)
    X = csr_array((rng.normal(size=starts[-1]), columns, starts), (n, d))
    linear = LinearMap(rng.normal(size=d), rng.normal(size=(count, d)), rng.normal(size=count))
    scores = expected_scores(linear, X.toarray())
    close(linear(as_rows(X)), scores, 1e-12)
    np.testing.assert_array_equal(linear.classify(as_rows(X), np.arange(count)), scores.argmax(1))


@pytest.mark.parametrize(
    ("part", "value"), [("indices", -1), ("indices", 40), ("indptr", -1), ("indptr", 999)]
)
def test_a_damaged_sparse_matrix_is_refused(part, value):
    X = csr_array(np.eye(300, 40))
    getattr(X, part)[7] = value
    with pytest.raises(ValueError, match="sparse matrix is damaged"):
        LDA().fit(*blobs(300, 40)).predict(X)


def test_a_bad_value_in_sparse_rows_is_placed():
    X = np.eye(300, 40)
    model = LDA().fit(*blobs(300, 40))
    X[250, 3] = np.inf
    with pytest.raises(ValueError, match="infinity at row 250, column 3"):
        model.predict(csr_array(X))


@pytest.mark.parametrize("cosine", [False, True])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(
    size=st.integers(1, 300),
    width=st.integers(1, 40),
    n=st.integers(1, 60),
    count=st.integers(1, 6),
)
def test_matches_are_those_of_a_full_search(kernel, cosine, size, width, n, count):
    rng = np.random.default_rng([size, width, n])
    # So far out that products alone could not tell the points apart.
    points = rng.normal(size=(size, width)) + (0 if cosine else 1e8)
    probes = (
        points[rng.integers(size, size=n)]
        + rng.normal(size=(n, width)) * (np.arange(n) % 2)[:, None]
    )
    groups, group_count = np.arange(size) // 3, (size + 2) // 3
    every = cdist(probes, points, "cosine" if cosine else "euclidean")
    expected = np.minimum.reduceat(every, np.arange(0, size, 3), axis=1)
    count = min(count, group_count)
    found, distances = _core.Matcher(points, cosine).nearest(probes, groups, group_count, count)
    for wanted in np.sort(expected)[:, :count], np.take_along_axis(expected, found, axis=1):
        np.testing.assert_allclose(distances, wanted, 1e-12, 1e-15)
    assert not distances[::2, 0].any()
