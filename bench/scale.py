"""Memory, streams and threads."""

import copy
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

import pylda
from bench.data import gaussians
from bench.measure import duration, extra_megabytes, ratio, row, seconds, table


def memory(_: Namespace) -> None:
    table("job", "extra private memory", "time")

    def report(name: str, job: Any) -> None:
        row(name, f"{extra_megabytes(job):.0f} MB", duration(seconds(job)))

    for n, d, dtype in [(1_000_000, 128, "float64"), (300, 250_000, "uint8")]:
        X, y = gaussians(n, d, 10, dtype)
        report(f"`fit` {n:,} × {d:,} {dtype}, 10 classes", lambda X=X, y=y: pylda.LDA().fit(X, y))
    X, y = gaussians(200_000, 512, 10)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.npy")
        stored = np.lib.format.open_memmap(path, "w+", X.dtype, (10 * len(X), 512))
        stored.reshape(10, *X.shape)[:] = X
        stored.flush()
        stored, y = np.load(path, mmap_mode="r"), np.tile(y, 10)
        for n in (len(X), len(stored)):
            name = f"`fit` a `.npy` file, {stored[:n].nbytes / 1e9:.1f} GB"
            report(name, lambda n=n: pylda.LDA().fit(stored[:n], y[:n]))
    X, y = gaussians(100_000, 64, 20)
    for count in (2, 20):
        model = pylda.LinearDiscriminantAnalysisCV(count)
        report(f"CV over {count} values, 100,000 × 64, 20 classes", partial(model.fit, X, y))
    report("`leave_one_out` on the same", partial(pylda.leave_one_out, pylda.LDA(), X, y))


def stream(_: Namespace) -> None:
    def in_batches(X: Any, y: Any, size: int) -> Any:
        model = pylda.LDA()
        for first in range(0, len(y), size):
            model.partial_fit(X[first : first + size], y[first : first + size])
        return model.eigenvalues_

    def by_outer_products(X: Any, y: Any) -> None:
        counts, means, within = np.zeros(10), np.zeros((10, 512)), np.zeros((512, 512))
        for x, k in zip(X, y, strict=True):
            counts[k] += 1
            gap = x - means[k]
            means[k] += gap / counts[k]
            within += np.outer(gap, x - means[k])

    table("`partial_fit`, d = 512", "rows per second", "ratio")
    for c, dtype in [(10, "float64"), (1000, "float64"), (10, "float32")]:
        X, y = gaussians(200_000, 512, c, dtype)
        whole, batched = (
            seconds(partial(pylda.LDA().fit, X, y)),
            seconds(partial(in_batches, X, y, 1000)),
        )
        row(
            f"1000 {dtype} rows at a time, {c} classes",
            f"{len(y) / batched:,.0f}",
            f"{whole / batched:.0%} of `fit`",
        )
    X, y = gaussians(50_000, 512, 10)
    ours = seconds(partial(in_batches, X, y, 1)) / len(y)
    theirs = seconds(partial(by_outer_products, X[:2000], y[:2000])) / 2000
    row("one row at a time", f"{1 / ours:,.0f}", f"{ratio(theirs, ours)} NumPy's outer product")

    X, y = gaussians(22_000, 512, 1000)
    start, batches = (
        pylda.LDA().fit(X[:20_000], y[:20_000]),
        np.arange(20_000, 22_000).reshape(-1, 100),
    )

    def predict_after_each() -> None:
        model = copy.copy(start)
        for rows in batches:
            model.partial_fit(X[rows], y[rows]).predict(X[rows])

    def deep_slda() -> None:
        """As Hayes and Kanan do, but a batch at a time, and with `inv` for their slower `pinv`."""
        means, sigma, counts = start.means_.copy(), start.covariance_, np.full(1000, 20.0)
        for rows in batches:
            gaps = X[rows] - means[y[rows]]
            sigma += (gaps.T @ gaps - len(rows) * sigma) / counts.sum()
            np.add.at(counts, y[rows], 1)
            np.add.at(means, y[rows], gaps / counts[y[rows], None])
            weights = means @ np.linalg.inv((1 - 1e-4) * sigma + 1e-4 * np.eye(512))
            (X[rows] @ weights.T - np.einsum("cd,cd->c", weights, means) / 2).argmax(axis=1)

    ours, theirs = seconds(predict_after_each), seconds(deep_slda)
    name = "predicting after each 100 rows, 1000 classes"
    row(name, f"{batches.size / ours:,.0f}", f"{ratio(theirs, ours)} Deep SLDA in NumPy")


def threads(_: Namespace) -> None:
    table("`fit`", "two threads over one", "time for ten times the rows")
    for n, d, dtype in [(4_000_000, 16, "f8"), (200_000, 300, "f4"), (500_000, 500, "u1")]:
        X, y = gaussians(n, d, 7, dtype)
        with threadpool_limits(2):
            two, tenth = (seconds(partial(pylda.LDA().fit, X[:m], y[:m])) for m in (n, n // 10))
        with threadpool_limits(1):
            one = seconds(partial(pylda.LDA().fit, X, y))
        row(f"{n:,} × {d} {X.dtype}", ratio(one, two), ratio(two, tenth))
    table("`GridSearchCV`, 30,000 × 300", "pylda", "vs scikit-learn")
    X, y = gaussians(30_000, 300, 7)
    for jobs in (1, 2):
        ours, theirs = (
            seconds(
                partial(
                    GridSearchCV(model, {"shrinkage": [0.1, 0.3, 0.5, 0.7]}, n_jobs=jobs).fit, X, y
                ),
                3,
            )
            for model in (pylda.LDA("lsqr"), LinearDiscriminantAnalysis("lsqr"))
        )
        row(f"`n_jobs={jobs}`", duration(ours), ratio(theirs, ours))
