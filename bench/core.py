"""Fitting, predicting and the eigensolve: the headline figures."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import pylda
from bench import data, peers
from bench.measure import duration, extra_megabytes, ratio, row, seconds, table

WORKLOADS: dict[str, Callable[[], data.Labelled]] = {
    "iris": lambda: load_iris(return_X_y=True),
    "Fashion-MNIST, uint8": data.fashion,
    "Fashion-MNIST, float64": lambda: (data.fashion()[0] / 255, data.fashion()[1]),
    "4,000,000 × 32, 5 classes": lambda: data.gaussians(4_000_000, 32, 5),
    "100,000 × 1024 float32, 1000 classes": lambda: data.gaussians(100_000, 1024, 1000, "f4"),
    "5000 × 2048 float32, 1000 classes": lambda: data.gaussians(5000, 2048, 1000, "f4"),
    "2000 × 4096 float32, 100 classes": lambda: data.gaussians(2000, 4096, 100, "f4"),
    "ORL, 400 × 10304 uint8": lambda: data.load("orl"),
    "CroppedYale, 2414 × 32256 uint8": data.cropped_yale,
}


def workloads(names: list[str]) -> Iterator[tuple[str, Any, Any]]:
    for name in names:
        try:
            yield name, *WORKLOADS[name]()
        except FileNotFoundError as error:
            row(name, f"needs {error.filename}")


def fit(arguments: Namespace) -> None:
    table(
        "`fit`", "pylda", "scikit-learn", "vs scikit-learn", "vs NumPy", "vs one `syrk`",
        "extra MB, ours / theirs", "training accuracy, ours / theirs",
    )  # fmt: skip
    ratios = {}
    for name, X, y in workloads(list(WORKLOADS)):
        model = pylda.LDA()
        ours, (theirs, peer) = seconds(partial(model.fit, X, y), 2), peers.fastest_sklearn(X, y)
        memory = [extra_megabytes(partial(each.fit, X, y)) for each in (pylda.LDA(), peer)]
        ratios[name] = theirs / ours
        row(
            name,
            duration(ours),
            f"{duration(theirs)} ({peer.solver})",
            ratio(theirs, ours),
            ratio(seconds(partial(peers.numpy_lda, X, y), 2), ours),
            ratio(peers.syrk_seconds(X), ours),
            "{:.0f} / {:.0f}".format(*memory),
            f"{model.score(X, y):.4f} / {peer.score(X, y):.4f}",
        )
    if arguments.chart:
        chart(ratios, arguments.chart)


def chart(ratios: dict[str, float], path: str) -> None:
    from matplotlib.figure import Figure

    ax = Figure((7.5, 3.2), layout="constrained").subplots()
    ax.bar_label(ax.barh(list(ratios), list(ratios.values())), fmt="{:.0f}×", padding=3)
    ax.axvline(1, color="black", linewidth=1)
    ax.invert_yaxis()
    ax.set_xlabel("speed of fit, over scikit-learn's fastest sound solver")
    ax.spines[["top", "right"]].set_visible(False)
    ax.figure.savefig(path, dpi=110)


def predict(_: Namespace) -> None:
    table("vs scikit-learn", "`predict` one row", "`predict`", "`transform`", "`predict_proba`")
    for name, X, y in workloads(list(WORKLOADS)[1:-1]):
        # Only its svd solver can both predict and transform on every input.
        peer, model = (
            LinearDiscriminantAnalysis().fit(X[:30_000], y[:30_000]),
            pylda.LDA().fit(X, y),
        )
        cells = []
        for method, rows in [
            ("predict", X[:1]),
            ("predict", X),
            ("transform", X),
            ("predict_proba", X),
        ]:
            ours, theirs = (seconds(partial(getattr(m, method), rows)) for m in (model, peer))
            cells.append(f"{ratio(theirs, ours)} ({duration(ours)})")
            if theirs < 2 * ours:
                cells[-1] += f", {peers.product_seconds(model, method, rows) / ours:.2f}× floor"
        row(name, *cells)


def eigh(_: Namespace) -> None:
    table(
        "`generalized_eigh` vs SciPy's `eigh`, order",
        "all pairs",
        "the top 9",
        "9 of a rank-9 A",
        "49 of a rank-49 A",
    )
    for order in (64, 256, 512, 1024, 2048):
        a, b = np.random.default_rng(order).standard_normal((2, order, 2 * order))
        B, cells = b @ b.T, []
        for rank, k in (2 * order, order), (2 * order, 9), (9, 9), (49, 49):
            A, subset = a[:, :rank] @ a[:, :rank].T, None if k == order else (order - k, order - 1)
            ours = seconds(partial(pylda.generalized_eigh, A, B, k), 0.3)
            theirs = seconds(partial(scipy.linalg.eigh, A, B, subset_by_index=subset), 0.3)
            cells.append(f"{ratio(theirs, ours)} ({duration(ours)})")
        row(order, *cells)
