"""The forms in which the core reads rows in place."""

import numpy as np
import pytest
import scipy.sparse
from helpers import blobs

from pylda import _core

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]

VALUES = _core.Output.values


def compressed(csr):
    return _core.SparseRows(csr.indptr, csr.indices, csr.data[None], csr.shape[1])


def within(x, y):
    return _core.accumulate(_core.LabelledRows(x, y, None, y.max() + 1, 0), False).within


def identity(d):
    return _core.LinearMap(np.zeros(d), np.eye(d), np.zeros(d))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("d", [1, 3, 31])
def test_every_finite_float16_is_widened_exactly(kernel, d, order):
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    X = np.asarray(np.resize(values[np.isfinite(values)], (64000 // d, d)), order=order)
    found = identity(d).apply(X, 0, VALUES)
    np.testing.assert_array_equal(found, X.astype(np.float32), strict=True)


def test_float16_rows_and_columns_are_fitted_as_float32_is(kernel):
    X, y = blobs(500, 19)
    X = X.astype(np.float16)
    expected = within(X.astype(np.float32), y)
    for x in X, np.asfortranarray(X), X[::-1].copy()[::-1], _core.Columns(list(X.T), True):
        np.testing.assert_array_equal(within(x, y), expected)


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_float16_is_named(kernel, value, name):
    X = np.full((40, 21), 65504, dtype=np.float16)
    out = np.empty_like(X)
    _core.copy_finite(X, out, 0)
    np.testing.assert_array_equal(out, X)
    X[33, 5] = value
    with pytest.raises(ValueError, match=f"{name} at row 33, column 5"):
        _core.copy_finite(X, out, 0)
    with pytest.raises(ValueError, match=f"{name} at row 33, column 5"):
        identity(21).apply(X, 0, VALUES)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("density", [0, 0.05])
def test_sparse_rows_are_fitted_as_dense_ones_are(dtype, density):
    X = scipy.sparse.random(700, 900, density, "csr", dtype, 0)
    y = np.arange(700) % 3
    assert len(compressed(X)) == 700
    np.testing.assert_array_equal(within(compressed(X), y), within(X.toarray(), y))


@pytest.mark.parametrize(
    ("starts", "columns", "message"),
    [
        ([0, 2], [1, 0], "sorted columns"),
        ([0, 2], [1, 1], "no duplicates"),
        ([0, 2], [0, 3], "outside its columns"),
        ([0, 2], [-1, 0], "outside its columns"),
        ([0, 3], [0, 1], "past its entries"),
    ],
)
def test_damaged_sparse_rows_are_refused(starts, columns, message):
    with pytest.raises(ValueError, match=message):
        within(_core.SparseRows(starts, columns, np.ones((1, 2)), 3), np.zeros(1, dtype=int))


def test_a_bad_sparse_value_is_named():
    X = np.eye(900, 7)
    X[801, 4] = np.nan
    x = compressed(scipy.sparse.csr_array(X))
    with pytest.raises(ValueError, match="NaN at row 801, column 4"):
        _core.SparseMap(identity(7)).apply(x, VALUES)
    with pytest.raises(ValueError, match="NaN at row 801, column 4"):
        within(x, np.arange(900) % 2)
