"""A seeded sweep over the edges of blocks, vectors and threads' shares.

A kernel that overruns a buffer often still gives the right answer, so CI runs this under
AddressSanitizer.
"""

import os

import numpy as np
import pandas as pd
import pytest
from helpers import LAYOUTS, blobs, close, portraits, typed
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import pylda
from pylda import LDA, Fisherfaces, Scatter, _core, reference
from pylda._estimators.lda import options_of
from pylda._evaluation.duplicates import find_first_copies
from pylda._inputs.labels import as_labels
from pylda._model.covariance import kernel_options
from pylda._runtime import threads

pytestmark = [pytest.mark.sanitizer, pytest.mark.race, pytest.mark.emulated]

SEEDS = range(int(os.environ.get("PYLDA_SWEEP_SEEDS", 12)))
DTYPES = ["f8", "f4", "f2", "u1", "i2", "i8"]
THREADS = [1, 2, 3, 4, 7, 13, 16, 33, 64]
#: The widths of vectors and tiles, and the sizes of blocks, panels and tasks.
EDGES = [4, 8, 16, 24, 48, 96, 128, 144, 192, 240, 256, 384, 480, 512, 768, 1024]


def as_frame(X):
    """Each column is an array of its own."""
    return pd.DataFrame({j: X[:, j].copy() for j in range(X.shape[1])}, copy=False)


def as_sparse(X):
    return csr_array(X.astype(np.float32) if X.dtype == np.float16 else X)


CONTAINERS = [*LAYOUTS.values(), as_frame, as_sparse]


@pytest.fixture(params=SEEDS)
def rng(request, kernel, monkeypatch):
    """A generator for each seed and kernel, with a number of threads drawn from it."""
    rng = np.random.default_rng([request.param, *kernel.encode()])
    count = pick(rng, THREADS)
    monkeypatch.setattr(threads, "thread_limit", lambda: count)
    with threadpool_limits(1):  # NumPy's idle threads would spin beside ours.
        yield rng


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def near_an_edge(rng, most):
    edge = pick(rng, [edge for edge in EDGES if edge <= most])
    return max(1, edge + pick(rng, [-1, 0, 1, 7, 8, 9]))


def tolerance_for(X):
    return 1e-5 if X.dtype in (np.float32, np.float16) else 1e-9


def check_linear_map(X, x, count, rng):
    """`x` is X in the form that the core is given."""
    d = X.shape[1]
    centre, offsets = X.mean(axis=0, dtype=float), rng.normal(size=count)
    weights = rng.normal(size=(count, d)) / (d**0.5 * (X.std(dtype=float) or 1))
    linear, scores = _core.LinearMap(centre, weights, offsets), (X - centre) @ weights.T + offsets
    posteriors = np.exp(log_softmax(scores, axis=1))
    close(linear.apply(x, 0, _core.Output.values), scores, tolerance_for(X))
    close(linear.apply(x, 0, _core.Output.probabilities), posteriors, tolerance_for(X))
    np.testing.assert_array_equal(linear.classify(x, 0, np.arange(count)), scores.argmax(axis=1))


@pytest.mark.parametrize("count", [1, 4, 13, 64])
@pytest.mark.parametrize("last", [1, 8, 9])
def test_a_last_task_of_a_few_rows_is_scored_within_its_block(kernel, monkeypatch, count, last):
    monkeypatch.setattr(threads, "thread_limit", lambda: count)
    # Tasks are multiples of 16 rows. One thread takes 16 blocks of 48 at a time.
    n = 47 * 768 + last if count == 1 else 192 + last
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 24 if count == 1 else 300)).astype(np.float32)
    weights = rng.normal(size=(1000, X.shape[1]))
    linear = _core.LinearMap(np.zeros(X.shape[1]), weights, np.zeros(1000))
    found = linear.classify(X, 0, np.arange(1000))
    np.testing.assert_array_equal(found[-100:], (X[-100:] @ weights.T).argmax(axis=1))


def test_linear_maps_match_numpy(rng):
    for _ in range(4):
        n, d = near_an_edge(rng, 1024), near_an_edge(rng, 256)
        count = pick(rng, [1, 2, 6, 7, 12, 13, 65, 130, 400])
        X = typed(rng.normal(size=(n, d)), pick(rng, DTYPES))
        columns = _core.Columns([column.copy() for column in X.T], tolerance_for(X) == 1e-5)
        forms = [X, np.asfortranarray(X), LAYOUTS["strided"](X), LAYOUTS["unaligned"](X), columns]
        check_linear_map(X, pick(rng, forms), count, rng)


def test_scatter_matrices_match_numpy(rng):
    n, d = near_an_edge(rng, 1024) + pick(rng, [0, 1024, 3072]), near_an_edge(rng, 192)
    X, y = blobs(n, d, min(n, pick(rng, [1, 2, 9, 40])), rng.integers(99))
    X = typed(X, pick(rng, DTYPES))
    weights = pick(rng, [None, rng.uniform(0.1, 3, n)])
    found = Scatter(pick(rng, CONTAINERS)(X), y, weights)
    means, within, _ = reference.scatter(X, y, weights)
    close(found.means, means, 1e-12)
    close(found.within, within, 1e-12)


def test_models_match_numpy(rng):
    c = pick(rng, [2, 3, 14, 70])
    n, d = 2 * c + near_an_edge(rng, 384), near_an_edge(rng, 384)
    X, y = blobs(n + near_an_edge(rng, 480), d, c, rng.integers(99), gap=4)
    X, container = typed(X, pick(rng, DTYPES)), pick(rng, CONTAINERS)
    options = pick(rng, [{"shrinkage": 0.2}, {"solver": "eigen", "shrinkage": "auto"}])
    model, probes = LDA(**options).fit(container(X[:n]), y[:n]), container(X[n:])
    expected = reference.lda(X[:n], y[:n], **options).posteriors(X[n:])
    close(model.predict_proba(probes), expected, tolerance_for(X))
    np.testing.assert_array_equal(model.predict(probes), expected.argmax(axis=1))
    projected = model.transform(probes)
    origin = model.transform(np.zeros((1, d)))
    axes = model.scalings_[:, : projected.shape[1]]
    close(projected, X[n:] @ axes + origin, tolerance_for(X))


def test_leave_one_out_matches_refits(rng):
    n, d = 9 + near_an_edge(rng, 24), near_an_edge(rng, 48)
    X, y = blobs(n, d, 3, rng.integers(99))
    X = typed(X, pick(rng, DTYPES))
    found = pylda.leave_one_out(LDA(shrinkage=0.2), pick(rng, CONTAINERS)(X), y)
    close(found, reference.leave_one_out(X, y, shrinkage=0.2), max(1e-8, tolerance_for(X)))


def test_faces_are_ranked_as_a_full_search_ranks_them(rng):
    people, shape = pick(rng, [3, 9, 17]), (pick(rng, [15, 16, 17]), pick(rng, [16, 23]))
    images, y = portraits(people, 4, shape, rng.integers(99))
    images = images.astype(pick(rng, ["u1", "f2", "f4", "f8"]))
    model = Fisherfaces(classic=True).fit(images[::2], y[::2])
    probes = np.resize(images[1::2], (near_an_edge(rng, 256), *shape))
    distances = cdist(model.transform(probes), model.transform(images[::2]))
    np.testing.assert_array_equal(model.predict(probes), y[::2][distances.argmin(axis=1)])
    close(model.rank(probes).distances[:, 0], distances.min(axis=1), 1e-5)


def test_eigenproblems_match_numpy(rng):
    order = near_an_edge(rng, 384)
    a, b = rng.normal(size=(2, order, order))
    A, B = a + a.T, b @ b.T + order * np.eye(order)
    count = pick(rng, [1, (order + 1) // 2, order])
    values, vectors = pylda.generalized_eigh(A, B, count)
    close(values, reference.generalized_eigh(A, B, count)[0], 1e-12)
    close(A @ vectors, B @ vectors * values, 1e-12)


def test_eigenproblems_of_low_rank_match_numpy(rng):
    order = 48 + near_an_edge(rng, 256)
    h, b = rng.normal(size=(pick(rng, [1, 7, 16]), order)), rng.normal(size=(order, order))
    A, B = h.T @ h, b @ b.T + order * np.eye(order)
    values, vectors = pylda.generalized_eigh(A, B, pick(rng, [1, 9, order]))
    close(values, reference.generalized_eigh(A, B, len(values))[0], 1e-12)
    close(A @ vectors, B @ vectors * values, 1e-12)


def test_the_rule_for_few_rows_matches_numpy(rng):
    c, d = pick(rng, [2, 9, 50]), near_an_edge(rng, 256)
    X, y = blobs(c + near_an_edge(rng, 256), d, c, rng.integers(99), gap=4)
    X, copies = typed(X, pick(rng, DTYPES)), rng.integers(1, pick(rng, [2, 4]), len(y))
    X, y, container = X.repeat(copies, axis=0), y.repeat(copies), pick(rng, CONTAINERS)
    cut = rng.integers(1, len(y))
    model = LDA().fit_scatter(Scatter(container(X[:cut]), y[:cut]) + Scatter(X[cut:], y[cut:]))
    close(model.predict_proba(X), reference.lda(X, y).posteriors(X), tolerance_for(X))


def test_wide_bytes_match_numpy(rng):
    n, d = 96 + near_an_edge(rng, 128), pick(rng, [2048, 32768]) + near_an_edge(rng, 256)
    n, d = (n, d) if d < 32768 else (97, d)
    X, y = blobs(n + 20, d, pick(rng, [2, 9]), rng.integers(99), gap=12)
    X, container = typed(X, "u1"), pick(rng, CONTAINERS)
    options = pick(rng, [{}, {"solver": "lsqr", "shrinkage": 0.2}])
    found = LDA(**options).fit(container(X[:n]), y[:n]).predict_proba(X[n:])
    expected = reference.lda(X[:n], y[:n], **options).posteriors(X[n:])
    close(found, expected, 1e-9 if options else 1e-5)


def test_evaluating_each_row_alone_matches_leave_one_out(rng):
    d, c = rng.integers(1, 20), rng.integers(2, 6)
    y = np.arange(5 * d + 2 * c + rng.integers(1, 300)) % c
    X, model = rng.normal(size=(len(y), d)), pylda.LDA(priors=np.full(c, 1 / c))
    expected = pylda.leave_one_out(model, X, y).argmax(axis=1)
    np.testing.assert_array_equal(pylda.evaluate(model, X, y, cv="loo").predictions, expected)


def test_shuffles_of_long_data_match_refits(rng):
    n, d, c = 400 + near_an_edge(rng, 1024), near_an_edge(rng, 24), pick(rng, [2, 3, 7])
    X, y = blobs(n, d, c, rng.integers(99))
    shuffles = np.array([rng.permutation(y) for _ in range(pick(rng, [7, 33]))], np.int32)
    options = kernel_options(options_of(pick(rng, [LDA(), LDA("lsqr", 0.1)])))
    splits, metric = list(KFold(3).split(X)), _core.Metric.accuracy
    study = _core.Study(_core.Problems(X), splits, c, options, None, metric, False, None)
    expected = study.refit(shuffles, None).terms.reshape(len(shuffles), 3, 1).mean(axis=1)
    close(study.score_shuffles(shuffles, None), expected)


def test_held_out_scores_match_refits(rng):
    c, d, t = pick(rng, [2, 3]), near_an_edge(rng, 16), pick(rng, [1, 3, 9])
    n = 8 * c + pick(rng, [near_an_edge(rng, 96), 700])
    X, y = blobs(n, d * t, c, rng.integers(99), gap=3)
    X = LAYOUTS[pick(rng, sorted(LAYOUTS))](typed(X, pick(rng, DTYPES))).reshape(n, d, t)
    options = pick(rng, [{}, {"solver": "lsqr", "shrinkage": 0.1}])
    splits = list(KFold(3).split(X))
    result = pylda.evaluate(LDA(**options), X, y, cv=splits, generalize=True, permutations=3)
    train, test = splits[1]
    twin = reference.lda(X[train, :, 0], y[train], **options)
    assert result.scores[1, 0, -1] == (twin.posteriors(X[test, :, -1]).argmax(1) == y[test]).mean()
    assert abs(result.null.mean() - 1 / c) < 0.2
    assert np.isfinite(pylda.crossnobis(X, y, np.arange(n) // c % 2)).all()
    path = pylda.LinearDiscriminantAnalysisCV(3, solver="lsqr").fit(X[:, :, 0], y)
    held_out = pylda.leave_one_out(LDA("lsqr", path.shrinkages_[1]), X[:, :, 0], y)
    close(path.cv_accuracy_[1], (held_out.argmax(axis=1) == y).mean())


def test_copies_match_numpy(rng):
    n, d = 20 + near_an_edge(rng, 1024), 8 + near_an_edge(rng, 96)
    X = typed(rng.normal(size=(n, d)), pick(rng, DTYPES))
    X[: n // 2, 1:] = X[0, 1:]  # These differ only outside the features that are screened.
    X = X[rng.integers(n, size=2 * n)]
    _, first_indices, positions = np.unique(X + 0, axis=0, return_index=True, return_inverse=True)
    actual = find_first_copies(pick(rng, CONTAINERS)(X), as_labels(positions % 3, 2 * n))
    np.testing.assert_array_equal(actual, first_indices[positions])


def test_leave_one_out_with_copies_matches_refits(rng):
    d, c = rng.integers(2, 12), rng.integers(2, 5)
    X, y = blobs(5 * d + 20 + near_an_edge(rng, 96), d, c, rng.integers(99))
    X, y = np.r_[X, X[:9], X[:2]], np.r_[y, y[:9], (y[:2] + 1) % c]
    model, is_test = LDA(priors=np.full(c, 1 / c)), (X[1] == X).all(axis=1)
    posteriors = pylda.leave_one_out(model, X, y)
    close(posteriors[is_test], model.fit(X[~is_test], y[~is_test]).predict_proba(X[is_test]), 1e-8)
    result = pylda.evaluate(model, X, y, cv="loo", scoring="balanced_accuracy", permutations=2)
    np.testing.assert_array_equal(result.predictions, posteriors.argmax(axis=1))
    close(result.score, np.mean(result.confusion.diagonal() / np.bincount(y)))


def test_near_duplicate_clusters_join_copies_within_a_subject(rng):
    shape, n = tuple(rng.choice([1, 2, 3, 4, 7, 8, 9, 16, 33], 2)), 2 + near_an_edge(rng, 48)
    images = typed(rng.normal(size=(n, np.prod(shape))), pick(rng, DTYPES))
    images[0] = 0
    images, y = np.tile(images, (2, 1)), np.tile(np.arange(n) % pick(rng, [2, 5]), 2)
    rows = _core.LabelledRows(pick(rng, [np.asarray, np.asfortranarray])(images), y, None, 5, 0)
    clusters = _core.cluster_near_duplicates(rows, shape)
    np.testing.assert_array_equal(clusters[:n], clusters[n:])
    np.testing.assert_array_equal(y[clusters], y)
