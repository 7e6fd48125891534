"""MATLAB files, read in a child process: one changed byte can make SciPy's reader crash."""

import math
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import scipy
from scipy.sparse import csc_array, issparse

from pylda._files.storage import MOST_COMPRESSION, require_promise_kept
from pylda._runtime.arrays import Array
from pylda._runtime.memory import require_memory
from pylda.datasets.hdf5 import UNREADABLE, densified, read_hdf5

_ITEM_BYTES = {"single": 4} | {f"{u}int{8 * n}": n for u in ("", "u") for n in (1, 2, 4)}
_CHILD = f"import sys; sys.path[:] = sys.argv[3:]; import {__name__} as m; m.serve(*sys.argv[1:3])"


def read_mat(path: Path) -> dict[str, Array]:
    """The variables of a MATLAB file, with MATLAB's order of axes. Structs are opened up."""
    # The answer comes in a file, since start-up scripts may print to standard output.
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "variables")
        command = [sys.executable, "-c", _CHILD, str(path), str(answer), *map(str, sys.path)]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            raise ValueError("it is damaged")
        with open(answer, "rb") as file:
            result = pickle.load(file)
    if isinstance(result, Exception):
        raise result
    return result


def serve(path: str, answer: str) -> None:
    """The child's work: write the file's variables, or why there are none, to ``answer``."""
    result: dict[str, Array] | Exception
    try:
        result = read_variables(Path(path))
    except ImportError as error:
        result = error
    except MemoryError as error:  # Ours give a size. SciPy's come of believing a damaged length.
        result = error if " GB " in str(error) else ValueError("it is damaged, or too large")
    except Exception as error:  # SciPy's and h5py's readers raise nearly every type.
        result = ValueError(str(error) or "it is damaged")
    with open(answer, "wb") as file:
        pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)


def read_variables(path: Path) -> dict[str, Array]:
    with open(path, "rb") as file:
        if scipy.io.matlab.matfile_version(file)[0] == 2:
            return read_hdf5(path, from_matlab=True)
        size = 0
        for _, shape, kind in scipy.io.whosmat(file):
            if kind not in ("sparse", "logical"):  # A sparse logical matrix is listed as logical.
                require_promise_kept(math.prod(shape), path.stat().st_size * MOST_COMPRESSION)
                size += math.prod(shape) * _ITEM_BYTES.get(kind, 8)
        require_memory(size, f"{path} once it is unpacked")
        variables = scipy.io.loadmat(file, simplify_cells=True)
    return dict(_named_arrays({k: v for k, v in variables.items() if not k.startswith("__")}))


def _named_arrays(variables: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, Array]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _named_arrays(value, f"{prefix}{name}.")
        elif issparse(value):
            yield prefix + name, densified(csc_array(value), name)
        elif isinstance(value, np.ndarray) and value.dtype.kind in "OU":
            # Cells, or a padded char matrix.
            texts = [cell.rstrip() for cell in value.flat if isinstance(cell, str)]
            is_text = len(texts) == value.size
            yield (
                prefix + name,
                np.array(texts, object).reshape(value.shape) if is_text else UNREADABLE,
            )
        elif isinstance(value, np.ndarray):
            yield prefix + name, value
