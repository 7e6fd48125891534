import io
import json
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from helpers import TALL, WIDE, blobs, close, portraits
from sklearn.covariance import OAS

import pylda
from pylda import LDA, Scatter

MODELS = [
    LDA(),
    LDA("lsqr", "auto", {"a": 0.5, "b": 0.25, "c": 0.25}, 1, store_covariance=True),
    LDA("eigen", covariance_estimator=OAS()),
    pylda.LinearDiscriminantAnalysisCV([0.1, 0.5]),
    pylda.DiscriminantProjection(1, "trace_ratio", ridge=1.0),
    pylda.Fisherfaces(match="vote", false_reject_rate=0.1),
    pylda.Eigenfaces(3, lighting=None),
]
METHODS = ["predict", "predict_proba", "decision_function", "transform"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def reloaded(model, path, **options):
    pylda.save(model, path, **options)
    return pylda.load(path)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("shape", [TALL, WIDE])
@pytest.mark.parametrize("resumable", [False, True])
def test_a_loaded_model_predicts_identically(model, shape, resumable, path):
    X, y = blobs(*shape)
    table = pd.DataFrame(X).add_prefix("f")
    loaded = reloaded(model.fit(table, np.array(list("abc"))[y]), path, resumable=resumable)
    assert repr(loaded) == repr(model)
    for method in filter(lambda name: hasattr(model, name), METHODS):
        np.testing.assert_array_equal(getattr(loaded, method)(table), getattr(model, method)(table))
    for name in (name for name in dir(model) if name.endswith("_") and name[0] != "_"):
        if hasattr(model, name) and (name != "covariance_" or model.store_covariance):
            np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))
    with np.load(path) as file:
        content = b"".join(np.ascontiguousarray(a).tobytes() + a.T.tobytes() for a in file.values())
    assert resumable or not any(row.tobytes() in content for row in X)


@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_a_scatter_is_saved_whole(shape, path):
    X, y = blobs(*shape)
    loaded = reloaded(Scatter(X, y, 1.5 + y), path)
    close(loaded.total, Scatter(X, y, 1.5 + y).total, 1e-14)
    close(loaded.counts, Scatter(X, y, 1.5 + y).counts, 1e-14)


def test_a_class_of_one_row_does_not_give_that_row_away(path):
    X, y = blobs()
    y[0] = 3
    loaded = reloaded(LDA().fit(X, y), path)
    assert np.isnan(loaded.means_).all(axis=1).tolist() == [False, False, False, True]
    assert pylda.validate(loaded, X, y).ok


def test_only_a_resumable_file_can_be_added_to(path):
    images, y = portraits()
    model = pylda.Fisherfaces().fit(images[:24], y[:24])
    with pytest.raises(ValueError, match="resumable=True"):
        reloaded(model, path).enroll(images[24:], y[24:])
    assert reloaded(model, path, resumable=True).enroll(images[24:], y[24:]).score(images, y) == 1
    with pytest.raises(ValueError, match="resumable=True"):
        reloaded(LDA().fit(*blobs()), path).partial_fit(*blobs())


def test_a_removed_person_leaves_no_trace_in_the_file(path):
    images, y = portraits()
    pylda.save(pylda.Fisherfaces().fit(images, y).remove("p2"), path, resumable=True)
    assert images[0].tobytes() in path.read_bytes()
    assert not any(image.tobytes() in path.read_bytes() for image in images[y == "p2"])


def test_edits_and_output_settings_are_saved(path):
    X, y = blobs(c=2)
    model = LDA().fit(X, y).set_output(transform="pandas")
    model.intercept_ += 1
    np.testing.assert_array_equal(reloaded(model, path).predict_proba(X), model.predict_proba(X))
    assert isinstance(pylda.load(path).transform(X), pd.DataFrame)


def test_cut_foreign_and_newer_files_are_told_apart(path):
    pylda.save(LDA().fit(*blobs()), path)
    whole = path.read_bytes()
    with np.load(path) as file:
        arrays = dict(file)
    newer = arrays | {"pylda": json.dumps({"format": 99})}
    for write, message in [
        (lambda: path.write_bytes(whole[: len(whole) // 2]), "cut short"),
        (lambda: path.write_bytes(b""), "cut short"),
        (lambda: path.write_text("a,b\n1,2\n"), "not a pylda model"),
        (lambda: np.savez(path, X=np.eye(2)), "not a pylda model"),
        (lambda: np.savez(path, pylda=np.array([{}])), "not a pylda model"),
        (lambda: np.savez(path, **newer), "format 99.*newer"),
    ]:
        write()
        with pytest.raises(ValueError, match=message):
            pylda.load(path)


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch, failure):
    pylda.save(LDA().fit(*blobs()), path)
    before = path.read_bytes()

    def fail(_):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(failure):
        pylda.save(LDA().fit(*blobs(seed=1)), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_save_outlasts_a_reader_of_the_old_file(path):
    pylda.save(LDA().fit(*blobs()), path)
    model = LDA().fit(*blobs(seed=1))
    with open(path, "rb") as reader:
        closing = threading.Timer(0.5, reader.close)
        closing.start()
        close(reloaded(model, path).coef_, model.coef_)
        closing.join()


@pytest.mark.skipif(sys.platform != "win32", reason="other systems replace such files")
@pytest.mark.parametrize("mode", [0o666, 0o444])
def test_a_file_that_stays_open_is_named_and_left_whole(path, monkeypatch, mode):
    monkeypatch.setattr("pylda._files.storage._SECONDS_FOR_READERS", 0.1)
    pylda.save(LDA().fit(*blobs()), path)
    path.chmod(mode)
    before = path.read_bytes()
    with open(path, "rb"), pytest.raises(PermissionError, match=r"another program.*model\.npz"):
        pylda.save(LDA().fit(*blobs(seed=1)), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_signal_during_a_save_leaves_nothing_behind(path):
    program = """
import os, signal, sys, pylda
os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
pylda.save(pylda.Scatter([[1.0]], [0]), sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGTERM
    assert not list(path.parent.iterdir())


def test_file_objects_serve_as_paths_do():
    X, y = blobs()
    model, file = LDA().fit(X, y), io.BytesIO()
    pylda.save(model, file)
    file.seek(0)
    np.testing.assert_array_equal(pylda.load(file).predict_proba(X), model.predict_proba(X))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
@pytest.mark.parametrize(
    ("make", "resumable", "is_private"),
    [
        (lambda: LDA().fit(*blobs()), True, False),
        (lambda: LDA().fit(*blobs(*WIDE)), False, False),
        (lambda: LDA().fit(*blobs(*WIDE)), True, True),
        (lambda: LDA().fit(blobs()[0], np.r_[3, blobs()[1][1:]]), False, True),
        (lambda: LDA().fit(blobs()[0], np.r_[3, blobs()[1][1:]], np.full(300, 2)), False, True),
        (lambda: Scatter(*blobs(*WIDE)), False, True),
        (lambda: pylda.Eigenfaces().fit(*portraits()), False, True),
    ],
)
def test_a_new_file_that_gives_rows_away_is_its_owners_alone(path, make, resumable, is_private):
    before = os.umask(0o022)
    try:
        pylda.save(reloaded(make(), path, resumable=resumable), path.with_name("again"), resumable)
    finally:
        os.umask(before)
    modes = {each.stat().st_mode & 0o777 for each in path.parent.iterdir()}
    assert modes == {0o600 if is_private else 0o644}
    path.chmod(0o640)
    pylda.save(make(), path, resumable)
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("model", "update", "data"),
    [
        (pylda.Fisherfaces(), "enroll", portraits()),
        (LDA(), "partial_fit", blobs(*TALL)),
        (LDA(), "partial_fit", blobs(*WIDE)),
    ],
)
def test_a_model_loaded_as_resumable_is_saved_as_resumable(model, update, data, path):
    def is_resumable(loaded):
        try:
            getattr(loaded, update)(*data)
        except ValueError:
            return False
        return True

    loaded = reloaded(model.fit(*data), path, resumable=True)
    assert is_resumable(reloaded(loaded, path))
    assert is_resumable(reloaded(getattr(loaded, update)(*data), path))
    assert not is_resumable(reloaded(loaded, path, resumable=False))
    assert not is_resumable(reloaded(loaded.fit(*data), path))


def test_a_saved_stream_keeps_the_options_that_it_was_fitted_with(path):
    X, y = blobs(*WIDE)
    model = LDA(priors={0: 0.6, 1: 0.3, 2: 0.1}).partial_fit(X, y)
    loaded = reloaded(model.set_params(shrinkage=0.9, priors=None), path, resumable=True)
    assert repr(loaded) == "LinearDiscriminantAnalysis(shrinkage=0.9)"
    close(loaded.predict_log_proba(X), model.predict_log_proba(X))
