import copy
import io
import pickle

import numpy as np
import pytest
from helpers import TALL, WIDE, blobs, close, portraits, streamed

import pylda
from pylda import LDA, Fisherfaces


class Tagged(LDA):
    def fit(self, X, y):
        self.fits_ = getattr(self, "fits_", 0) + 1
        return super().fit(X, y)


def unpickled(model):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("shape", [TALL, WIDE])
@pytest.mark.parametrize(
    "model",
    [LDA(), pylda.LinearDiscriminantAnalysisCV(), pylda.DiscriminantProjection(), Fisherfaces()],
    ids=lambda model: type(model).__name__,
)
def test_a_pickle_holds_no_row_and_names_nothing_private(model, shape):
    X, y = blobs(*shape)
    content = pickle.dumps(model.fit(X, y))
    assert b"pylda." not in content
    assert not any(row.tobytes() in content for row in X)
    np.testing.assert_array_equal(pickle.loads(content).transform(X), model.transform(X))


def test_what_a_pickle_left_out_is_named_and_a_copy_has_it():
    (X, y), (images, people) = blobs(*WIDE), portraits()
    for model, use in [
        (LDA().fit(X, y), lambda model: model.partial_fit(X, y).coef_),
        (LDA().fit(X, y), lambda model: model.covariance_),
        (Fisherfaces().fit(images, people), lambda model: model.remove("p0").components_),
    ]:
        with pytest.raises(ValueError, match=r"save\(.*resumable=True"):
            use(unpickled(model))
        np.testing.assert_array_equal(use(copy.deepcopy(model)), use(model))


def test_tall_models_and_streams_carry_on_after_pickling():
    for shape, start in [(TALL, LDA().fit), (WIDE, lambda X, y: streamed(LDA(), X, y))]:
        X, y = blobs(*shape)
        model = unpickled(start(X[:-9], y[:-9])).partial_fit(X[-9:], y[-9:])
        close(model.coef_, LDA().fit(X, y).coef_)


def test_a_subclass_keeps_its_own_attributes_and_can_be_saved():
    X, y = blobs()
    model, file = Tagged().fit(X, y).fit(X, y), io.BytesIO()
    assert (model.fits_, unpickled(model).fits_, type(unpickled(model))) == (2, 2, Tagged)
    pylda.save(model, file)
    np.testing.assert_array_equal(pylda.load(io.BytesIO(file.getvalue())).coef_, model.coef_)


@pytest.mark.parametrize("kind", [LDA, Fisherfaces])
def test_assigned_classes_are_predicted_and_kept(kind):
    X, y = blobs()
    model, names = kind().fit(X, y), np.array(["z", "b", "m"], dtype=object)
    expected = names[model.predict(X)]
    model.classes_ = names
    for each in model, unpickled(model), copy.deepcopy(model):
        assert each.predict(X).tolist() == expected.tolist()
    with pytest.raises(ValueError, match="classes_ has been changed"):
        (model.partial_fit if kind is LDA else model.enroll)(X, names[y])
    assert model.fit(X, y).classes_.tolist() == [0, 1, 2]


def test_a_pickle_of_a_newer_format_says_so():
    state = LDA().fit(*blobs()).__getstate__() | {"format": 99}
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        LDA().__setstate__(state)


@pytest.mark.parametrize(
    "model", [LDA(), LDA("lsqr", "auto"), pylda.LinearDiscriminantAnalysisCV()]
)
def test_a_wide_pickle_keeps_its_patterns(model):
    model.fit(*blobs(*WIDE))
    np.testing.assert_array_equal(unpickled(unpickled(model)).patterns_, model.patterns_)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("parameters", [{"shrinkage": 0.99}, {"priors": [1, 0, 0]}, {"tol": -1}])
def test_set_params_after_fitting_does_not_change_a_pickles_results(method, parameters):
    X, y = blobs(40, 20)
    model = getattr(LDA(), method)(X, y).set_params(**parameters)
    restored = unpickled(model)
    close(restored.predict_proba(X), model.predict_proba(X))
    assert restored.get_params() == model.get_params()
    assert pylda.validate(restored, X, y).ok


@pytest.mark.parametrize("model", [LDA(), LDA("lsqr", priors=[0.5, 0.3, 0.2])])
@pytest.mark.parametrize("shape", [(12, 5, 3), TALL])
def test_a_pickle_after_fit_has_no_higher_moment_or_fingerprint(model, shape):
    X, y = blobs(*shape)
    entries = model.fit(X, y).__getstate__()["entries"]
    assert not [name for name in entries if "census" in name]
    assert np.uint64 not in {array.dtype for array in entries.values()}
    close(unpickled(model).mahalanobis(X), model.mahalanobis(X))


def test_a_pickle_remembers_which_class_mean_is_a_sample():
    X, y = blobs()
    y[0], file = 3, io.BytesIO()
    pylda.save(unpickled(LDA().fit(X, y, np.full(len(y), 2))), file)
    means = pylda.load(io.BytesIO(file.getvalue())).means_
    assert np.isnan(means).all(axis=1).tolist() == [False, False, False, True]
