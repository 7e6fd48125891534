"""The simple binary formats: NumPy's, IDX and safetensors."""

import gzip
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pylda._files.storage import MOST_COMPRESSION, npy_bytes, require_promise_kept
from pylda._runtime.arrays import Array
from pylda._runtime.extras import import_extra
from pylda._runtime.memory import BLOCK_BYTES, require_memory, stack

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_TENSOR_TYPES = {"BOOL": "?", "BF16": "<u2", "F16": "<f2", "F32": "<f4", "F64": "<f8"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)
}


def read_npy(path: Path) -> Array:
    with open(path, "rb") as file:
        size = npy_bytes(file, path.stat().st_size)
    return np.load(path, mmap_mode="r" if size > BLOCK_BYTES else None)


def read_idx(path: Path) -> Array:
    """Two zero bytes, a type, the number of axes, their big-endian lengths, then the values."""
    with open(path, "rb") as raw:
        packed = raw.peek(2)[:2] == b"\x1f\x8b"
        file = gzip.GzipFile(fileobj=raw) if packed else raw
        magic = file.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _IDX_TYPES or not magic[3]:
            raise ValueError(
                "it is not an image, an IDX file, or one that ends in .csv, .xlsx, .parquet, "
                ".arff, .mat, .npy, .npz, .h5 or .safetensors"
            )
        dtype = np.dtype(_IDX_TYPES[magic[2]])
        shape = np.frombuffer(file.read(4 * magic[3]), ">u4", magic[3]).tolist()
        size = math.prod(shape) * dtype.itemsize
        if not size:
            raise ValueError("it is empty")
        require_promise_kept(size, path.stat().st_size * (MOST_COMPRESSION if packed else 1))
        if packed:
            require_memory(size, f"{path} once it is unpacked")

        def pieces() -> Iterator[Array]:
            for start in range(0, size, step := 1 << 22):
                piece = file.read(wanted := min(step, size - start))
                if len(piece) < wanted:
                    require_promise_kept(size, start + len(piece))
                yield np.frombuffer(piece, dtype).astype(dtype.newbyteorder("="), copy=False)
            if file.read(1):
                raise ValueError("it holds more than its header says")

        return stack(pieces()).reshape(shape)


def read_safetensors(path: Path) -> dict[str, Array]:
    """Through the library's raw call, since its NumPy one refuses bfloat16."""
    safetensors, arrays = import_extra("safetensors"), {}
    require_memory(2 * path.stat().st_size, f"reading {path}")
    try:
        tensors = dict(safetensors.deserialize(path.read_bytes()))
    except safetensors.SafetensorError as error:
        raise ValueError(f"it is damaged ({error})") from error
    for name, tensor in sorted(tensors.items()):
        if (kind := tensor["dtype"]) not in _TENSOR_TYPES:
            raise ValueError(f"its tensor {name} has the type {kind}. Save it as float32")
        array = np.frombuffer(tensor["data"], _TENSOR_TYPES[kind]).reshape(tensor["shape"])
        # A bfloat16 is the upper half of a float32.
        arrays[name] = (array.astype(np.uint32) << 16).view(np.float32) if kind == "BF16" else array
    return arrays
