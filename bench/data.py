"""The benchmarks' data. A set that is absent raises FileNotFoundError, and its rows are skipped."""

import os
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import pylda

FOLDER = Path(os.environ.get("PYLDA_DATA", Path(__file__).parents[2] / "shared" / "data"))
FASHION = Path("/usr/share/datasets/fashion-mnist")

Labelled = tuple[Any, Any]


@cache
def load(path: Path | str) -> Labelled:
    data = pylda.datasets.load(FOLDER / path)
    return np.array(data.X), data.y


def fashion(part: str = "train") -> Labelled:
    return load(FASHION / f"{part}-images-idx3-ubyte.gz")


def cropped_yale() -> Labelled:
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(FOLDER / "CroppedYale.tar.xz") as archive:
            archive.extractall(folder)
        data = pylda.datasets.load(Path(folder, "CroppedYale"), exclude=["*Ambient*"])
        return np.array(data.X), data.y


def gaussians(n: int, d: int, c: int, dtype: Any = np.float64, seed: int = 0) -> Labelled:
    """Overlapping classes. Integer types get pixel-like values."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % c
    means = (rng.standard_normal((c, d)) * 3 / np.sqrt(d)).astype(np.float32)
    X = np.empty((n, d), dtype)
    for first in range(0, n, step := max(1, (1 << 22) // d)):
        labels = y[first : first + step]
        block = rng.standard_normal((len(labels), d), dtype=np.float32) + means[labels]
        X[first : first + step] = block if X.dtype.kind == "f" else (128 + 30 * block).clip(0, 255)
    return X, y
