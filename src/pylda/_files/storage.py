"""Reading and writing files safely: whole or not at all, and no larger than they can be."""

import io
import math
import os
import secrets
import shutil
import signal
import stat
import sys
import threading
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from pylda._runtime.memory import require_memory

PathLike = str | os.PathLike[str]

#: Deflate cannot expand its input more than this many times.
MOST_COMPRESSION = 1032
#: What NumPy, zipfile and gzip raise on bytes that are not what they claim to be.
DAMAGE = (
    ValueError,
    TypeError,
    OSError,
    EOFError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)
# Windows replaces no file that is open, as one briefly is in a reader or a virus scanner.
_SECONDS_FOR_READERS = 5 if sys.platform == "win32" else 0
_FATAL_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Wait until no other process holds the lock of ``path``, and hold it."""
    target = _target(path)
    with FileLock(target.with_name(f".{target.name}.lock")):
        yield


def _target(path: PathLike) -> Path:
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    is_stream = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    if is_stream or (target.exists() and not target.is_file()):
        raise ValueError(f"Cannot write {path}: it is a folder or a device, not a file.")
    return target


@contextmanager
def replacing(
    path: PathLike, mode: str = "xb", is_private: bool = False, **options: Any
) -> Iterator[IO[Any]]:
    """A file that takes the place of ``path``, and its mode, only once it is whole and on disk.

    With ``is_private``, a new file is readable by its owner alone.
    """
    target = _target(path)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    permissions = 0o600 if is_private or target.exists() else 0o666

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, permissions)

    with _removed_at_the_end(partial):
        with open(partial, mode, opener=opener, **options) as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, target)


def _replace(partial: Path, target: Path) -> None:
    deadline = time.monotonic() + _SECONDS_FOR_READERS
    while True:
        try:
            return os.replace(partial, target)
        except PermissionError as error:
            if time.monotonic() >= deadline:
                hint = " (it may be open in another program)" if _SECONDS_FOR_READERS else ""
                raise PermissionError(error.errno, f"{error.strerror}{hint}", str(target)) from None
            time.sleep(0.02)


@contextmanager
def _removed_at_the_end(path: Path) -> Iterator[None]:
    """Also if a signal ends the process, which by default runs no `finally`."""

    def remove_and_end(number: int, _: object) -> None:
        with suppress(OSError):
            path.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread may set a handler, and one that the program has set is left alone.
    fatal = _FATAL_SIGNALS if threading.current_thread() is threading.main_thread() else []
    unhandled = [number for number in fatal if signal.getsignal(number) is signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, remove_and_end)
    try:
        yield
    finally:
        if sys.platform == "win32" and path.exists():  # A read-only file cannot be removed there.
            path.chmod(stat.S_IWRITE)
        path.unlink(missing_ok=True)
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def require_promise_kept(promised: int, held: int) -> None:
    if promised > held:
        raise ValueError(f"its header promises {promised:,} bytes, but it holds at most {held:,}")


def npy_bytes(file: IO[bytes], held: int) -> int:
    """The size of the array that a ``.npy`` header describes, which must be there."""
    head = io.BytesIO(file.read(1 << 16))  # The header's own length is not to be trusted either.
    first = np.lib.format.read_magic(head) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(head)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are not safe to load")
    size = math.prod(shape) * max(dtype.itemsize, 1)
    require_promise_kept(size, held - head.tell())
    return size


def read_npz(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    """Every array of an open ``.npz`` file."""
    file_size, arrays = file.seek(0, io.SEEK_END), {}
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        packed = any(member.compress_type != zipfile.ZIP_STORED for member in members)
        total = sum(member.file_size for member in members)
        require_promise_kept(total, file_size * (MOST_COMPRESSION if packed else 1))
        require_memory(total, "the arrays in the file")
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is compressed in a way that NumPy does not write")
            with archive.open(member) as stream:
                npy_bytes(stream, member.file_size)
                stream.seek(0)
                arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(stream)
                stream.read(1)  # The checksum is compared at the end of the member.
    return arrays
