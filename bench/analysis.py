"""Evaluation, distances and reports on shapes drawn at random, beside what users write today."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg
import scipy.stats
from sklearn.covariance import ledoit_wolf
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

import pylda
from bench import data
from bench.measure import duration, ratio, row, seconds, table

#: The ranges of rows, features and classes.
SHAPES = {
    "small": ((150, 400), (5, 15), (2, 5)),
    "long": ((50_000, 120_000), (80, 200), (5, 20)),
    "few rows": ((400, 900), (200, 400), (2, 12)),
    "wide": ((120, 400), (3000, 9000), (2, 20)),
}
SHUFFLES = 99


def whitened(X: Any, y: Any) -> Any:
    """By the pooled covariance, shrunk where rows are few."""
    residuals = X - np.array([X[y == k].mean(axis=0) for k in np.unique(y)])[y]
    sigma = ledoit_wolf(residuals)[0] if len(X) < 5 * X.shape[1] else np.cov(residuals.T)
    return scipy.linalg.solve_triangular(np.linalg.cholesky(sigma), X.T, lower=True).T


def distances(factor: Any, means: Any, X: Any) -> Any:
    z, centres = X @ factor, means @ factor
    return (z * z).sum(axis=1)[:, None] - 2 * z @ centres.T + (centres * centres).sum(axis=1)


def tails(factor: Any, means: Any, X: Any) -> Any:
    return scipy.stats.f.sf(distances(factor, means, X) / X.shape[1], X.shape[1], len(X))


def crossnobis(X: Any, y: Any, groups: Any) -> Any:
    z = whitened(X, y)
    cells = [[z[(y == k) & (groups == g)].mean(axis=0) for k in np.unique(y)] for g in range(3)]
    gaps = np.array(cells)[:, :, None] - np.array(cells)[:, None]
    return ((gaps.sum(axis=0) ** 2).sum(axis=2) - (gaps**2).sum(axis=(0, 3))) / 6


def jobs(X: Any, y: Any) -> Iterator[tuple[str, Any, Any, float]]:
    """Ours, the peer's or None, and how many times over the peer must do its own."""
    n, d = X.shape
    peer = LinearDiscriminantAnalysis(
        "svd" if n < d else "lsqr", "auto" if d <= n < 5 * d else None
    )
    model = pylda.LDA().fit(X, y)
    refit, folds = partial(peer.fit, X, y), partial(cross_val_score, peer, X, y)
    evaluate = partial(pylda.evaluate, X=X, y=y)
    yield "`fit`", partial(pylda.LDA().fit, X, y), refit, 1
    yield "`evaluate`", partial(evaluate, model), folds, 1
    yield "ROC AUC", partial(evaluate, model, scoring="roc_auc"), folds, 1
    yield '`cv="loo"`', partial(evaluate, model, cv="loo"), refit, n
    yield "`leave_one_out`", partial(pylda.leave_one_out, model, X, y), refit, n
    for name, shuffled in ("default", model), ("`lsqr`", pylda.LDA("lsqr", 0.1)):
        ours = partial(evaluate, shuffled, permutations=SHUFFLES)
        yield f"{SHUFFLES} shuffles, {name}", ours, folds, SHUFFLES + 1
    yield "CV over 20 values", partial(pylda.LinearDiscriminantAnalysisCV().fit, X, y), folds, 20
    groups = np.random.default_rng(0).permutation(n) % 3
    theirs = partial(crossnobis, X, y, groups) if n > d else None
    yield "`crossnobis`", partial(pylda.crossnobis, X, y, groups), theirs, 1
    yield "`summary(X, y)`", partial(model.summary, X, y), None, 1
    yield "`fit`, then `patterns_`", lambda: pylda.LDA().fit(X, y).patterns_, None, 1
    if n < d:
        yield "`mahalanobis`", partial(model.mahalanobis, X), None, 1
        return
    given = np.linalg.inv(np.linalg.cholesky(model.covariance_)).T, model.means_, X
    yield "`mahalanobis`", partial(model.mahalanobis, X), partial(distances, *given), 1
    yield "`typicality`", partial(model.typicality, X), partial(tails, *given), 1


def analysis(arguments: Namespace) -> None:
    rng = np.random.default_rng(arguments.seed)
    for name, ranges in SHAPES.items():
        n, d, c = (rng.integers(*bounds) for bounds in ranges)
        X, y = data.gaussians(n, d, c, seed=arguments.seed)
        table(f"{name}: {n:,} × {d}, {c} classes", "pylda", "vs scikit-learn or NumPy")
        for job, ours, theirs, repeats in jobs(X, y):
            time = seconds(ours, 0.3)
            row(job, duration(time), ratio(repeats * seconds(theirs, 0.3), time) if theirs else "")
