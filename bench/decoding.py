"""Cross-validation over time and permutations, beside MNE with scikit-learn."""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold

import pylda
from bench import data
from bench.measure import duration, ratio, row, seconds, table

# MNE takes minutes to generalise, so it trains on every such time point, and its time is scaled up.
THINNING = 20


def epochs(n: int, d: int, t: int) -> data.Labelled:
    """Correlated channels, and a difference between two classes that comes and goes."""
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    mixing = rng.normal(size=(d, d)) / np.arange(1, d + 1) ** 0.5
    sources = rng.normal(size=(n, d, t))
    sources[:, :4] += y[:, None, None] * np.exp(-(np.linspace(-3, 3, t) ** 2))
    return mixing @ sources, y


def decoding(_: Namespace) -> None:
    from mne.decoding import GeneralizingEstimator, SlidingEstimator, cross_val_multiscore

    def sliding(shrinkage: Any, X: Any, y: Any) -> Any:
        model = LinearDiscriminantAnalysis("lsqr", shrinkage)
        estimator = SlidingEstimator(model, "roc_auc", verbose=False)
        return cross_val_multiscore(estimator, X, y, cv=folds, verbose=False)

    def generalising(X: Any, y: Any) -> None:
        model = LinearDiscriminantAnalysis("lsqr", "auto")
        estimator = GeneralizingEstimator(model, "roc_auc", verbose=False)
        for train, test in folds.split(X, y):
            estimator.fit(X[train, :, ::THINNING], y[train]).score(X[test], y[test])

    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    table("5 folds, ROC AUC", "pylda", "MNE", "ratio")
    for shape in (300, 64, 200), (90, 21, 40):
        X, y = epochs(*shape)
        ours = partial(pylda.evaluate, X=X, y=y, scoring="roc_auc")
        for name, job, peer, factor in [
            ("decoding", partial(ours, pylda.LDA()), partial(sliding, "auto", X, y), 1),
            (
                "generalisation",
                partial(ours, pylda.LDA(), generalize=True),
                partial(generalising, X, y),
                THINNING,
            ),
            (
                "1000 shuffles",
                partial(ours, pylda.LDA("lsqr", 0.1), permutations=1000),
                partial(sliding, 0.1, X, y),
                1001,
            ),
        ]:
            time, theirs = seconds(job), factor * seconds(peer)
            row(
                "{}, {} × {} × {}".format(name, *shape),
                duration(time),
                duration(theirs),
                ratio(theirs, time),
            )
    X, y = data.fashion()
    X = X / 255
    time, one_fit = (
        seconds(partial(pylda.evaluate, pylda.LDA(), X, y, cv=10), 2),
        seconds(partial(pylda.LDA().fit, X, y)),
    )
    print(f"\n10 folds of float64 Fashion-MNIST: {duration(time)}, or {time / one_fit:.1f} fits.")
