"""What pylda 0.1 saved, pickled or dumped still opens, and gives what it gave then."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import close

import pylda
from pylda import LDA, Scatter

pytestmark = pytest.mark.filterwarnings(
    "ignore:X does not have valid feature names",
    "ignore::sklearn.exceptions.InconsistentVersionWarning",
)

FOLDER = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FOLDER / "kinds" / "expected.json").read_text())
FILES = sorted(set((FOLDER / "kinds").iterdir()) - {FOLDER / "kinds" / "expected.json"})


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
@pytest.mark.parametrize("saved_again", [False, True])
def test_every_kind_of_model_opens_whole(path, saved_again, tmp_path):
    name, is_whole = path.name.split(".")[0], ".default" not in path.name
    model, expected = pylda.load(path, allow_pickle=True), EXPECTED["results"][name]
    if saved_again:
        pylda.save(model, tmp_path / "again.npz", resumable=is_whole)
        model = pylda.load(tmp_path / "again.npz")
    X, y = map(np.array, EXPECTED["data"][name.split("_")[0]])
    probes = X[:3] + np.arange(X.shape[1]) % 5 * 3.0
    for method in expected.keys() & {"transform", "predict_proba"}:
        close(getattr(model, method)(probes), expected[method], 1e-6 if "face" in name else 1e-12)
    if "predict" in expected:
        assert model.predict(probes).tolist() == expected["predict"]
    if not is_whole:
        return
    if "trace" in expected:
        matrix = model.total if isinstance(model, Scatter) else model.covariance_
        close(matrix.trace(), expected["trace"], 1e-6 if "table" in name else 1e-12)
    if "enrolled" in expected:
        model.enroll(probes[:2, ::-1].astype(np.uint8), "new")
        close(model.rank(probes).distances, expected["enrolled"], 1e-5)
    if name.endswith(("lda", "stream", "cv")):
        means = model.partial_fit(probes, y[:3]).means_[:3]
        close(means, Scatter(np.vstack([X, probes]), np.r_[y, y[:3]]).means)


def test_a_pickle_is_opened_only_if_allowed_and_leaves_no_old_module_behind():
    path = FOLDER / "kinds" / "tall_lda.pkl"
    with pytest.raises(ValueError, match="allow_pickle=True"):
        pylda.load(path)
    model = pylda.load(path, allow_pickle=True)
    assert "pylda._lda" not in sys.modules
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).coef_, model.coef_)


@pytest.mark.parametrize(
    "name", ["lda", "cv", "projection", "fisherfaces", "eigenfaces", "scatter"]
)
def test_the_first_sample_files_still_open(name):
    saved = pylda.load(FOLDER / f"{name}.npz")
    inputs = json.loads((FOLDER / "rows.json").read_text())
    X, y = np.array(inputs["X"]), inputs["y"]
    model = LDA(shrinkage="auto").fit_scatter(saved) if name == "scatter" else saved
    close(model.transform(X), inputs["transformed"][name], 1e-6)
    if hasattr(model, "predict"):
        assert model.predict(X).tolist() == y
    if name in ("lda", "fisherfaces"):
        add = getattr(model, "enroll", None) or model.partial_fit
        assert add(X[:2, ::-1], ["new"] * 2).classes_.tolist() == ["a", "b", "c", "new"]
