"""Files and pickles that pylda 0.2 wrote still open, and give the results that they gave then."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import close
from stored_models import FITS, list_queries

import pylda
from pylda._files.schema import KINDS

pytestmark = pytest.mark.filterwarnings(
    "ignore:X does not have valid feature names",
    "ignore::sklearn.exceptions.InconsistentVersionWarning",
)

DIRECTORY = Path(__file__).with_name("format_2")
EXPECTED = json.loads((DIRECTORY / "expected.json").read_text())
FLOAT32_MODELS = ("float32", "gabor", "pixels", "classic", "eigenfaces")
#: Their pixel map reconstructs the faces, so it is read but not written again.
PIXEL_MAP_FILES = ("wide_gabor.npz", "wide_gabor.pkl")


def assert_results_unchanged(model, filename, *, is_rewritten=False):
    name = filename.split(".")[0]
    queries = list_queries(name)
    for key, expected in EXPECTED[filename].items():
        if is_rewritten and filename in PIXEL_MAP_FILES and key in ("axis_images", "reconstruct"):
            with pytest.raises(ValueError, match="resumable=True"):
                queries[key](model)
            continue
        actual = np.asarray(queries[key](model))
        if actual.dtype.kind == "f":
            np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected), key)
            actual, expected = (np.where(np.isnan(a), 0, a) for a in (actual, expected))
            close(actual, expected, 1e-5 if name.endswith(FLOAT32_MODELS) else 1e-9)
        else:
            assert actual.tolist() == expected, key


@pytest.mark.parametrize("filename", EXPECTED)
def test_stored_model_gives_recorded_results(filename):
    assert_results_unchanged(pylda.load(DIRECTORY / filename, allow_pickle=True), filename)


@pytest.mark.parametrize("filename", [name for name in EXPECTED if name.endswith(".pkl")])
def test_pickle_gives_recorded_results_after_pickling_again(filename):
    model = pickle.loads((DIRECTORY / filename).read_bytes())
    assert_results_unchanged(pickle.loads(pickle.dumps(model)), filename, is_rewritten=True)


@pytest.mark.parametrize("filename", [name for name in EXPECTED if name.endswith(".npz")])
def test_file_gives_recorded_results_after_saving_again(filename, tmp_path):
    pylda.save(pylda.load(DIRECTORY / filename), tmp_path / filename)
    assert_results_unchanged(pylda.load(tmp_path / filename), filename, is_rewritten=True)


def test_fixtures_cover_every_model_class():
    assert {type(pylda.load(DIRECTORY / f"{name}.npz")) for name in FITS} == set(KINDS.values())
