"""pandas tables, whose columns are read where they lie, give what one array of them gives."""

import numpy as np
import pandas as pd
import pytest
from helpers import LAYOUTS, blobs, close, typed
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pylda
from pylda import LDA, _core
from pylda._inputs.containers import as_rows

pytestmark = pytest.mark.sanitizer

TYPES = ["f8", "f4", "?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
NULLABLE = {"f8": "Float64", "i8": "Int64", "?": "boolean", "f4": "float32[pyarrow]"}


@pytest.fixture(autouse=True)
def every_table_is_long(monkeypatch):
    monkeypatch.setattr("pylda._inputs.tables._LEAST_LONG_TABLE", 1)


def table_of(X, types, layout="c"):
    columns = [typed(x[:, None], types[j % len(types)]) for j, x in enumerate(X.T)]
    return pd.DataFrame({j: LAYOUTS[layout](x)[:, 0] for j, x in enumerate(columns)}, copy=False)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    n=st.integers(60, 1100),
    d=st.integers(2, 40) | st.integers(250, 300),
    c=st.integers(2, 20),
    types=st.lists(st.sampled_from(TYPES), min_size=1, max_size=4),
    layout=st.sampled_from(sorted(LAYOUTS)),
    nullable=st.booleans(),
)
def test_any_mix_of_columns_fits_and_predicts_as_an_array(kernel, n, d, c, types, layout, nullable):
    X, y = blobs(n, d, c)
    table = table_of(X, types, layout)
    X = table.to_numpy(np.float64)
    if nullable and layout != "big-endian":
        table = table.astype({0: NULLABLE.get(types[0], types[0])})
    tolerance = 1e-5 if as_rows(table).dtype == np.float32 else 1e-9
    model = LDA().fit(X, y)
    close(LDA().fit(table, y).predict_proba(X), model.predict_proba(X), tolerance)
    close(model.transform(table), model.transform(X), tolerance)
    close(model.predict_proba(table[:3]), model.predict_proba(X[:3]), tolerance)
    np.testing.assert_array_equal(model.predict(table), model.predict(X))


@pytest.mark.parametrize("types", [["f4"], ["f4", "u1"], ["f4", "i4"], ["f4", "?"], ["f2", "f4"]])
def test_the_length_of_a_table_does_not_change_the_precision(monkeypatch, types):
    X, y = blobs()
    model, table = LDA().fit(X, y), table_of(X, types)
    long = model.transform(table)
    monkeypatch.setattr("pylda._inputs.tables._LEAST_LONG_TABLE", 1000)
    assert long.dtype == model.transform(table).dtype
    close(long, model.transform(table), 1e-6)


def test_sparse_columns_keep_their_precision():
    X, y = blobs()
    assert LDA().fit(X, y).transform(pd.DataFrame(X).astype("Sparse[float32]")).dtype == np.float32


@pytest.mark.parametrize("dtype", NULLABLE.values())
def test_a_missing_cell_is_placed(dtype):
    X, y = blobs(900)
    table = pd.DataFrame(X > 0).astype(dtype)
    model = LDA().fit(table, y)
    table.iloc[700, 3] = pd.NA
    for job in (model.predict, lambda table: LDA().fit(table, y)):
        with pytest.raises(ValueError, match="NaN at row 700, column 3"):
            job(table)


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1"])
@pytest.mark.parametrize("d", [2, 3, 45])
def test_a_column_added_to_rows_in_c_order_is_read_with_them(kernel, dtype, d):
    X, y = blobs(700, d)
    table = pd.DataFrame(typed(X, dtype), copy=False)
    table.insert(d // 3, d, X[:, 0] * X[:, 1])
    close(LDA().fit(table, y).transform(table), LDA().fit_transform(table.to_numpy(), y))


def test_columns_are_not_copied():
    table = table_of(blobs()[0], ["f8", "i8"])
    rows, model = as_rows(table), LDA().fit(*blobs())
    table.iloc[0, 0] = 1e9
    assert abs(model._projector()(rows)[0]).max() > 1e6


def test_progress_is_shown_for_a_table_too(capsys, monkeypatch):
    monkeypatch.setattr("pylda._inputs.rows.BLOCK_BYTES", 2000)
    X, y = blobs()
    table = table_of(X, ["f8", "i8"])
    with pylda.progress():
        shown = LDA().fit(table, y).transform(table)
    assert "block" in capsys.readouterr().err
    close(shown, LDA().fit(table, y).transform(table))


@pytest.mark.parametrize("columns", [[], [np.ones(3), np.ones(4)], [np.ones((3, 1))]])
def test_columns_that_make_no_table_are_refused(columns):
    with pytest.raises(ValueError, match="columns"):
        _core.Columns(columns, False)


@pytest.mark.parametrize("dtype", ["string[python]", "string[pyarrow]", "category"])
def test_a_column_of_text_labels_reads_as_a_list_does(dtype):
    X, y = blobs()
    names = np.array(["pear", "", "é"])[y]
    labels = pd.Series(names).astype(dtype)
    np.testing.assert_array_equal(LDA().fit(X, labels).predict(X), LDA().fit(X, names).predict(X))
    labels[41] = None
    with pytest.raises(ValueError, match="missing label at row 41"):
        LDA().fit(X, labels)
