"""Data for the tests. Tests of public data sets skip where those are absent."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pylda

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PYLDA_DATA", ROOT.parent / "shared" / "data"))
FASHION = Path("/usr/share/datasets/fashion-mnist")
SOLVERS = ["auto", "svd", "lsqr", "eigen"]
TALL, WIDE = (300, 5, 3), (30, 200, 3)

LAYOUTS = {
    "c": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "big-endian": lambda X: X.astype(X.dtype.newbyteorder(">")),
    "unaligned": lambda X: np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape),
}


def blobs(n=300, d=5, c=3, seed=0, gap=1.5):
    """Overlapping Gaussian classes, with features of unlike scale."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % c
    means = rng.normal(size=(c, d)) * gap / np.sqrt(d)
    return (rng.normal(size=(n, d)) + means[y]) * rng.uniform(0.5, 2, d), y


def pixels(X):
    return np.rint(128 + 15 * X).clip(0, 255).astype(np.uint8)


def portraits(people=6, each=6, shape=(14, 12), seed=0):
    """Pictures that differ by person, with noise and a brightness of their own."""
    rng = np.random.default_rng(seed)
    faces = rng.uniform(60, 180, (people, *shape))
    faces = (faces + faces[:, :, ::-1]) / 2
    y = np.repeat(np.arange(people), each)
    images = (faces[y] + rng.normal(0, 8, (len(y), *shape))) * rng.uniform(0.7, 1.2, (len(y), 1, 1))
    return images.clip(0, 255).astype(np.uint8), np.array([f"p{k}" for k in y])


def streamed(model, X, y, batch=7, weights=None):
    for first in range(0, len(y), batch):
        rows = slice(first, first + batch)
        model.partial_fit(
            X[rows], y[rows], sample_weight=None if weights is None else weights[rows]
        )
    return model


def close(actual, expected, tolerance=1e-9):
    """Equal to within a tolerance, relative to the largest value expected unless that is 0."""
    expected = np.asarray(expected, dtype=float)
    assert np.shape(actual) == expected.shape
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0) or 1
    np.testing.assert_allclose(actual, expected, 0, tolerance * size, equal_nan=False)


def same_up_to_sign(actual, expected, tolerance=1e-9):
    close(actual * np.sign((actual * expected).sum(axis=0)), expected, tolerance)


def public(name):
    if not (DATA / name).exists():
        pytest.skip(f"needs the public data set {name}")
    return DATA / name


@cache
def dataset(name):
    return pylda.datasets.load(public(name))


def fashion(part):
    return dataset(FASHION / f"{part}-images-idx3-ubyte.gz")


def mass(case, table):
    return pd.read_csv(public(f"mass/{case}/{table}.csv"))


def mass_rows(case, table="data"):
    rows = mass(case, table)
    return rows.drop(columns="label").to_numpy(), rows["label"].to_numpy()


MASS_CASES = [
    ("iris", None),
    ("crabs", None),
    ("vowel", None),
    ("iris_prior_0.6_0.3_0.1", [0.6, 0.3, 0.1]),
]

# Error in percent of OpenCV's Fisherfaces on the first five of Cai's splits.
SEVEN_TASKS = {
    ("ORL", 2): 30.6,
    ("ORL", 5): 6.4,
    ("Yale", 3): 38.3,
    ("Yale", 6): 20.3,
    ("YaleB", 5): 33.4,
    ("YaleB", 10): 21.9,
    ("YaleB", 30): 17.9,
}


def error_on_cai_splits(model, name, per_person, count=5):
    data = dataset(f"mat/{name}_32x32.mat")
    errors = []
    with np.load(public(f"splits/{name}.npz")) as splits:
        for train in splits[str(per_person)][:count]:
            test = np.setdiff1d(np.arange(len(data.y)), train)
            errors.append(
                1 - model.fit(data.X[train], data.y[train]).score(data.X[test], data.y[test])
            )
    return 100 * np.mean(errors)


def typed(X, dtype):
    kind = np.dtype(dtype).kind
    return (
        np.median(X, axis=0) < X
        if kind == "b"
        else (X if kind == "f" else pixels(X) // 2).astype(dtype)
    )
