import csv
import ctypes
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
from helpers import DATA, blobs, close, portraits, public

import pylda

NOT_FOUND = ctypes.FormatError(2).rstrip(".") if sys.platform == "win32" else "No such file"


def test_the_demo_validates_and_draws(run, tmp_path):
    result = run("demo --json --plots figures")
    assert result["accuracy"] == result["scikit_learn"]["accuracy"] > 0.9
    assert result["validation"]["ok"]
    assert (tmp_path / "figures/lda_and_pca.png").exists()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "pylda", "--help"]
    child = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate" in child.stdout
    assert "numpy" not in child.stderr


def test_evaluate_trains_on_the_first_of_each_class_whatever_its_size(run):
    table = pd.read_csv("table.csv").iloc[:200].sort_values("a")
    table.to_csv("uneven.csv", index=False)
    train = table.groupby("kind").head(9)
    test = table.drop(train.index)
    expected = pylda.LDA().fit(train.iloc[:, :5], train.kind).score(test.iloc[:, :5], test.kind)
    result = run("evaluate uneven.csv --train-per-class 9 --json")
    assert (result["accuracy"], result["n_train"], result["n_test"]) == (expected, 27, 173)


@pytest.mark.parametrize(
    ("split", "count"), [("", 5), ("--folds 3", 3), ("--splits 4", 4), ("--test hard.npz", 1)]
)
def test_splits_are_seeded(run, split, count):
    X, y = blobs(gap=1)
    np.savez("hard.npz", X=X, y=y)
    command = f"evaluate hard.npz --json {split}"
    result = run(command)
    assert len(result["accuracies"]) == count
    assert result == run(command) == run(f"{command} --seed 0")
    assert (result == run(f"{command} --seed 1")) == ("--test" in split)


def test_evaluate_compares_faces_with_eigenfaces_and_draws(run, tmp_path):
    result = run("evaluate faces --train-per-class 3 --json --plots figures")
    assert (result["accuracy"], result["baseline"]["method"]) == (1, "eigenfaces")
    assert len(list((tmp_path / "figures").glob("*.png"))) == 8


@pytest.mark.parametrize("name", ["orl", "yale", *(f"mat/{p.name}" for p in DATA.glob("mat/*"))])
def test_evaluate_runs_on_public_sets(run, name):
    runs = "--images-per-person 11" * ("5040165" in name)
    result = run(f"evaluate --train-per-class 5 --json {runs}", public(name))
    assert result["accuracy"] > 0.6


def test_labels_stay_text_in_csv_and_are_exact_in_json(run):
    run("fit table.csv -o model.npz")
    run("predict model.npz table.csv -o out.csv --top 2")
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["prediction"] for row in rows} == {"'=1+1", "$x$", "\\x1b[0m"}
    assert all(row["match_1"] == row["prediction"] for row in rows)
    assert "=1+1" in run("predict model.npz table.csv --json")["prediction"]


def test_redirected_output_is_what_a_file_would_hold(run):
    table = pd.read_csv("table.csv")
    table.assign(kind=np.where(table.a > 0, "Zoë", "李")).to_csv("names.csv", index=False)
    run("fit names.csv -o model.npz")
    run("predict model.npz names.csv -o out.csv")
    command = [sys.executable, "-m", "pylda", "predict", "model.npz", "names.csv"]
    printed = subprocess.check_output(command, encoding="utf-8")
    with open("out.csv", encoding="utf-8") as file:
        assert printed == file.read()
    assert "李" in printed


def test_columns_are_matched_by_name_and_labels_are_optional(run):
    run("fit table.csv -o model.npz")
    table = pd.read_csv("table.csv")
    table[list("edcba")].rename(columns=str.upper).to_csv("new.csv", index=False)
    expected = pylda.load("model.npz").transform(table[list("abcde")])
    close(list(run("transform model.npz new.csv --json").values()), expected.T)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_written_scores_read_back_exactly(run, dtype):
    X, y = blobs()
    np.savez("rows.npz", X=X.astype(dtype), y=y)
    run("fit rows.npz -o model.npz")
    run("transform model.npz rows.npz -o scores.csv")
    written = np.loadtxt("scores.csv", dtype, delimiter=",", skiprows=1)
    np.testing.assert_array_equal(written, pylda.load("model.npz").transform(X.astype(dtype)))


def test_people_are_enrolled_recognised_and_removed(run):
    run("fit faces -o model.npz --resumable --false-reject-rate 0.05")
    assert run("predict model.npz guest/24.png --json")["prediction"] == ["unknown"]
    assert "--name" in run("enroll model.npz guest/24.png", status=1)
    run("enroll model.npz guest --name Zoë --remove p0")
    assert run("predict model.npz guest/24.png --json")["prediction"] == ["Zoë"]
    assert pylda.load("model.npz").classes_.tolist() == ["Zoë", "p1", "p2", "p3"]


def test_shards_merge_into_the_batch_fit(run):
    table = pd.read_csv("table.csv").sort_values("kind")
    for name, part in [("a", table[:120]), ("b", table[120:])]:
        part.to_csv(f"{name}.csv", index=False)
        run(f"scatter {name}.csv -o {name}.npz")
    run("fit a.npz b.npz -o model.npz")
    assert run("validate model.npz table.csv --json")["ok"]
    run("validate model.npz a.csv", status=1)


def test_reports_come_from_data_or_a_model(run):
    run("fit table.csv -o model.npz --resumable")
    from_data, from_model = run("report table.csv --json"), run("report model.npz --json")
    close(from_model["chi_square"], from_data["chi_square"])
    assert list(from_model["structure_loadings"]) == list("abcde")
    run("fit table.csv -o model.npz")
    assert "resumable" in run("report model.npz")


@pytest.mark.parametrize(
    ("command", "message", "status"),
    [
        ("evaluate missing.csv", f"missing.csv: {NOT_FOUND}", 1),
        ("evaluate faces --train-per-class 6", "none is left to test", 1),
        ("evaluate faces --folds 2 --splits 2", "Choose one", 1),
        ("evaluate faces --size big", "92x112", 2),
        ("evaluate table.csv --label colour", "no column 'colour'", 1),
        ("fit table.csv -o table.csv", "also an input", 1),
        ("fit faces -o table.csv", "exists and is not a model", 1),
        ("evaluate faces --plots faces/figures", "elsewhere", 1),
        ("fit table.csv -o nowhere/model.npz", "does not exist", 1),
        ("fit table.csv faces -o model.npz", "does not fit", 1),
        ("predict table.csv table.csv", "not a pylda model", 1),
        ("frobnicate", "invalid choice", 2),
    ],
)
def test_a_mistake_gives_one_line(run, command, message, status):
    error = run(command, status=status)
    *notes, last = error.splitlines()
    assert last.startswith("pylda: error: ") and message in last
    assert all(line.startswith("The labels are taken from") for line in notes)


def test_peoples_folders_are_named_after_themselves(run):
    assert run("fit faces/p0 faces/p1 -o model.npz --resumable --json")["kind"] == "Fisherfaces"
    assert "new: guest" in run("enroll model.npz guest")
    assert pylda.load("model.npz").classes_.tolist() == ["guest", "p0", "p1"]


@pytest.mark.parametrize("method", ["lda", "fisherfaces"])
def test_a_model_reads_later_images_as_it_read_its_own(run, method):
    images, y = portraits(4)
    run(f"fit faces -o model.npz --method {method}")
    scipy.io.savemat("one.mat", {"fea": images[7].ravel(order="F")})
    assert run("predict model.npz one.mat --json")["prediction"] == [y[7]]
    assert "--size 12x14" in run("predict model.npz guest --size 14x12", status=1)


def test_enrolments_at_the_same_time_are_all_kept(run):
    run("fit faces -o model.npz --resumable")
    command = [sys.executable, "-m", "pylda", "enroll", "model.npz", "guest", "--name"]
    children = [subprocess.Popen([*command, name]) for name in "abcd"]
    assert [child.wait(300) for child in children] == [0] * 4
    assert set("abcd") < set(pylda.load("model.npz").classes_)


def test_a_saved_output_setting_survives_enrolling_and_does_not_upset_commands(run):
    run("fit faces -o model.npz --resumable")
    pylda.save(pylda.load("model.npz").set_output(transform="pandas"), "model.npz", True)
    run("enroll model.npz guest")
    assert isinstance(pylda.load("model.npz").transform(portraits()[0]), pd.DataFrame)
    assert len(run("transform model.npz guest --json")["axis_1"]) == 6


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_failed_validation_shows_in_the_status_though_nobody_reads_it(run, unbuffered):
    run("fit table.csv -o model.npz")
    pd.read_csv("table.csv")[:200].to_csv("other.csv", index=False)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pylda", "validate", "model.npz", "other.csv"]
    command += ["--label", "kind"]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    child = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=environment)
    os.close(writer)
    assert (child.returncode, child.stderr) == (1, b"")
