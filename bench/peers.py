"""What pylda is measured against."""

import warnings
from typing import Any

import numpy as np
from scipy.linalg import blas
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from bench.measure import seconds


def fastest_sklearn(X: Any, y: Any, budget: float = 1.0, **options: Any) -> tuple[float, Any]:
    """The time and model of scikit-learn's fastest solver that is sound on this input."""
    n, d = X.shape
    # Unshrunk, the other two invert a singular matrix when there are too few degrees of freedom.
    solvers = ["svd"] if n - len(np.unique(y)) < d else ["lsqr", "eigen", "svd"]
    if options.get("shrinkage"):
        solvers = ["lsqr", "eigen"]
    results = []
    for solver in solvers:
        model = LinearDiscriminantAnalysis(solver, **options)
        try:
            with warnings.catch_warnings(action="ignore"):
                results.append((seconds(lambda model=model: model.fit(X, y), budget), model))
        except np.linalg.LinAlgError:
            continue
    return min(results, key=lambda result: result[0])


def numpy_lda(X: Any, y: Any) -> Any:
    """The axes of LDA as a competent user would write it, with a small ridge on wide data."""
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    X = X if X.dtype.kind == "f" else X.astype(np.float64)
    members = np.split(codes.argsort(kind="stable"), counts.cumsum()[:-1])
    means = np.array([X[rows].mean(axis=0) for rows in members])
    Z, H = X - means[codes], np.sqrt(counts)[:, None] * (means - counts @ means / len(X))
    if len(X) >= X.shape[1]:
        solved = np.linalg.solve(Z.T @ Z, H.T)
    else:
        gram = Z @ Z.T
        gram[np.diag_indices(len(X))] += 0.1 * gram.trace() / X.shape[1]
        solved = H.T - Z.T @ np.linalg.solve(gram, Z @ H.T)
    return solved @ np.linalg.eigh(H @ solved)[1][:, :0:-1]


def syrk_seconds(X: Any, budget: float = 1.0) -> float:
    """One float64 ``syrk`` on the smaller side of X, and nothing else."""
    rows = np.ascontiguousarray(X, dtype=np.float64)
    return seconds(lambda: blas.dsyrk(1.0, rows.T, trans=len(rows) < rows.shape[1]), budget)


def product_seconds(model: Any, method: str, X: Any, budget: float = 1.0) -> float:
    """The floor of a prediction: one product of contiguous rows, in the precision of the result.

    Posteriors also need one exponential each, and labels need their memory written.
    """
    rows = np.asarray(X)
    rows = np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else np.float64)
    outputs = model.scalings_.shape[1] if method == "transform" else len(model.coef_)
    weights = np.full((rows.shape[1], outputs), 1e-9, rows.dtype)
    if method == "predict":
        size = len(rows) * model.classes_.itemsize
        return seconds(lambda: (rows @ weights, np.ones(size, np.uint8)), budget)
    if method.endswith("proba"):
        return seconds(lambda: np.exp(scores := rows @ weights, out=scores), budget)
    return seconds(lambda: rows @ weights, budget)
