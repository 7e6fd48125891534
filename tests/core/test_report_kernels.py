"""The kernels of distances and of Box's M, over sizes, types, layouts and thread counts."""

import numpy as np
import pytest
from helpers import LAYOUTS, blobs, close, typed

from pylda import LDA, _core
from pylda._runtime import threads

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]


@pytest.fixture(params=[1, 3])
def thread_count(request, monkeypatch):
    monkeypatch.setattr(threads, "thread_limit", lambda: request.param)


@pytest.mark.parametrize("dtype", ["u1", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    ("n", "d", "c", "probes"),
    [(9, 1, 2, 1), (40, 17, 3, 256), (33, 130, 5, 769), (300, 65, 14, 1025)],
)
def test_distances_match_numpy(thread_count, dtype, n, d, c, probes):
    X, y = blobs(n + probes, d, c, seed=n)
    X = typed(X, dtype)
    exact = X.astype(np.float64)
    model = LDA(shrinkage=0.2).fit(exact[:n], y[:n])
    whitener = np.linalg.inv(np.linalg.cholesky(model.covariance_)).T
    expected = (((exact[n:] @ whitener)[:, None] - model.means_ @ whitener) ** 2).sum(axis=2)
    for layout in LAYOUTS.values():
        close(model.mahalanobis(layout(X[n:])), expected)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize(("n", "d", "c"), [(12, 1, 2), (100, 17, 3), (2100, 65, 2)])
def test_box_m_matches_numpy(thread_count, dtype, n, d, c):
    X, y = blobs(n, d, c, seed=n)
    X, freedom = typed(X, dtype), np.bincount(y) - 1
    each = np.array([np.atleast_2d(np.cov(X[y == k].T.astype(float))) for k in range(c)])
    pooled = np.average(each, axis=0, weights=freedom)
    expected = freedom @ (np.linalg.slogdet(pooled)[1] - np.linalg.slogdet(each)[1])
    for rows in (X, np.asfortranarray(X)):
        close(_core.box_m(_core.LabelledRows(rows, y, None, c, 0)), expected)


def test_box_m_needs_regular_classes():
    X, y = blobs()
    for rows, classes in [(X[:15], 3), (X, 4), (np.c_[X, X[:, 0] + X[:, 1]], 3)]:
        assert _core.box_m(_core.LabelledRows(rows, y[: len(rows)], None, classes, 0)) is None
