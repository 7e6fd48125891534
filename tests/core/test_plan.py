"""The scatter kernel's plan for many cores, judged by counting its work rather than by timing."""

import heapq

import numpy as np
import pytest

import pylda
from pylda import _core

pytestmark = [pytest.mark.sanitizer, pytest.mark.emulated]

# In multiply-adds of doubles: reading a value, and meeting the other threads at the end of a loop.
READ, BARRIER = 16, 50_000


def finish_time(tasks, threads):
    """Each thread takes the next task when it is free, as `parallel_for` has them do."""
    free = [0.0] * threads
    for task in tasks:
        heapq.heapreplace(free, free[0] + task)
    return max(free)


def tile_areas(plan, d):
    for j, first, end in plan["tiles"]:
        width = min(plan["block"], d - j)
        yield width * (end - first) - (first == j) * width * (width - 1) / 2


@pytest.mark.parametrize("threads", [4, 6, 16, 24, 48, 100, 128])
@pytest.mark.parametrize("of_bytes", [False, True])
@pytest.mark.parametrize("classes", [10, 1000])
def test_many_threads_are_kept_busy_within_the_stated_memory(kernel, threads, of_bytes, classes):
    if pylda.kernels.current() == "portable":
        pytest.skip("the portable kernels leave wide products to BLAS's threads")
    for d in np.unique(np.r_[np.geomspace(16, 8192, 19), 200, 384, 784].astype(int)):
        for n in int(2e10 / d**2), int(2e12 / d**2):
            plan = _core.plan_gram(n, d, classes * d, of_bytes, threads)
            shares, areas = plan["shares"], np.array(list(tile_areas(plan, d)))
            assert areas.sum() == d * (d + 1) / 2
            width = -(-d // plan["slices"] // plan["lanes"]) * plan["lanes"]
            slices = np.diff(np.r_[0:d:width, d])
            per_row = READ * d + areas.sum() / plan["speed"]
            chain = n / shares * per_row
            if shares < threads:
                loops = READ * slices, areas / plan["speed"]
                chain = n / shares * sum(finish_time(w.repeat(shares), threads) for w in loops)
                chain += 2 * BARRIER * np.ceil(n / shares / plan["group"] / plan["panel_rows"])
            chain += READ * (shares - 1) * (d * d + areas.sum()) / threads
            assert n * per_row / chain >= 0.7 * threads, (n, d, shares, plan["block"])
            assert 8 * (shares - 1) * (d + classes) * d <= 32e6
            lanes = shares * plan["group"] * plan["panel_rows"] / plan["rows_per_lane"] * d
            assert lanes * plan["lane_bytes"] <= 24e6 or shares == threads
