"""How much memory there is, and arrays that stay within it."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from pylda._runtime.arrays import Array

#: What a job that goes a block at a time holds of its input.
BLOCK_BYTES = 32 << 20
# More than this goes to a temporary file, so that memory does not grow with the data.
_SPILL_BYTES = 128 << 20

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, as Linux names it in versions 2 and 1 of its control groups: the files with the
# limit and the usage, and the entries of memory.stat for cached files, which can be given back.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def _room_in_containers() -> Iterator[int]:
    """What is left under the limit of each control group that holds this process."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controller, path in (line.split(":", 2) for line in lines):
        if controller not in _GROUP_FILES:
            continue
        limit, usage, caches = _GROUP_FILES[controller]
        own = Path(path.lstrip("/"))
        for group in (_GROUPS / controller / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # The group is hidden, or its limit is "max".
                room = int((group / limit).read_text()) - int((group / usage).read_text())
                stat = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                yield room + sum(int(stat.get(name, 0)) for name in caches)


def require_memory(size: float, purpose: str) -> None:
    """Refuse ``size`` bytes now, rather than be killed once they are written to."""
    if size <= BLOCK_BYTES:
        return
    available = min([psutil.virtual_memory().available, *_room_in_containers()])
    if size > available:
        raise MemoryError(
            f"{size / 1e9:,.1f} GB is needed for {purpose}, "
            f"but only {available / 1e9:,.1f} GB of memory is available."
        )


def allocate(shape: tuple[int, ...], dtype: np.dtype[Any], purpose: str) -> Array:
    require_memory(math.prod(shape) * dtype.itemsize, purpose)
    return np.empty(shape, dtype)


def stack(blocks: Iterable[Array]) -> Array:
    """Blocks of one type and width as one array: in memory if small, else mapped from disk."""
    source = iter(blocks)
    first, *more = islice(source, 2)
    if not more and first.nbytes <= _SPILL_BYTES:
        return first.copy()
    # Pages cost nothing until they are written to, and no block need be kept meanwhile.
    out = np.empty((_SPILL_BYTES // (first[:1].nbytes or 1), *first.shape[1:]), first.dtype)
    source, used = chain([first], more, source), 0
    for block in source:
        if used + len(block) > len(out):
            break
        out[used : used + len(block)] = block
        used += len(block)
    else:
        out.resize((used, *out.shape[1:]), refcheck=False)
        return out
    with tempfile.TemporaryFile() as file:
        file.writelines(
            np.ascontiguousarray(each).data for each in chain([out[:used], block], source)
        )
        file.flush()
        return np.memmap(file, out.dtype, "r").reshape(-1, *out.shape[1:])
