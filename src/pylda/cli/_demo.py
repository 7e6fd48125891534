"""``pylda demo``."""

import timeit
from argparse import Namespace
from dataclasses import asdict

from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as ScikitLearnLDA
from sklearn.model_selection import train_test_split

import pylda
from pylda._runtime.text import format_table
from pylda.cli._output import figure_folder, save_figures, show


def demo(arguments: Namespace) -> int:
    folder, digits = figure_folder(arguments), load_digits()
    X, X_test, y, y_test = train_test_split(digits.data, digits.target, random_state=0)

    def measure(model: pylda.LDA | ScikitLearnLDA) -> dict[str, float]:
        seconds = min(timeit.repeat(lambda: model.fit(X, y), number=1, repeat=20))
        return {"accuracy": model.score(X_test, y_test), "fit_seconds": seconds}

    model = pylda.LDA()
    ours = measure(model)
    # Its third solver, eigen, fails on digits: some pixels never vary.
    peers = {solver: measure(ScikitLearnLDA(solver)) for solver in ("svd", "lsqr")}
    solver = min(peers, key=lambda name: peers[name]["fit_seconds"])
    report = pylda.validate(model, X, y)
    rows = [
        [name, f"{result['accuracy']:.1%}", f"{1000 * result['fit_seconds']:.2f} ms"]
        for name, result in [("pylda", ours), (f"scikit-learn ({solver})", peers[solver])]
    ]
    text = (
        f"Handwritten digits: {len(X)} images to train on, {len(X_test)} to test, 10 classes\n\n"
        f"{format_table([['', 'test accuracy', 'fit'], *rows])}\n"
        f"pylda fits {peers[solver]['fit_seconds'] / ours['fit_seconds']:.1f} times as fast, "
        f"on its {pylda.kernels.current()} kernels.\n\n{report}"
    )
    checks = asdict(report) | {"ok": report.ok}
    show(arguments, ours | {"scikit_learn": peers[solver], "validation": checks}, text)
    if folder is not None:
        figures = {
            "lda_and_pca": lambda: pylda.plot.lda_and_pca(X, y, images=X.reshape(-1, 8, 8)),
            "accuracy_by_axes": lambda: pylda.plot.accuracy_by_axes(model, X_test, y_test),
        }
        save_figures(folder, figures)
    return 0 if report.ok else 1
