"""Random shapes, types and settings that nothing was tuned to, ranked by ratio to the peer."""

from argparse import Namespace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import pylda
from bench import peers
from bench.data import gaussians
from bench.measure import duration, is_fast_enough, ratio, row, seconds, table

SHOWN, BUDGET = 6, 0.15
METHODS = [*["predict", "predict_proba", "transform"] * 2, "predict_log_proba", "decision_function"]
LAYOUTS = {
    "C order": np.asarray,
    "Fortran order": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "DataFrame": lambda X: pd.DataFrame(X).add_prefix("x"),
    "DataFrame with a flag": lambda X: pd.DataFrame(X).add_prefix("x").assign(x0=X[:, 0] > X[:, 1]),
    "DataFrame of separate columns": lambda X: pd.DataFrame(
        {f"x{j}": column.copy() for j, column in enumerate(X.T)}, copy=False
    ),
}
SETTINGS = [
    *[{}] * 4,
    {"solver": "svd"},
    {"solver": "lsqr"},
    {"solver": "eigen", "shrinkage": 0.2},
    {"solver": "lsqr", "shrinkage": "auto"},
    {"solver": "lsqr", "priors": True},
]


def draw(rng: np.random.Generator) -> tuple[str, Any, Any, Any, dict[str, Any]]:
    def between(low: float, high: float) -> int:
        return int(np.exp(rng.uniform(np.log(low), np.log(max(low, high)))))

    settings = dict(SETTINGS[rng.integers(len(SETTINGS))])
    # With shrinkage scikit-learn forms a d × d matrix per class, which limits what can be timed.
    d = between(2, 700 if settings.get("shrinkage") else 6000)
    n = (
        max(9, int(d * rng.uniform(0.8, 1.3)))
        if rng.random() < 0.25 and d < 1500
        else between(12, min(3e7 / d, 2e9 / d**1.6))
    )
    c = between(2, min(5000, n / 3, 1e9 / d**2 if n > d or settings else 5000, 1e8 / n))
    dtype, layout = rng.choice(["f8", "f8", "f4", "u1", "i2", "i8"]), rng.choice(list(LAYOUTS))
    X, y = gaussians(n, d, c, dtype, seed=rng.integers(1 << 30))
    text, weighted = rng.random(2) < 0.25
    words = [
        f"{n:,} × {d} {X.dtype}",
        layout,
        f"{c} classes",
        *(f"{k}={v}" for k, v in settings.items()),
    ]
    if "priors" in settings:
        settings["priors"] = rng.dirichlet(np.full(c, 9))
    name = ", ".join(words + ["text labels"] * int(text) + ["weights"] * int(weighted))
    labels = np.strings.add("class ", y.astype(str)) if text else y
    return name, LAYOUTS[layout](X), labels, rng.uniform(0.5, 2, n) if weighted else None, settings


class Timing(NamedTuple):
    name: str
    ours: float
    peer: float
    floor: float


def time_case(rng: np.random.Generator) -> tuple[Timing, Timing]:
    """One case's fit, and one use of the fitted model."""
    name, X, y, weights, settings = draw(rng)
    model = pylda.LDA(**settings)
    # The peer has no weights, and is timed on the easier job without them.
    options = {key: value for key, value in settings.items() if key != "solver"}
    theirs, peer = peers.fastest_sklearn(X, y, BUDGET, **options)
    ours = seconds(partial(model.fit, X, y, weights), BUDGET)
    fit = Timing(name, ours, theirs, peers.syrk_seconds(X, BUDGET))
    method = str(rng.choice(METHODS))
    if method == "transform":
        peer = LinearDiscriminantAnalysis().fit(X, y)
    ours, theirs = (seconds(partial(getattr(m, method), X), BUDGET) for m in (model, peer))
    floor = peers.product_seconds(model, method, X, BUDGET)
    return fit, Timing(f"`{method}` {name}", ours, theirs, floor)


def sweep(arguments: Namespace) -> None:
    rng = np.random.default_rng(arguments.seed)
    fits, uses = zip(*(time_case(rng) for _ in range(arguments.cases)), strict=True)
    for job, cases in [("fit", fits), ("predict, transform", uses)]:
        ratios = np.array([case.peer / case.ours for case in cases])
        missed = [case for case in cases if not is_fast_enough(*case[1:])]
        print(
            f"\n{job}: median {np.median(ratios):.1f}×; of {len(cases)} cases, "
            f"{(ratios >= 10).sum()} reach 10× and {(ratios < 2).sum()} fall below 2×, "
            f"{len(missed)} of them more than 1.2× off their floor."
        )
        table("slowest cases", "pylda", "vs scikit-learn", "vs floor")
        for place in ratios.argsort()[: max(SHOWN, (ratios < 2).sum())]:
            name, ours, peer, floor = cases[place]
            row(name, duration(ours), ratio(peer, ours), f"{floor / ours:.2f}×")
