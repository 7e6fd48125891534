"""Single-precision outputs are as accurate on every row."""

import numpy as np
import pytest
from helpers import blobs

from pylda import LDA

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]


@pytest.mark.parametrize("method", ["transform", "decision_function"])
@pytest.mark.parametrize("unusual", [np.s_[:1], np.s_[:4], np.s_[np.arange(4000) % 50 > 0]])
def test_unusual_rows_do_not_vouch_for_those_that_cancel(kernel, method, unusual):
    X, y = blobs(4000, 64, 40)
    X[:, 1::2] = X[:, ::2] + 1e-4 * X[:, 1::2]
    apply = getattr(LDA("lsqr" if method == "decision_function" else "eigen").fit(X, y), method)
    # These break the dependence, so their outputs are huge and nothing in them cancels.
    X[unusual] = np.random.default_rng(1).normal(size=X[unusual].shape)
    X = X.astype(np.float32)
    found, expected = apply(X), apply(X.astype(np.float64))
    assert found.dtype == np.float32
    assert (abs(found - expected).max(axis=1) < 1e-5 * abs(expected).max(axis=1)).all()
