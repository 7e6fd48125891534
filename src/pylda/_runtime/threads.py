"""How many threads the core may use."""

import os
import sys
from functools import cache
from typing import ClassVar

import joblib
import threadpoolctl


class _ThreadPoolController(threadpoolctl.LibController):
    """Shows the core's threads to threadpoolctl, as those of a BLAS, whose work they do."""

    user_api = "blas"
    internal_api = "pylda"
    filename_prefixes = ("_core",)
    check_symbols = ("pylda_thread_pool",)

    limit: ClassVar[int | None] = None

    def get_num_threads(self) -> int:
        return self.limit or _usable_cpus()

    def set_num_threads(self, num_threads: int) -> None:
        # threadpoolctl lifts a limit by setting the count that it read before.
        type(self).limit = num_threads if 0 < num_threads < _usable_cpus() else None

    def get_version(self) -> None:
        return None


def register_with_threadpoolctl() -> None:
    """The core calls this once, as it is imported."""
    threadpoolctl.register(_ThreadPoolController)


def thread_limit() -> int:
    """The least of the usable CPUs, ``OMP_NUM_THREADS`` and any ``threadpoolctl`` limit on BLAS."""
    limits = [_usable_cpus(), _ThreadPoolController.limit]
    limits += [library.num_threads for library in _numpy_blas()]
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if outermost.isdecimal():
        limits.append(int(outermost))
    return min(limit for limit in limits if limit)


@cache
def _numpy_blas() -> list[threadpoolctl.LibController]:
    """The BLAS of NumPy and SciPy, if it can be found. It shows limits set before our import.

    Copies that other packages bring say nothing of the user's wishes, and may be built for one
    thread.
    """
    found = threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
    from_wheels = [library for library in found if library.prefix == "libscipy_openblas"]
    return from_wheels or [
        library
        for library in found
        if library.internal_api != "pylda" and library.info().get("threading_layer") != "disabled"
    ]


def _usable_cpus() -> int:
    return _cpus_within_quota(len(os.sched_getaffinity(0)) if sys.platform == "linux" else 0)


@cache
def _cpus_within_quota(affinity: int) -> int:
    """Asking for a container's quota reads files, so it is done again only if affinity changes."""
    return joblib.cpu_count()
