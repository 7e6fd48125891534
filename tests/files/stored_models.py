"""Writes the stored-model fixtures, and defines the results that they must keep giving.

Run it with the release that is to be recorded: python tests/files/stored_models.py DIRECTORY
"""

import copy
import json
import pickle
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.covariance import OAS
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pylda
from pylda import LDA, DiscriminantProjection, Eigenfaces, Fisherfaces, Scatter
from pylda import LinearDiscriminantAnalysisCV as LDACV

IMAGE_SHAPE = (5, 4)
#: The first word of a model's name selects its (n_samples, n_features).
SHAPES = {"tall": (30, 3), "small": (12, 4), "wide": (9, 20)}
ATTRIBUTES = [
    *("classes", "counts", "means", "total", "feature_names"),
    *("classes_", "priors_", "means_", "xbar_", "coef_", "intercept_", "scalings_", "patterns_"),
    *("eigenvalues_", "covariance_", "shrinkage_", "rank_", "feature_names_in_", "image_shape_"),
    *("shrinkages_", "cv_accuracy_", "cv_scores_", "criterion_value_", "features_", "threshold_"),
]
METHODS = ["predict", "predict_proba", "decision_function", "transform", "mahalanobis"]


def make_data(name):
    """Return (X, y) from integer arithmetic, which no release of NumPy changes."""
    n_samples, n_features = SHAPES[name.split("_")[0]]
    sample, feature = np.ogrid[:n_samples, :n_features]
    noise = ((sample + 3) ** 3 * (feature + 5) ** 2 + 7 * feature) % 61
    X = 40.0 + noise + 25 * ((sample % 3 + 1) * (feature + 1) % 5)
    return X, np.array(list("abc"))[np.arange(n_samples) % 3]


def fit_edited(X, y):
    model = LDA().fit(X, y)
    model.intercept_, model.scalings_ = model.intercept_ + 1, -model.scalings_
    model.classes_ = np.array([7, 3, 5])
    return model


def fit_table(X, y):
    model = LDA(priors={"a": 0.5, "b": 0.3, "c": 0.2}, store_covariance=True, n_components=1)
    return model.set_output(transform="pandas").fit(pd.DataFrame(X, columns=list("uvw")), y)


def fit_as_command(X, y):
    model = LDA().fit(X.astype(np.uint8), y)
    model.image_shape_ = IMAGE_SHAPE
    return model


def stream(X, y):
    return LDA().partial_fit(X[:5], y[:5], classes=list("abcd")).partial_fit(X[5:], y[5:])


def fit_images(model):
    return lambda X, y: model.fit(X.astype(np.uint8).reshape(-1, *IMAGE_SHAPE), y)


FITS = {
    "tall_lda": LDA().fit,
    "tall_float32": lambda X, y: LDA("eigen", 0.2, unbiased=True).fit(np.float32(X), y),
    "tall_edited": fit_edited,
    "tall_table": fit_table,
    "tall_estimator": LDA("lsqr", covariance_estimator=OAS()).fit,
    "tall_stream": stream,
    "tall_scatter": lambda X, y: Scatter(pd.DataFrame(X, columns=list("uvw")), y),
    "tall_projection": DiscriminantProjection(2, "trace_ratio", ridge=1.0).fit,
    "small_lda": LDA().fit,
    "small_singleton": lambda X, y: LDA().fit(X, np.r_[y[:-1], ["d"]]),
    "small_cv": LDACV(3).fit,
    "small_scatter": lambda X, y: Scatter(X, y, 0.5 + np.arange(len(y)) % 2),
    "wide_lda": fit_as_command,
    "wide_sparse": lambda X, y: LDA().fit(csr_array(X * (X > 100)), y, 1 + np.arange(len(y)) % 2),
    "wide_ledoit": LDA("lsqr", "auto", [0.5, 0.3, 0.2]).fit,
    "wide_stream": stream,
    "wide_scatter": Scatter,
    "wide_gabor": fit_images(Fisherfaces(1, false_reject_rate=0.2)),
    "wide_pixels": fit_images(Fisherfaces(features="pixels", match="vote", n_neighbors=3)),
    "wide_classic": fit_images(Fisherfaces(classic=True)),
    "wide_eigenfaces": fit_images(Eigenfaces(3, match="centre", false_reject_rate=0.2)),
}


def list_queries(name):
    """Return the functions of a loaded model whose results are recorded, by name."""
    X, y = make_data(name)
    probes = X[:3] + np.arange(X.shape[1]) % 5 * 3.0
    return {
        **{key: lambda model, key=key: getattr(model, key) for key in ATTRIBUTES},
        **{key: lambda model, key=key: getattr(model, key)(probes) for key in METHODS},
        "repr": lambda model: " ".join(repr(model).split()),
        "output": lambda model: type(model.transform(probes)).__name__,
        "rank": lambda model: model.rank(probes).distances,
        "axis_images": lambda model: model.axis_images(),
        "reconstruct": lambda model: model.reconstruct(probes),
        "partial_fit": lambda model: copy.copy(model).partial_fit(probes, y[:3]).means_,
        "update": lambda model: copy.copy(model).update(probes, y[:3]).total,
        "enroll": lambda model: copy.copy(model).enroll(probes, "d").rank(probes).distances,
    }


def record_results(path):
    """Return the result of each query that the file supports."""
    model, results = pylda.load(path, allow_pickle=True), {}
    for key, query in list_queries(path.name.split(".")[0]).items():
        with suppress(AttributeError, ValueError):
            results[key] = np.asarray(query(model)).tolist()
    return results


def write_fixtures(directory):
    directory.mkdir()
    for name, fit in FITS.items():
        model = fit(*make_data(name))
        (directory / f"{name}.pkl").write_bytes(pickle.dumps(model))
        pylda.save(model, directory / f"{name}.npz")
        if not isinstance(model, Scatter | DiscriminantProjection):
            pylda.save(model, directory / f"{name}.resumable.npz", resumable=True)
    pipeline = make_pipeline(StandardScaler(), LDA()).fit(*make_data("wide"))
    joblib.dump(pipeline, directory / "wide_pipeline.joblib")
    (directory / "tall_unfitted.pkl").write_bytes(pickle.dumps(LDA("lsqr", 0.5)))
    lines = [
        f"{json.dumps(path.name)}: {json.dumps(record_results(path))}"
        for path in sorted(directory.iterdir())
    ]
    (directory / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        write_fixtures(Path(sys.argv[1]))
