"""Streams, merges, files on disk and Dask all give the batch fit."""

import copy
import os
import pickle
import signal
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import dask.dataframe as dd
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import zarr
from distributed import Client, LocalCluster
from helpers import WIDE, blobs, close, pixels, streamed
from hypothesis import given
from hypothesis import strategies as st

import pylda
from pylda import LDA, Scatter, reference


@st.composite
def batches(draw):
    """Rows in batches of any size: shuffled or sorted by label, tall, wide or turning tall."""
    n, d, seed = draw(st.integers(12, 150)), draw(st.integers(1, 60)), draw(st.integers(0, 999))
    (X, y), rng = blobs(n, d, 4, seed), np.random.default_rng(seed)
    X = draw(st.sampled_from([X, X + 1e9, pixels(X)]))
    weights = draw(st.sampled_from([np.ones(n), 1 + np.arange(n) % 3, rng.uniform(0.1, 2, n)]))
    order = y.argsort(kind="stable") if draw(st.booleans()) else rng.permutation(n)
    cuts = sorted(draw(st.sets(st.integers(1, n - 1), max_size=n)))
    options = {"shrinkage": draw(st.sampled_from([None, 0.2, "auto"]))}
    parts = [(X[rows], y[rows], weights[rows]) for rows in np.split(order, cuts)]
    return parts, options, X, LDA(**options).fit(X, y, weights)


def assert_same_model(model, batch, X):
    close(model.predict_proba(X), batch.predict_proba(X))
    close(model.shrinkage_, batch.shrinkage_)
    close(model.scalings_, batch.scalings_)


@given(batches())
def test_a_stream_equals_the_batch_fit(case):
    parts, options, X, batch = case
    model = LDA(**options)
    for rows, labels, weights in parts:
        model.partial_fit(rows, labels, sample_weight=weights)
    assert_same_model(model, batch, X)


@given(batches(), st.randoms(use_true_random=False))
def test_merging_in_any_order_equals_the_batch_fit(case, random):
    parts, options, X, batch = case
    pool = [pickle.loads(pickle.dumps(Scatter(*part))) for part in parts]
    while len(pool) > 1:
        pool.append(pool.pop(random.randrange(len(pool))) + pool.pop(random.randrange(len(pool))))
    assert_same_model(LDA(**options).fit_scatter(pool[0]), batch, X)


@given(case=batches())
def test_a_stream_resumed_from_a_file_equals_the_batch_fit(tmp_path_factory, case):
    parts, options, X, batch = case
    model, path = LDA(**options), tmp_path_factory.getbasetemp() / "resumed.npz"
    for number, (rows, labels, weights) in enumerate(parts):
        model.partial_fit(rows, labels, sample_weight=weights)
        if number in (0, len(parts) // 2):
            pylda.save(model, path, resumable=True)
            model = pylda.load(path)
    assert_same_model(model, batch, X)


def test_a_stream_follows_fit_and_results_in_between(monkeypatch):
    monkeypatch.setattr("pylda._statistics.accumulator._MOST_BUFFERED", 16)
    X, y = blobs()
    model = LDA().fit(X[:40], y[:40])
    for end in (100, 300):
        assert model.coef_.shape == (3, 5)
        streamed(model, X[40 if end == 100 else 100 : end], y[40 if end == 100 else 100 : end], 1)
        close(model.coef_, LDA().fit(X[:end], y[:end]).coef_)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-9), ("u1", 1e-9), ("f4", 1e-5)])
@pytest.mark.parametrize("batch", [300, 2500])
def test_long_streams_equal_the_batch_fit(dtype, tolerance, batch):
    X, y = blobs(70_001, 64)
    X = pixels(X) if dtype == "u1" else X.astype(dtype)
    close(
        streamed(LDA(), X, y, batch).predict_proba(X), LDA().fit(X, y).predict_proba(X), tolerance
    )


def test_a_stream_may_change_its_types():
    X, y = blobs(*WIDE)
    X[:10], names = pixels(X[:10]), np.array(["a", "bb", "ccc"])
    model = LDA().partial_fit(X[:1].astype(np.uint8), ["a"]).partial_fit(X[1:], names[y[1:]])
    assert_same_model(model, LDA().fit(X, y), X)


def test_declared_classes_get_columns_before_they_have_rows():
    X, y = blobs()
    model = LDA(priors=[0.25, 0.25, 0.5], n_components=2).partial_fit(
        X[y != 1], y[y != 1], classes=[0, 1, 2]
    )
    close(model.priors_, [1 / 3, 0, 2 / 3])
    assert not model.predict_proba(X)[:, 1].any()
    model.partial_fit(X[y == 1], y[y == 1])
    assert_same_model(model, LDA(priors=[0.25, 0.25, 0.5]).fit(X, y), X)


def test_a_wide_stream_lets_its_rows_go_once_it_is_tall():
    X, y = blobs(5000, 40)
    assert X[5].tobytes() in pickle.dumps(streamed(LDA(), X[:39], y[:39]))
    saved = pickle.dumps(streamed(LDA(), X, y))
    assert len(saved) < 2 * 8 * 40 * 40
    assert not any(row.tobytes() in saved for row in X)


def test_statistics_share_nothing_with_their_sources():
    X, y = blobs(*WIDE)
    rows = X[:20].copy()
    scatter = Scatter(rows, y[:20])
    rows[:] = 0
    twin, total, model = copy.copy(scatter), sum([scatter]), LDA().fit_scatter(scatter)
    for each, part in [(scatter, slice(20, 25)), (twin, slice(25, 30))]:
        each.update(X[part], y[part])
    close(scatter.within, Scatter(X[:25], y[:25]).within)
    close(total.within, Scatter(X[:20], y[:20]).within)
    close(model.covariance_, LDA().fit(X[:20], y[:20]).covariance_)


def test_sums_that_share_a_shard_leave_each_other_alone():
    X, y = blobs(*WIDE)
    first, second, third = (Scatter(X[i : i + 10], y[i : i + 10]) for i in (0, 10, 20))
    early, late = first + second, first + third
    for scatter, rows in [(first, np.r_[:10]), (early, np.r_[:20]), (late, np.r_[:10, 20:30])]:
        close(scatter.within, Scatter(X[rows], y[rows]).within)


def test_a_sum_of_wide_shards_copies_each_row_once(monkeypatch):
    X, y = blobs(200, 300)
    shards = [Scatter(X[i : i + 2], y[i : i + 2]) for i in range(0, 200, 2)]
    copied, copy_finite = [], pylda._core.copy_finite
    monkeypatch.setattr(
        "pylda._core.copy_finite", lambda x, *rest: copied.append(len(x)) or copy_finite(x, *rest)
    )
    close(sum(shards).means, reference.scatter(X, y)[0])
    assert sum(copied) == 198


def test_wide_sparse_rows_are_never_made_dense(tmp_path):
    X = scipy.sparse.random_array((200, 50_000), density=1e-3, random_state=0).tocsr()
    y = np.arange(200) % 3
    tracemalloc.start()
    model = LDA().fit(X[:150], y[:150]).partial_fit(X[150:], y[150:])
    pylda.save(model, tmp_path / "model.npz", resumable=True)
    resumed = pylda.load(tmp_path / "model.npz").partial_fit(X[:1].toarray() + 1, y[:1])
    found = resumed.transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(X.shape) / 4
    dense = np.vstack([X.toarray(), X[:1].toarray() + 1])
    close(found, LDA().fit(dense, np.r_[y, 0]).transform(X))


def test_dask_tables_fit_and_predict_with_their_names():
    X, y = blobs()
    table = pd.DataFrame(X, columns=list("abcde")).assign(kind=np.array(list("xyz"))[y])
    lazy, names = dd.from_pandas(table, npartitions=4), list("abcde")
    model, batch = LDA().fit(lazy[names], lazy.kind), LDA().fit(table[names], table.kind)
    assert model.feature_names_in_.tolist() == names
    close(model.predict_proba(lazy[names]).compute(), batch.predict_proba(table[names]))
    assert model.score(lazy[names], lazy.kind) == batch.score(table[names], table.kind)


def test_unlike_statistics_do_not_merge():
    X, y = blobs()
    named = Scatter(pd.DataFrame(X, columns=list("abcde")), y)
    for other, message in [
        (Scatter(X[:, :4], y), "4 features.*5 features"),
        (Scatter(X, y.astype(str)), "text.*numbers"),
        (Scatter(X, y > 0), "booleans.*numbers"),
        (Scatter(pd.DataFrame(X, columns=list("abced")), y), "column 3 is 'e'"),
    ]:
        with pytest.raises(ValueError, match=message):
            named + other


@pytest.mark.parametrize("model", [LDA("lsqr", "auto"), LDA("eigen", priors=[0.5, 0.3, 0.2])])
def test_options_that_need_per_class_covariances_cannot_stream(model):
    assert not hasattr(model, "partial_fit")
    with pytest.raises(ValueError, match="each class's own rows"):
        model.fit_scatter(Scatter(*blobs()))


def test_partial_fit_reports_an_invalid_parameter():
    with pytest.raises(ValueError, match="solver must be one of"):
        LDA("qr").partial_fit(*blobs())


@pytest.mark.parametrize("step", ["accumulate", "merge", "copy_finite"])
def test_an_interrupted_batch_leaves_the_stream_as_it_was(monkeypatch, step):
    monkeypatch.setattr("pylda._statistics.accumulator._MOST_BUFFERED", 16)
    X, y = blobs()
    model = streamed(LDA(), X[:15], y[:15], 5)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"pylda._core.{step}", interrupt)
        model.partial_fit(X[15:25] + 9, y[15:25] + 9)
    assert_same_model(model.partial_fit(X[15:], y[15:]), LDA().fit(X, y), X)


def test_threads_that_predict_at_once_share_one_solve(monkeypatch):
    X, y = blobs(2000, 150)
    model, expected = streamed(LDA(), X, y, 100), LDA().fit(X, y).predict_proba(X)
    solves, solve = [], pylda._core.class_scores
    monkeypatch.setattr("pylda._core.class_scores", lambda *a: solves.append(1) or solve(*a))
    with ThreadPoolExecutor(8) as pool:
        for posteriors in pool.map(model.predict_proba, [X] * 8):
            close(posteriors, expected)
    assert len(solves) == 1


@pytest.fixture(params=["memmap", "hdf5", "zarr", "sparse", "table"])
def on_disk(request, tmp_path, monkeypatch):
    monkeypatch.setattr("pylda._inputs.rows.BLOCK_BYTES", 2000)
    with h5py.File(tmp_path / "X.h5", "w") as file:
        yield {
            "memmap": lambda X: np.save(tmp_path / "X.npy", X) or np.load(tmp_path / "X.npy", "r"),
            "hdf5": lambda X: file.create_dataset("X", data=X),
            "zarr": lambda X: zarr.array(X, store=str(tmp_path / "X.zarr")),
            "sparse": scipy.sparse.csr_array,
            "table": lambda X: pd.concat([pd.Series(column) for column in X.T], axis=1),
        }[request.param]


@pytest.mark.parametrize("shape", [(300, 5, 3), WIDE])
def test_rows_on_disk_are_read_a_block_at_a_time(on_disk, shape, capsys):
    X, y = blobs(*shape)
    stored, batch = on_disk(X), LDA().fit(X, y)
    with pylda.progress():
        model = LDA().fit(stored, y)
    stays_sparse = scipy.sparse.issparse(stored) and shape == WIDE
    assert ("block" in capsys.readouterr().err) != stays_sparse
    assert_same_model(model, batch, stored)
    close(model.transform(stored), batch.transform(X))
    assert model.score(stored, y) == batch.score(X, y)


def test_a_bad_cell_on_disk_is_located_in_the_whole_file(on_disk):
    X, y = blobs()
    X[277, 2] = np.nan
    with pytest.raises(ValueError, match="row 277, column 2"):
        LDA().fit(on_disk(X), y)


@given(
    shape=st.sampled_from([(120, 5, 3), WIDE]),
    rows=st.integers(7, 130),
    columns=st.integers(2, 200),
    labels=st.sampled_from([None, 11]),
)
def test_dask_arrays_in_any_chunks_equal_the_batch_fit(shape, rows, columns, labels):
    X, y = blobs(*shape)
    weights, columns = 1.5 + y, max(columns, shape[1] // 4)
    lazy = [column if labels is None else da.from_array(column, labels) for column in (y, weights)]
    model = LDA().fit(da.from_array(X + 1e6, (rows, columns)), *lazy)
    assert_same_model(model, LDA().fit(X + 1e6, y, weights), X + 1e6)


def test_dask_results_stay_lazy():
    X, y = blobs()
    reads = []
    lazy = da.from_array(X, (70, 5)).map_blocks(lambda b: reads.append(len(b)) or b, meta=X[:0])
    model = LDA().fit(X, y.astype(str))
    methods = [model.predict, model.transform, model.predict_proba, model.decision_function]
    results = [method(lazy) for method in methods]
    assert not reads
    for method, result in zip(methods, results, strict=True):
        assert (result.shape, result.dtype) == (method(X).shape, method(X).dtype)
        close(result.compute().astype(float), method(X).astype(float))


@pytest.mark.filterwarnings("default")
def test_a_cluster_gives_the_batch_fit_even_if_a_worker_dies(tmp_path):
    X, y = blobs(4000, 20, 4)
    marker = tmp_path / "a worker was ended"

    def end_one_worker(block, block_id=None):
        time.sleep(0.01)
        if block_id[0] == 9 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGTERM)
        return block

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", processes=True, **options) as cluster, Client(cluster):
        lazy = da.from_array(X, (200, 20)).map_blocks(end_one_worker, meta=X[:0])
        model = LDA().fit(lazy, da.from_array(y, 333))
        np.testing.assert_array_equal(model.predict(lazy).compute(), model.predict(X))
    assert marker.exists()
    assert_same_model(model, LDA().fit(X, y), X)
