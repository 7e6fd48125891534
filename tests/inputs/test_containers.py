"""Tables of other libraries, embeddings as people hold them, and long labels."""

import tracemalloc

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import blobs, close, portraits

from pylda import LDA, Fisherfaces, evaluate

pytestmark = pytest.mark.sanitizer

TABLES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
every_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


@every_table
def test_column_names_are_learned_and_checked(table):
    X, y = blobs()
    columns = dict(zip("abcde", X.T, strict=True))
    model = LDA().fit(table(columns), y)
    assert model.feature_names_in_.tolist() == list("abcde")
    close(model.predict_proba(table(columns)), LDA().fit(X, y).predict_proba(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(table(dict(reversed(columns.items()))))


@every_table
def test_a_text_column_is_named(table):
    X, y = blobs()
    with pytest.raises(ValueError, match=r"Column 'island' of X.*'Biscoe'"):
        LDA().fit(table({"mass": X[:, 0], "island": ["Biscoe"] * 300}), y)


@every_table
def test_a_column_of_vectors_is_a_matrix(table):
    X, y = blobs()
    expected, vectors = LDA().fit_transform(X, y), table({"vector": X.tolist()})
    mixed = table({"first": X[:, 0], "rest": X[:, 1:].tolist()})
    for form in vectors, vectors["vector"], mixed:
        close(LDA().fit(form, y).transform(form), expected)
    with pytest.raises(ValueError, match="length 5, but row 299"):
        LDA().fit(table({"vector": [*X[:-1].tolist(), [1.0]]}), y)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_tensors_with_gradients_are_read(dtype):
    torch = pytest.importorskip("torch")
    X, y = blobs()
    tensor = torch.tensor(X, dtype=getattr(torch, dtype), requires_grad=True)
    expected = LDA().fit_transform(tensor.detach().float().numpy(), y)
    close(LDA().fit(tensor, torch.tensor(y)).transform(tensor), expected)


def test_channels_may_come_first():
    images, y = portraits()
    rgb = np.stack([images, images // 2, images[:, ::-1]], axis=-1)
    expected = Fisherfaces().fit_transform(rgb, y)
    np.testing.assert_array_equal(Fisherfaces().fit_transform(np.moveaxis(rgb, 3, 1), y), expected)


def test_a_picture_that_could_not_be_read_is_named():
    images, y = portraits()
    with pytest.raises(ValueError, match="Image 2 is None"):
        Fisherfaces().fit(images, y).predict([*images[:2], None])


@pytest.mark.parametrize("form", [pd.Categorical, list, np.asarray, pd.Series])
def test_long_labels_take_no_room_per_row(form):
    X, y = blobs(20_000)
    labels = form(np.array([letter * 1000 for letter in "abc"], dtype=object)[y])
    expected = LDA().fit(X, y).score(X, y)
    tracemalloc.start()
    model = LDA().fit(X[:-3], labels[:-3]).partial_fit(X[-3:], labels[-3:])
    score = model.score(X, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score == expected
    assert peak < 4000 * len(y) / 4


class DeviceTensor:
    """Behaves as a PyTorch tensor on a GPU, which NumPy cannot read until it is on the host."""

    def __init__(self, array, is_on_host=False):
        self._array, self._is_on_host = np.asarray(array), is_on_host
        self.is_floating_point = lambda: self._array.dtype.kind == "f"
        self.element_size = lambda: self._array.itemsize

    def __array__(self, dtype=None, copy=None):
        return self.numpy()

    def detach(self):
        return self

    def cpu(self):
        return DeviceTensor(self._array, is_on_host=True)

    def numpy(self):
        if not self._is_on_host:
            raise TypeError("The tensor is on a device.")
        return self._array


def test_labels_weights_priors_and_groups_are_moved_to_the_host():
    (X, y), (images, subjects) = blobs(), (portraits()[0], np.arange(36) // 6)
    weights, groups, priors = 1.5 + y, np.arange(300) % 4, [0.5, 0.3, 0.2]

    def compute_results(convert):
        model = LDA(priors=convert(priors))
        model.partial_fit(convert(X), convert(y), convert([0, 1, 2]), convert(weights))
        recognizer = Fisherfaces().fit(convert(images[:30]), convert(subjects[:30]))
        return [
            *model.intercept_,
            model.score(convert(X), convert(y), convert(weights)),
            evaluate(LDA(), convert(X), convert(y), cv=2, groups=convert(groups)).score,
            recognizer.enroll(convert(images[30:]), convert(5)).score(images, convert(subjects)),
        ]

    assert compute_results(DeviceTensor) == compute_results(np.asarray)


@pytest.mark.parametrize(
    "dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3]
)
def test_extension_floats_are_read_as_float32(dtype):
    X, y = blobs()
    X, images = X.astype(dtype), portraits()[0].astype(dtype)
    actual, expected = LDA().fit_transform(X, y), LDA().fit_transform(X.astype(np.float32), y)
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert evaluate(LDA(), X[..., None], y).score == evaluate(LDA(), np.float32(X), y).score
    assert Fisherfaces().fit(images, y[:36]).score(images.astype(np.float32), y[:36]) == 1


def test_a_lazy_frame_must_be_collected():
    X, y = blobs()
    lazy_X, lazy_y = pl.LazyFrame(X), pl.LazyFrame({"y": y})
    for call, name in [
        (lambda: LDA().fit(lazy_X, y), "X"),
        (lambda: LDA().fit(X, y).predict(lazy_X), "X"),
        (lambda: Fisherfaces().fit(lazy_X, y), "X"),
        (lambda: evaluate(LDA(), lazy_X, y), "X"),
        (lambda: LDA().fit(X, lazy_y), "y"),
    ]:
        with pytest.raises(TypeError, match=rf"{name} is a Polars LazyFrame.*collect\(\)"):
            call()


def encode_as_dictionary(values, null_index=None):
    array = pa.array(values, mask=np.arange(len(values)) == null_index).dictionary_encode()
    return pa.chunked_array([array[:100], array[100:]])


@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_nulls_in_an_arrow_dictionary_are_missing_values():
    X, y = blobs()
    X, weights = X.round(), 1 + y

    def fit(x_null=None, y_null=None, weight_null=None, wrap=lambda column: column):
        table = pa.table({"a": X[:, 0], "b": encode_as_dictionary(X[:, 1], x_null)})
        labels = wrap(encode_as_dictionary(y.astype(str), y_null))
        return LDA().fit(table, labels, encode_as_dictionary(weights, weight_null))

    close(fit().coef_, LDA().fit(X[:, :2], y, weights).coef_)
    for arguments, message in [
        ({"x_null": 107}, "NaN at row 107, column 1"),
        ({"y_null": 107}, "missing label at row 107"),
        ({"y_null": 107, "wrap": lambda column: pa.table({"y": column})}, "label at row 107"),
        ({"weight_null": 107}, "row 107 has nan"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(**arguments)


@every_table
@pytest.mark.parametrize("dtype", ["M8[ns]", "M8[us]", "m8[ns]", "m8[ms]"])
def test_timestamps_and_durations_are_not_features(table, dtype):
    X, y = blobs()
    with pytest.raises(ValueError, match=r"Column 'time' of X has dtype (datetime|timedelta)64"):
        LDA().fit(table({"mass": X[:, 0], "time": np.arange(300).astype(dtype)}), y)


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[ns]"])
def test_an_object_column_of_timestamps_is_not_a_feature(dtype):
    times = pd.Series(list(np.arange(300).astype(dtype)), dtype=object)
    with pytest.raises(ValueError, match=r"Column 'time' of X has dtype (datetime|timedelta)"):
        LDA().fit(pd.DataFrame({"time": times}), blobs()[1])
