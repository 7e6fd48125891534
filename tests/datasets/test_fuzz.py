"""Damaged files end in a result or a clear error, under a cap on memory and time.

The cases run in a child process, so that a crash fails the test rather than ending the run.
Set PYLDA_FUZZ_CASES for a longer search.
"""

import gzip
import io
import os
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import scipy.io
from helpers import ROOT, blobs, portraits

import pylda
from pylda.datasets import matlab

CASES = int(os.environ.get("PYLDA_FUZZ_CASES", 300))
IDX = struct.pack(">HBB3I", 0, 8, 3, 6, 4, 4) + bytes(range(96))


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(len(content) + 1) * rng.random())
        filler = [rng.bytes(1), b"\xff\xff\xff\x7f", b"\0", b"9", b",", b'"'][rng.integers(6)]
        content[at : at + len(filler) * (rng.random() < 0.9)] = filler
    return bytes(content[: rng.integers(len(content))] if rng.random() < 0.1 else content)


def odd_array(rng):
    shape = rng.choice([0, 1, 2, 3, 6, 64], rng.integers(5))
    return (rng.random(shape) * 3).astype(rng.choice(["f8", "f4", "u1", "i8", "?", "c16", "U2"]))


def model_case(path, rng):
    images, y = portraits(3, 3, (3, 2))
    X = images.reshape(9, -1)
    kinds = [pylda.LDA(), pylda.Fisherfaces(), pylda.DiscriminantProjection()]
    model = [*(kind.fit(X, y) for kind in kinds), pylda.Scatter(X, y)][rng.integers(4)]
    pylda.save(model, path, resumable=True)
    if rng.random() < 0.3:
        path.write_bytes(mutated(path.read_bytes(), rng))
    else:  # Past the checksums: a sound archive with an unsound array in it.
        with np.load(path) as file:
            arrays = dict(file)
        np.savez(path, **arrays | {str(rng.choice(list(arrays))): odd_array(rng)})
    loaded = pylda.load(path)
    loaded = pylda.LDA().fit_scatter(loaded) if isinstance(loaded, pylda.Scatter) else loaded
    return getattr(loaded, "predict", loaded.transform)(X)


def idx_case(path, rng):
    packers = [lambda b: mutated(b, rng), lambda b: mutated(gzip.compress(b, mtime=0), rng)]
    path.write_bytes(packers[rng.integers(2)](IDX))
    return pylda.datasets.load(path).X


def layout_case(path, rng):
    names = rng.choice(["fea", "gnd", "X", "Y", "other"], rng.integers(1, 4), replace=False)
    scipy.io.savemat(path, {str(name): odd_array(rng) for name in names})
    # Sound bytes need no child.
    with mock.patch("pylda.datasets.arrays.read_mat", matlab.read_variables):
        return pylda.datasets.load(path).X


def mat_case(path, rng):
    scipy.io.savemat(
        path, dict(zip("XY", blobs(6, 2), strict=True)), do_compression=rng.random() < 0.3
    )
    path.write_bytes(path.read_bytes()[:116] + mutated(path.read_bytes()[116:], rng))
    return pylda.datasets.load(path).X


def npy_case(path, rng):
    np.save(path, np.eye(3))
    path.write_bytes(mutated(path.read_bytes(), rng))
    return pylda.datasets.load(path).X


def table_case(path, rng):
    path.write_bytes(mutated(b"a,b,kind\n1.5,2,x\n3,4,y\n5,6,x\n", rng))
    return pylda.datasets.load(path).X


TARGETS = {
    "model.npz": model_case,
    "rows-idx3": idx_case,
    "layout.mat": layout_case,
    "bytes.mat": mat_case,
    "rows.npy": npy_case,
    "rows.csv": table_case,
}


def fuzz(path):
    import resource

    import psutil

    pylda.LDA().fit(*blobs(3000, 200))  # Thread stacks count as memory.
    cap = psutil.Process().memory_info().vms + (1 << 30)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    refusals, cases = 0, CASES // 10 if path.name == "bytes.mat" else CASES
    for seed in range(cases):
        print(seed, flush=True)
        try:
            assert len(TARGETS[path.name](path, np.random.default_rng(seed)))
        except ValueError:
            refusals += 1
    assert 0 < refusals < cases


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
@pytest.mark.parametrize("name", TARGETS)
def test_damaged_files_end_in_a_result_or_a_clear_error(tmp_path, name):
    command = [sys.executable, "-m", "datasets.test_fuzz", tmp_path / name]
    # pandas keeps text in Arrow, whose own allocator reserves more addresses than the cap allows.
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    child = subprocess.run(
        command,
        cwd=ROOT / "tests",
        env=environment,
        capture_output=True,
        text=True,
        timeout=120 + CASES,
    )
    assert child.returncode == 0, f"seed {child.stdout.split()[-1:]}: {child.stderr[-2000:]}"


def test_a_header_that_promises_too_much_is_refused_before_allocating(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (9000, 9000)}
    )
    idx = struct.pack(">HBB2I", 0, 14, 2, 9000, 9000)
    scipy.io.savemat(tmp_path / "a.mat", {"X": np.ones((7, 5))})
    mat = (
        (tmp_path / "a.mat")
        .read_bytes()
        .replace(struct.pack("<2i", 7, 5), struct.pack("<2i", 9000, 9000))
    )
    contents = {
        "a.npy": header.getvalue(),
        "a-idx": idx,
        "a-idx.gz": gzip.compress(idx),
        "a.mat": mat,
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("pylda.npy", header.getvalue())
    readers = [
        (pylda.load, "a.npz"),
        *((pylda.datasets.load, name) for name in [*contents, "a.npz"]),
    ]
    tracemalloc.start()
    for reader, name in readers:
        with pytest.raises(ValueError, match="promises"):
            reader(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


if __name__ == "__main__":
    fuzz(Path(sys.argv[1]))
