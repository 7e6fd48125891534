"""Workbooks, Parquet, ARFF, compressed text, HDF5, safetensors and MATLAB's odd variables."""

import gzip
import json
import struct
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
from helpers import dataset

from pylda.datasets import load
from pylda.datasets.matlab import read_variables

X = np.random.default_rng(0).integers(-99, 99, (6, 3)) / 4
NAMES = ["ash", "elm", "épi"] * 2
FRAME = pd.DataFrame(X, columns=list("abc")).assign(kind=NAMES)


def assert_holds(data, rows=X, labels=NAMES):
    np.testing.assert_array_equal(data.X, rows)
    assert data.y.tolist() == labels


def write(frame, path):
    writers = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    writers.get(path.suffix, frame.to_csv)(path, index=False)
    return path


@pytest.mark.parametrize("ending", ["csv.gz", "csv.bz2", "csv.xz", "csv.zip", "xlsx", "parquet"])
def test_every_kind_of_table_gives_the_same_rows_or_names_its_damage(tmp_path, ending):
    path = write(FRAME.assign(a=[np.nan, *X[1:, 0]]), tmp_path / f"t.{ending}")
    assert_holds(load(path), X[1:], NAMES[1:])
    assert load(path, features=["c", "a"], keep_rows=True).carried["kind"].tolist() == NAMES
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match=f"Cannot read .*t.{ending}"):
        load(path)


def test_a_sheet_is_chosen_if_several_hold_tables(tmp_path):
    def workbook(**sheets):
        with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
            for name, frame in sheets.items():
                frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
        return tmp_path / "t.xlsx"

    assert_holds(load(workbook(About=pd.DataFrame({"Trees": ["by Ann"]}), Data=FRAME)))
    path = workbook(May=FRAME[:4], June=FRAME, July=FRAME.assign(b=[1, 2, "x", 4, 5, 6]))
    with pytest.raises(ValueError, match=r"May, June, July.*--sheet"):
        load(path)
    for sheet in ("june", "2", 1):
        assert_holds(load(path, sheet=sheet))
    with pytest.raises(ValueError, match="line 6, column 'b'"):
        load(path, sheet="July")


def test_a_column_of_vectors_is_spread_out(tmp_path):
    frame = pd.DataFrame({"id": range(6), "v": [*X[:5], None], "w": X[:, 0], "label": NAMES})
    path = write(frame, tmp_path / "t.parquet")
    assert load(path).feature_names == ["v[0]", "v[1]", "v[2]", "w"]
    assert_holds(load(path, columns="v"), X[:5], NAMES[:5])
    with pytest.raises(ValueError, match="row 6, column 'v' holds 2 numbers"):
        load(write(frame.assign(v=[*X[:5], X[5, :2]]), path))


def test_parquets_nullable_and_categorical_columns_are_read(tmp_path):
    frame = pd.DataFrame({"a": pd.array([1, None, 3, 2], "Int64"), "b": [True, False] * 2})
    for labels in (pd.Categorical([7, 8, 8, None]), pd.array([7, 8, 8, None], "Int64")):
        data = load(write(frame.assign(label=labels), tmp_path / "t.parquet"))
        assert_holds(data, [[1, 1], [3, 1]], [7, 8])


def test_arff_is_read_with_its_missing_values(tmp_path):
    head = "@relation r\n@attribute a numeric\n@attribute class {x,y}\n@data\n"
    (path := tmp_path / "t.arff").write_text(head + "1.5,x\n?,y\n2.5,?\n3.5,y\n")
    assert_holds(load(path), [[1.5], [3.5]], ["x", "y"])
    path.write_text(head.replace("numeric", "string") + "a,x\n")
    with pytest.raises(ValueError, match="Save it as CSV"):
        load(path)


def test_hdf5_gives_rows_and_text_labels(tmp_path):
    with h5py.File(tmp_path / "set.h5", "w") as file:
        file["train/embeddings"], file["train/labels"], file["title"] = X, NAMES, "trees"
    assert_holds(load(tmp_path / "set.h5"))


def test_safetensors_are_read_also_in_bfloat16(tmp_path):
    rows = (X.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
    header = {
        "features": {"dtype": "BF16", "shape": [6, 3], "data_offsets": [0, 36]},
        "labels": {"dtype": "U8", "shape": [6], "data_offsets": [36, 42]},
    }
    head = json.dumps(header).encode()
    content = struct.pack("<Q", len(head)) + head + rows + bytes([0, 1] * 3)
    (path := tmp_path / "set.safetensors").write_bytes(content)
    assert_holds(load(path), X, [0, 1] * 3)
    path.write_bytes(content[:-1])
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def matlab_73(path, fill):
    def variable(name, values, kind, **attributes):
        file[name] = np.asarray(values).T
        file[name].attrs.update(MATLAB_class=np.bytes_(kind), **attributes)
        return file[name]

    with h5py.File(path, "w", userblock_size=512) as file:
        variable("fold", [[1, 1, 1, 2, 2, 2]], "double")
        variable("unused", np.zeros(2, "u8"), "double", MATLAB_empty=1)
        sparse, group = scipy.sparse.csc_array(X), file.create_group("X")
        group.attrs["MATLAB_sparse"] = len(X)
        group.update(data=sparse.data, ir=sparse.indices, jc=sparse.indptr)
        fill(variable)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def chars(*lines):
    return np.array([[*map(ord, line)] for line in lines], "u2")


def test_matlab_73_gives_text_labels_and_sparse_rows(tmp_path):
    def cells(variable):
        each = [variable(f"#refs#/{i}", chars(name), "char").ref for i, name in enumerate(NAMES)]
        variable("y", np.array([each], h5py.ref_dtype), "cell")

    assert_holds(load(matlab_73(tmp_path / "a.mat", cells)))
    padded = chars(*(name + " " for name in NAMES))
    assert_holds(load(matlab_73(tmp_path / "b.mat", lambda new: new("y", padded, "char"))))


def test_labels_that_cannot_be_read_are_not_replaced_by_a_guess(tmp_path):
    key = np.ones((1, 6), "u4")
    path = matlab_73(
        tmp_path / "a.mat", lambda new: new("y", key, "string", MATLAB_object_decode=3)
    )
    with pytest.raises(ValueError, match=r"y, fold could be the labels \(y is no vector"):
        load(path)


def test_both_matlab_formats_give_the_same_iris():
    old, new = dataset("mat/iris_names.mat"), dataset("mat/iris_names_v73.mat")
    assert_holds(new, old.X, old.y.tolist())


def test_a_very_sparse_logical_matrix_is_read_whatever_python_prints(tmp_path, monkeypatch):
    matrix = scipy.sparse.csc_array(([True], ([5], [7])), (2000, 3000))
    scipy.io.savemat(tmp_path / "a.mat", {"X": matrix}, do_compression=True)
    (tmp_path / "sitecustomize.py").write_text("print('Welcome')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert np.argwhere(load(tmp_path / "a.mat").X).tolist() == [[5, 7]]


@pytest.mark.parametrize(
    "name", ["a-idx.gz", "a.npz", "a.h5", "a.mat", "a.csv.gz", "a.csv.zip", "a.xlsx", "a.parquet"]
)
def test_a_small_file_that_expands_past_memory_is_refused_with_its_size(
    tmp_path, monkeypatch, name
):
    zeros, path = np.zeros((2000, 8)), tmp_path / name
    if name == "a-idx.gz":
        path.write_bytes(gzip.compress(struct.pack(">HBB2I", 0, 14, 2, 2000, 8) + zeros.tobytes()))
    elif name == "a.npz":
        np.savez_compressed(path, X=zeros)
    elif name == "a.h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("X", data=zeros, compression="gzip")
    elif name == "a.mat":
        scipy.io.savemat(path, {"X": zeros}, do_compression=True)
        monkeypatch.setattr("pylda.datasets.arrays.read_mat", read_variables)
    else:
        write(pd.DataFrame(zeros).add_prefix("x"), path)
    monkeypatch.setattr("pylda._runtime.memory.BLOCK_BYTES", 0)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=50_000))
    with pytest.raises(MemoryError, match="GB is needed"):
        load(path)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_a_null_does_not_merge_large_parquet_labels(tmp_path, dtype):
    labels = [2**53 + k % 3 for k in range(5)]
    columns = {"a": X[:, 0], "count": pa.array([3, 1, 4, 1, 5, None], dtype)}
    table = pa.table(columns | {"label": pa.array([*labels, None], dtype)})
    pq.write_table(table, tmp_path / "t.parquet")
    assert_holds(load(tmp_path / "t.parquet"), np.c_[X[:5, 0], [3, 1, 4, 1, 5]], labels)
