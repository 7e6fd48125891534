"""Model selection and the remaining functions."""

import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn.covariance import OAS
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict

import pylda
from bench import data
from bench.measure import compare, comparisons


def selection(_: Namespace) -> None:
    comparisons()
    X, y = load_wine(return_X_y=True)
    refits = partial(cross_val_predict, LinearDiscriminantAnalysis(), X, y, cv=LeaveOneOut())
    ours = partial(pylda.leave_one_out, pylda.LDA(), X, y)
    compare("`leave_one_out` on wine", ours, ("refitting scikit-learn", refits))
    model, (X, y) = pylda.LinearDiscriminantAnalysisCV(20), data.load("orl")
    ours, plain = (partial(each.fit, X[::2], y[::2]) for each in (model, pylda.LDA()))
    compare("CV over 20 values, 200 ORL images", ours, ("one plain `fit`", plain))
    X, y = data.load("mat/ORL_32x32.mat")
    search = GridSearchCV(LinearDiscriminantAnalysis("lsqr"), {"shrinkage": model.shrinkages_})
    ours, theirs = (partial(each.fit, X, y) for each in (model, search))
    compare("CV over 20 values, ORL 32 × 32", ours, ("5-fold `GridSearchCV` of `lsqr`", theirs))


def eigenvectors_with_scipy(X: Any, y: Any) -> Any:
    _, within, between = pylda.reference.scatter(X, y)
    return scipy.linalg.eigh(between - within)


def estimate_by_class(X: Any, y: Any) -> Any:
    """What a ``covariance_estimator`` costs by itself."""
    return [OAS(store_precision=False).fit(X[y == label]) for label in np.unique(y)]


def others(_: Namespace) -> None:
    comparisons()
    for n, d, c in [(333, 11, 4), (41_000, 310, 17)]:
        (X, y), size = data.gaussians(n, d, c), f", {n:,} × {d}"
        model, peer = pylda.LDA().fit(X, y), LinearDiscriminantAnalysis("eigen").fit(X, y)
        numpy = "NumPy", partial(pylda.reference.scatter, X, y)
        compare("`Scatter`" + size, partial(pylda.Scatter, X, y), numpy)
        compare("`lda`" + size, partial(pylda.lda, X, y), ("scikit-learn", partial(peer.fit, X, y)))
        for criterion in ("ratio", "inverse_ratio", "margin", "trace_ratio"):
            ours = partial(pylda.DiscriminantProjection(criterion=criterion).fit, X, y)
            compare(
                f"`{criterion}`" + size, ours, ("SciPy", partial(eigenvectors_with_scipy, X, y))
            )
        for method in ("score", "fit_transform"):
            ours, theirs = (partial(getattr(each, method), X, y) for each in (model, peer))
            compare(f"`{method}`" + size, ours, ("scikit-learn", theirs))
        ours, theirs = (
            partial(kind("lsqr", covariance_estimator=OAS()).fit, X, y)
            for kind in (pylda.LDA, type(peer))
        )
        floor = partial(estimate_by_class, X, y)
        compare("`covariance_estimator`" + size, ours, ("scikit-learn", theirs), floor)
        scores, pca = model.transform(X), PCA(c - 1).fit(X)
        ours, theirs = (partial(each.inverse_transform, scores) for each in (model, pca))
        floor = partial(np.matmul, scores, pca.components_)
        compare("`inverse_transform`" + size, ours, ("scikit-learn's PCA", theirs), floor)
        sparse = scipy.sparse.csr_array(np.where(abs(X) > 2, X, 0))
        ours, theirs = (partial(each.predict, sparse) for each in (model, peer))
        floor = partial(sparse.dot, peer.coef_.T.copy())
        compare("sparse `predict`" + size, ours, ("scikit-learn", theirs), floor)
        compare("`summary`" + size, model.summary)
        compare("`validate`" + size, partial(pylda.validate, model, X, y))
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "model.npz")
            compare("`save`" + size, partial(pylda.save, model, saved))
            compare("`load`" + size, partial(pylda.load, saved))
