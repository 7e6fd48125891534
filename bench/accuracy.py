"""Error rates with few rows and on Deng Cai's face sets, beside scikit-learn and OpenCV."""

from argparse import Namespace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import pylda
from bench import data
from bench.measure import row, table
from bench.scarce import few_rows

TASKS = {"ORL": (2, 5), "Yale": (3, 6), "YaleB": (5, 10, 30)}


class OpenCV:
    def fit(self, X: Any, y: Any) -> OpenCV:
        import cv2

        self.model = cv2.face.FisherFaceRecognizer_create()
        self.model.train(list(X), y.astype(np.int32))
        return self

    def predict(self, X: Any) -> Any:
        return np.array([self.model.predict(image)[0] for image in X])


def accuracy(_: Namespace) -> None:
    few_rows()
    models = {
        "scikit-learn's LDA": LinearDiscriminantAnalysis(),
        "`LDA`": pylda.LDA(),
        "OpenCV's Fisherfaces": OpenCV(),
        "`Fisherfaces`": pylda.Fisherfaces(image_shape=(32, 32)),
    }
    table("Set, pictures each", *models)
    means = []
    for name, sizes in TASKS.items():
        X, y = data.load(f"mat/{name}_32x32.mat")
        for size in sizes:
            errors = []
            for train in np.load(data.FOLDER / "splits" / f"{name}.npz")[str(size)][:5]:
                test = np.setdiff1d(np.arange(len(y)), train)
                fitted = (model.fit(X[train], y[train]) for model in models.values())
                errors.append([100 * np.mean(m.predict(X[test]) != y[test]) for m in fitted])
            means.append(np.mean(errors, axis=0))
            row(f"{name}, {size}", *means[-1].round(1))
    row("Mean", *np.mean(means, axis=0).round(1))
