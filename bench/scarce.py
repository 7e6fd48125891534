"""Error and log loss with few rows per class, beside the peers that suit such data."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestCentroid

import pylda
from bench import data
from bench.measure import row, table

DRAWS = 5


def spectra() -> data.Labelled:
    """Each class has a faint, narrow line, under broad humps that vary from row to row."""
    rng, y, wavelengths = np.random.default_rng(1), np.arange(600) % 3, np.linspace(0, 1, 300)

    def bumps(centres: Any, width: float) -> Any:
        return np.exp(-(np.subtract.outer(centres, wavelengths) ** 2) / width**2)

    noise = rng.normal(0, 0.005, (600, 300))
    humps = rng.normal(size=(600, 8)) @ bumps(rng.random(8), 0.25)
    return humps + 0.02 * bumps([0.25, 0.5, 0.75], 0.01)[y] + noise, y


def tasks() -> Iterator[tuple[str, Any, Any, int]]:
    """A name, rows, labels, and how many of each class to train on."""
    yield "spectra", *spectra(), 20
    yield "breast cancer", *load_breast_cancer(return_X_y=True), 15
    yield "digits", *load_digits(return_X_y=True), 7
    crabs = pd.read_csv(data.FOLDER / "mass/crabs/data.csv")
    yield "crabs", crabs.drop(columns="label").to_numpy(), crabs["label"].to_numpy(), 4
    for each in 5, 85:
        yield "Fashion-MNIST", *data.fashion("t10k"), each
    yield "ResNet-50 embeddings", *data.load("embeddings/fashion_resnet50.npz"), 4
    yield "colon genes", *data.load("genes/colon.mat"), 15
    yield "COIL20", *data.load("mat/COIL20.mat"), 5


def judge(model: Any, X: Any, y: Any, train: Any) -> tuple[float, float]:
    test = np.setdiff1d(np.arange(len(y)), train)[:4000]
    with warnings.catch_warnings(action="ignore"):
        model.fit(X[train], y[train])
    error = 100 * np.mean(model.predict(X[test]) != y[test])
    if isinstance(model, NearestCentroid):
        return error, np.nan
    logs = model.predict_log_proba(X[test])
    return error, -logs[np.arange(len(test)), model.classes_.searchsorted(y[test])].mean()


def few_rows() -> None:
    models = {
        "scikit-learn": LinearDiscriminantAnalysis(),
        "its Ledoit–Wolf": LinearDiscriminantAnalysis("lsqr", "auto"),
        "nearest mean": NearestCentroid(),
        "`LDA`": pylda.LDA(),
        "its CV twin": pylda.LinearDiscriminantAnalysisCV(),
    }

    def report(name: str, figures: Any) -> None:
        row(
            name,
            *(f"{e:.1f}" + ("" if np.isnan(loss) else f" ({loss:.2f})") for e, loss in figures),
        )

    table("Error in percent (log loss)", *models)
    means = []
    for name, X, y, each in tasks():
        X, members = X.astype(np.float64), [np.flatnonzero(y == k) for k in np.unique(y)]
        draws = [
            np.concatenate([rng.choice(rows, each, replace=False) for rows in members])
            for rng in map(np.random.default_rng, range(100, 100 + DRAWS))
        ]
        means.append([np.mean([judge(m, X, y, t) for t in draws], 0) for m in models.values()])
        report(f"{name}, {each} per class", means[-1])
    report("Mean", np.mean(means, axis=0))
