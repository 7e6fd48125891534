"""Whose limits our threads obey, and whose they leave alone."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import blobs
from threadpoolctl import ThreadpoolController

from pylda import LDA, generalized_eigh, kernels

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]

#: Prints whether fits start threads under a limit, and after it.
COUNT_THREADS = """
import os, threading, contextlib, numpy as np, pylda
from unittest import mock
from threadpoolctl import ThreadpoolController, threadpool_limits

@contextlib.contextmanager
def one_cpu():
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cpus)])
    yield
    os.sched_setaffinity(0, cpus)

X = np.random.default_rng(0).normal(size=(20000, 300))
pylda.Scatter(X[:9], np.arange(9) % 3).within  # Libraries start threads as they are imported.

def starts_threads():
    seen, done = set(), threading.Event()
    def watch():
        while not done.wait(0.0005):
            seen.update(os.listdir("/proc/self/task"))
    watcher = threading.Thread(target=watch)
    watcher.start()
    before = set(os.listdir("/proc/self/task"))
    for _ in range(10):
        pylda.Scatter(X, np.arange(len(X)) % 3).within
        if seen - before:
            break
    done.set()
    watcher.join()
    return bool(seen - before)

with {limit}:
    limited = starts_threads()
print(limited, starts_threads())
"""


@pytest.mark.slow_when_emulated
@pytest.mark.skipif(sys.platform != "linux", reason="counts the threads of the process")
@pytest.mark.parametrize(
    "limit",
    [
        "threadpool_limits(1)",
        "threadpool_limits(1, user_api='blas')",
        "ThreadpoolController().select(internal_api='pylda').limit(limits=1)",
        "mock.patch.dict(os.environ, OMP_NUM_THREADS='1')",
        "one_cpu()",
    ],
)
def test_a_limit_of_one_starts_no_thread_until_it_is_lifted(limit):
    if ThreadpoolController().select(internal_api="pylda").info()[0]["num_threads"] < 2:
        pytest.skip("needs two CPUs")
    if len(kernels.supported()) == 1:
        pytest.skip("the portable kernels leave large products to BLAS's threads")
    environment = {k: v for k, v in os.environ.items() if not k.endswith(("_THREADS", "_KERNEL"))}
    command = [sys.executable, "-c", COUNT_THREADS.format(limit=limit)]
    assert subprocess.check_output(command, env=environment, text=True).split() == ["False", "True"]


def test_the_thread_count_of_blas_never_changes_during_our_calls(kernel):
    pools, done = ThreadpoolController().select(user_api="blas"), threading.Event()
    X, y = blobs(3000, 200, 40)

    def watch():
        seen = set()
        while not done.wait(0.0001):
            seen.add(tuple(pool.num_threads for pool in pools.lib_controllers))
        return seen

    with pools.limit(limits=2), ThreadPoolExecutor(1) as executor:
        expected = tuple(pool.num_threads for pool in pools.lib_controllers)
        seen = executor.submit(watch)
        try:
            for _ in range(3):
                LDA().fit(X, y).predict(X)
                generalized_eigh(np.diag(X[0, :150]), np.eye(150))
        finally:
            done.set()
        assert seen.result() == {expected}
