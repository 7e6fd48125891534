"""Timing and memory, measured the same way for every contender."""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import psutil

Job = Callable[[], Any]

# BLAS threads spin for about 0.1 s after a call, and would slow the next contender.
PAUSE = 0.15


def seconds(job: Job, budget: float = 1.0) -> float:
    """The best time of as many runs as fit the budget: at least one, and two unless it is slow."""
    time.sleep(PAUSE)
    times: list[float] = []
    spent = 0.0
    while spent < budget or (len(times) < 2 and spent < 3 * budget):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return min(times)


def extra_megabytes(job: Job) -> float:
    """The peak of private memory during a job, over its level before. Mapped files do not count."""
    process, done = psutil.Process(), threading.Event()

    def private() -> int:
        memory = process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)

    gc.collect()
    if sys.platform == "linux":  # Memory that glibc kept from earlier jobs would hide this one's.
        ctypes.CDLL(None).malloc_trim(0)
    samples = [private()]

    def watch() -> None:
        while not done.wait(0.0005):
            samples.append(private())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = job()  # noqa: F841 - held, so that it is counted.
        samples.append(private())
    finally:
        done.set()
        watcher.join()
    return (max(samples) - samples[0]) / 1e6


def duration(value: float) -> str:
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if value >= size:
            return f"{value / size:.3g} {unit}"
    return f"{value / 1e-6:.3g} µs"


def ratio(peer: float, ours: float) -> str:
    return f"{peer / ours:,.{1 if peer < 100 * ours else 0}f}×"


def is_fast_enough(ours: float, peer: float, floor: float) -> bool:
    """Twice the peer's speed, or else close to what cannot be avoided."""
    return peer >= 2 * ours or ours <= 1.2 * floor


def table(*headings: str) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def comparisons() -> None:
    table("job", "pylda", "vs peer", "vs floor")


def compare(
    name: str,
    ours: Job,
    peer: tuple[str, Job] | None = None,
    floor: Job | None = None,
    budget: float = 0.5,
) -> None:
    """A row under `comparisons`."""
    time = seconds(ours, budget)
    row(
        name,
        duration(time),
        f"{ratio(seconds(peer[1], budget), time)} {peer[0]}" if peer else "",
        f"{seconds(floor, budget) / time:.2f}×" if floor else "",
    )
