"""Threads, forks, signals and very large arrays."""

import _thread
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import blobs, close, pixels
from threadpoolctl import threadpool_limits

from pylda import LDA, Fisherfaces, Scatter, _core
from pylda._runtime import threads

pytestmark = pytest.mark.sanitizer


def threaded_fit(seed=0):
    shape = [(6000, 300, 5), (250, 3000, 5)][seed % 2]
    return LDA().fit(*blobs(*shape, seed)).scalings_


@pytest.mark.parametrize("seed", [0, 1])
def test_results_repeat_bit_for_bit_and_agree_across_thread_counts(kernel, seed):
    np.testing.assert_array_equal(threaded_fit(seed), threaded_fit(seed))
    with threadpool_limits(1):
        serial = threaded_fit(seed)
    close(threaded_fit(seed), serial)


@pytest.mark.race
@pytest.mark.parametrize("shape", [(6000, 300, 40), (1200, 700, 5), (250, 3000, 5)])
@pytest.mark.parametrize("convert", [np.asfortranarray, np.float32, pixels])
def test_more_threads_than_this_machine_has_give_the_same_result(monkeypatch, shape, convert):
    X, y = blobs(*shape)
    X = convert(X)

    def outputs(_=None):
        models = LDA(), LDA("lsqr", "auto"), Fisherfaces()
        return np.hstack(
            [np.c_[model.fit(X, y).transform(X), model.predict(X)] for model in models]
        )

    expected = outputs()
    monkeypatch.setattr(threads, "thread_limit", lambda: 13)
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(outputs, range(2)):
            close(found, expected, 1e-5)


def test_eight_threads_fit_at_once(kernel):
    with ThreadPoolExecutor(8) as pool:
        for seed, axes in enumerate(list(pool.map(threaded_fit, range(8)))):
            np.testing.assert_array_equal(axes, threaded_fit(seed))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely after BLAS has run")
@pytest.mark.filterwarnings("ignore:This process.*is multi-threaded")
def test_a_forked_child_fits_after_its_parent():
    expected = threaded_fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        close(pool.apply_async(threaded_fit).get(timeout=120), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="counts the threads of the process")
def test_no_thread_outlives_a_call_for_long(monkeypatch):
    X, y = blobs(6000, 300)
    model = LDA().fit(X, y)
    monkeypatch.setattr(threads, "thread_limit", lambda: 13)
    before = set(os.listdir("/proc/self/task"))
    model.predict(X)
    for _ in range(6000):
        if not (left := set(os.listdir("/proc/self/task")) - before):
            break
        time.sleep(0.01)
    assert not left


@pytest.mark.parametrize("rows", [10, 100_000])
def test_python_can_end_while_a_daemon_thread_predicts(rows):
    program = f"""
import threading, numpy as np, pylda
X = np.random.default_rng(0).normal(size=(100_000, 30))
model, busy = pylda.LDA().fit(X, np.arange(len(X)) % 3), threading.Event()
def serve():
    while True:
        model.predict(X[:{rows}])
        busy.set()
threading.Thread(target=serve, daemon=True).start()
busy.wait()
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 0


@pytest.fixture
def ctrl_c_raises():
    """A shell starts background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_stops_a_long_fit_and_the_model_survives(kernel, monkeypatch):
    X, y = blobs()
    model = LDA().fit(X, y)
    before = model.predict_proba(X)
    # A petaflop of work in no memory: only the interrupt can end this.
    endless = np.broadcast_to(np.arange(4000.0), (50_000_000, 4000))
    labels, timer = np.zeros(len(endless), dtype=bool), threading.Timer(1, _thread.interrupt_main)
    # Timed from the kernel's start, so that it is the kernel that has to notice.
    accumulate = _core.accumulate
    monkeypatch.setattr(_core, "accumulate", lambda *rows: timer.start() or accumulate(*rows))
    with pytest.raises(KeyboardInterrupt):
        model.fit(endless, labels)
    timer.join()
    np.testing.assert_array_equal(model.predict_proba(X), before)


@pytest.mark.slow
def test_an_array_of_more_than_2_to_the_31_elements():
    n, d = (1 << 25) + 1000, 64
    X, y = np.zeros((n, d), dtype=np.uint8), np.zeros(n, dtype=np.int8)
    X[-1000:], y[-1000:] = np.random.default_rng(0).integers(100, 200, (1000, d)), 1
    scatter, tail = Scatter(X, y), Scatter(X[-1000:], y[-1000:])
    close(scatter.within, tail.within, 1e-14)
    np.testing.assert_array_equal(LDA().fit_scatter(scatter).predict(X), y)


def test_the_environment_chooses_the_kernel():
    command = [sys.executable, "-c", "import pylda; print(pylda.kernels.current())"]
    environment = os.environ | {"PYLDA_KERNEL": "portable"}
    assert subprocess.check_output(command, env=environment, text=True).strip() == "portable"
