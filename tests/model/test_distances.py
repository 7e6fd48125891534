import gc
import weakref

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats
from helpers import SOLVERS, TALL, WIDE, blobs, close, streamed
from scipy.spatial.distance import cdist
from sklearn.covariance import LedoitWolf

import pylda
from pylda import LDA, _core
from pylda._estimators.base import learned_by

pytestmark = pytest.mark.sanitizer


def expected_distances(model, X):
    return cdist(X, model.means_, "mahalanobis", VI=np.linalg.inv(model.covariance_)) ** 2


@pytest.mark.parametrize("shape", [TALL, WIDE, (12, 5, 3)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shrinkage": 1.0},
        {"solver": "eigen", "shrinkage": 0.2, "priors": [0.6, 0.3, 0.1]},
        {"solver": "lsqr", "shrinkage": "auto"},
        {"solver": "lsqr", "covariance_estimator": LedoitWolf()},
    ],
)
def test_distances_are_those_of_the_models_covariance(shape, options):
    n, d, c = shape
    X, y = blobs(n + 9, d, c)
    model = LDA(**options).fit(X[:n], y[:n])
    close(model.mahalanobis(X), expected_distances(model, X), 1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
def test_distances_give_the_posteriors(solver):
    X, y = blobs()
    model = LDA(solver).fit(X, y)
    odds = np.exp(-model.mahalanobis(X) / 2) * model.priors_
    close(odds / odds.sum(axis=1, keepdims=True), model.predict_proba(X))


@pytest.mark.parametrize("method", ["mahalanobis", "typicality"])
def test_offsets_units_and_redundant_columns_change_nothing(method):
    X, y = blobs()
    expected = getattr(LDA().fit(X, y), method)(X)
    redundant = np.c_[X, X[:, 0] - X[:, 1], np.full(len(X), 0.1)]
    for changed in (X + 1e7, X * np.geomspace(1e-9, 1e9, 5), redundant):
        close(getattr(LDA().fit(changed, y), method)(changed), expected, 1e-7)


def test_a_far_class_leaves_near_distances_exact():
    X, y = blobs()
    far = X + 1e6 * (y == 0)[:, None]
    near, found = (LDA().fit(rows, y).mahalanobis(rows) for rows in (X, far))
    close(found[np.arange(300), y], near[np.arange(300), y], 1e-8)


@pytest.mark.parametrize("container", [scipy.sparse.csr_array, pd.DataFrame, da.from_array])
def test_every_container_gives_the_same_distances(container):
    X, y = blobs()
    model = LDA().fit(X, y)
    close(np.asarray(model.mahalanobis(container(X))), model.mahalanobis(X))
    close(np.asarray(model.typicality(container(X))), model.typicality(X))


def test_wide_rows_need_no_square_of_their_width():
    X, y = blobs(12, 200_000)
    model = LDA().fit(X[:9], y[:9])
    assert model.mahalanobis(X[9:]).min() > model.mahalanobis(X[:9])[np.arange(9), y[:9]].max()


def test_the_decomposition_is_made_once_and_goes_with_the_fit(monkeypatch):
    made, kernel = [], _core.Mahalanobis
    monkeypatch.setattr(_core, "Mahalanobis", lambda *given: made.append(1) or kernel(*given))
    X, y = blobs()
    model = LDA().fit(X[:150], y[:150])
    for method in (model.mahalanobis, model.typicality) * 2:
        method(X)
    assert len(made) == 1
    old = weakref.ref(learned_by(model))
    close(model.partial_fit(X[150:], y[150:]).mahalanobis(X), LDA().fit(X, y).mahalanobis(X))
    gc.collect()
    assert old() is None


def test_a_class_without_rows_is_infinitely_far():
    X, y = blobs()
    model = LDA().partial_fit(X, y, classes=[-1, 0, 1, 2])
    assert np.isinf(model.mahalanobis(X)[:, 0]).all()
    close(model.typicality(X), np.c_[np.zeros(300), LDA().fit(X, y).typicality(X)])
    assert model.summary(X, y).groups == ["0", "1", "2"]


@pytest.mark.parametrize("options", [{}, {"shrinkage": 0, "unbiased": True}, {"solver": "svd"}])
def test_typicality_is_uniform_on_noise(options):
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [2, 4, 8])
    studies = rng.normal(size=(1500, len(y) + 1, 6))
    found = np.vstack([LDA(**options).fit(X[1:], y).typicality(X[:1]) for X in studies])
    assert scipy.stats.kstest(found, "uniform").pvalue.min() > 0.01


def test_typicality_flags_what_the_posteriors_cannot():
    X, y = blobs()
    model = LDA().fit(X, y)
    giant = 50 * model.means_[:1]
    assert model.predict_proba(giant).max() > 0.999
    assert model.typicality(giant).max() < 1e-20


def test_what_cannot_be_computed_is_refused_with_the_reason(tmp_path):
    X, y = blobs(*WIDE)
    model = LDA().fit(X, y)
    with pytest.raises(ValueError, match="without shrinkage"):
        model.typicality(X)
    with pytest.raises(ValueError, match="without shrinkage"):
        LDA().fit(X, y, sample_weight=np.full(30, 100)).typicality(X)
    pylda.save(model, tmp_path / "model.npz")
    bare = pylda.load(tmp_path / "model.npz")
    with pytest.raises(ValueError, match="resumable"):
        bare.mahalanobis(X)
    assert not hasattr(bare, "patterns_")
    X[3, 7] = np.nan
    with pytest.raises(ValueError, match="row 3, column 7"):
        model.mahalanobis(X)


@pytest.mark.parametrize("shape", [TALL, WIDE, (300, 5, 2)])
def test_patterns_are_the_covariance_of_features_and_scores(shape):
    X, y = blobs(*shape)
    model, d = streamed(LDA(), X, y), shape[1]
    close(model.patterns_, np.cov(X.T, model.decision_function(X).T)[d:, :d])
    assert model.patterns_.shape == model.coef_.shape
