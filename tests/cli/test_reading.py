"""The commands on tables and pictures as people have them."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, close, portraits, public
from PIL import Image

import pylda
from pylda._faces.pictures import MOST_USEFUL_PIXELS
from pylda.cli import _applying


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def clinic(run):
    X, y = blobs(60, 3, 2, gap=6)
    table = pd.DataFrame(X, columns=["a", "b, c", "d"])
    table.insert(0, "PatientID", [f"{number:03}" for number in range(60)])
    table["diagnosis"] = np.array(["ill", "well"])[y]
    table.loc[[0, 7], "a"] = np.nan
    table.to_csv("clinic.csv", index=False)
    run("fit clinic.csv -o model.npz --resumable")
    return table


@pytest.fixture
def colours(run):
    """Two classes that are alike in grey."""
    rng = np.random.default_rng(0)
    for name, colour in [("red", (160, 100, 100)), ("green", (100, 131, 100))]:
        Path("colours", name).mkdir(parents=True)
        for number in range(10):
            pixels = rng.normal(colour, 10, (16, 16, 3)).astype(np.uint8)
            Image.fromarray(pixels).save(f"colours/{name}/{number}.png")


def test_guesses_are_printed(run, clinic):
    for guess in ("'diagnosis'", "PatientID", "Left out 2 of 60 rows"):
        assert guess in run.notes


@pytest.mark.parametrize("command", ["predict --top 2 --typicality", "transform"])
def test_every_row_comes_out_with_its_id_and_label(run, clinic, monkeypatch, command):
    monkeypatch.setattr(_applying, "BLOCK_BYTES", 24 * 7)
    rows, whole = (run(f"{command} model.npz clinic.csv {flag}") for flag in ("", "--json"))
    rows = rows_of(rows)
    assert list(rows[0]) == list(whole)
    for name in ("PatientID", "diagnosis"):
        assert [row[name] for row in rows] == whole[name] == clinic[name].tolist()
    for name in list(whole)[2:]:
        assert [i for i, row in enumerate(rows) if row[name] == ""] == [0, 7]
        assert [i for i, value in enumerate(whole[name]) if value is None] == [0, 7]
    assert float(rows[-1][name]) == whole[name][-1]


def test_a_row_without_a_result_is_still_a_line(run, clinic):
    clinic.iloc[:3, 1:4].to_csv("bare.csv", index=False)
    assert [row["prediction"] for row in rows_of(run("predict model.npz bare.csv"))] == [
        "",
        "well",
        "ill",
    ]


def test_typicality_is_that_of_the_predicted_class(run, clinic):
    X, model = clinic.iloc[8:, 1:4], pylda.load("model.npz")
    expected = model.typicality(X)[np.arange(52), model.predict_proba(X).argmax(axis=1)]
    close(run("predict model.npz clinic.csv --typicality --json")["typicality"][8:], expected)
    run("fit clinic.csv -o model.npz")
    assert "--resumable" in run("predict model.npz clinic.csv --typicality", status=1)


def test_carried_text_stays_text_and_hides_no_result(run, clinic):
    names = ["=1+1", 'a "b", c', "\x1b[0m", " @x", "-1"]
    table = clinic[1:6].assign(**{"=name": names, "prediction": list("vwxyz")})
    table.to_csv("new.csv", index=False)
    rows = rows_of(run("predict model.npz new.csv"))
    assert [row["'=name"] for row in rows] == ["'=1+1", 'a "b", c', "\\x1b[0m", "'@x", "-1"]
    assert [row["prediction (input)"] for row in rows] == list("vwxyz")
    assert [row["prediction"] for row in rows] == table.diagnosis.tolist()


def test_predict_takes_many_tables_or_photographs(run, clinic):
    clinic.iloc[1:3, 1:4].to_csv("bare.csv", index=False)
    result = run("predict model.npz bare.csv clinic.csv --json")
    assert result["file"][1:3] == ["bare.csv", "clinic.csv"]
    assert result["PatientID"][1:3] == ["", "000"]
    run("fit faces -o model.npz")
    result = run("predict model.npz faces/p1/6.png faces/p0/0.png faces/p2 --json")
    assert result["prediction"] == ["p1", "p0", *["p2"] * 6]
    assert result["file"][:3] == ["faces/p1/6.png", "faces/p0/0.png", "faces/p2/12.png"]


def test_columns_sheets_and_encodings_can_be_named(run, clinic):
    run("fit clinic.csv -o model.npz --label 5 --columns", '4,"b, c"')
    assert pylda.load("model.npz").feature_names_in_.tolist() == ["d", "b, c"]
    with pd.ExcelWriter("book.xlsx") as book:
        clinic[:30].to_excel(book, sheet_name="early", index=False)
        clinic[30:].to_excel(book, sheet_name="late", index=False)
    assert run("evaluate book.xlsx --sheet 1 --json")["n_rows"] == 28
    clinic.replace("ill", "fébrile").to_csv("old.csv", index=False, encoding="cp1252")
    assert "--encoding" in run("report old.csv", status=1)
    assert run("report old.csv --encoding cp1252 --json")["groups"] == ["fébrile", "well"]


def test_long_labels_work_everywhere(run, clinic):
    clinic.replace("ill", long := "i" * 100).to_csv("long.csv", index=False)
    run("fit long.csv -o model.npz --resumable --priors equal")
    run("enroll model.npz long.csv")
    assert run("predict model.npz long.csv --top 1 --json")["match_1"][2] == long
    assert run("evaluate long.csv --test clinic.csv --json")["classes"] == [long, "ill", "well"]


def test_folders_are_the_people_whatever_their_files_are_called(run):
    for number, path in enumerate(sorted(Path("faces").glob("*/*"))):
        path.rename(path.with_name(f"{['IMG', 'DSC'][number % 2]}_{number}.png"))
    Path("faces/README").write_text("Four people")
    run("fit -o model.npz", *sorted(Path("faces").iterdir()))
    assert pylda.load("model.npz").classes_.tolist() == ["p0", "p1", "p2", "p3"]


def test_colour_is_kept_for_lda_and_remembered(run, colours):
    result = run("evaluate colours --json --plots figures")
    assert [each["method"] for each in result["comparisons"]] == ["classic", "eigenfaces", "lda"]
    assert result["comparisons"][2]["accuracy"] == 1
    assert run("evaluate colours --method lda-cv --test colours --json")["accuracy"] == 1
    assert run("fit colours --method lda -o model.npz --resumable --json")["n_features"] == 768
    Image.new("L", (16, 16), 118).save("grey.png")
    run("enroll model.npz grey.png --name grey")
    result = run("predict model.npz colours/red/0.png grey.png --json")
    assert result["prediction"] == ["red", "grey"]
    assert len(run("predict model.npz grey.png --json")["prediction"]) == 1


def test_a_grey_model_takes_colour_pictures(run):
    run("fit faces --method lda -o model.npz")
    pixels = np.asarray(Image.open("faces/p1/6.png"))[..., None] * [1.05, 1, 0.9]
    Image.fromarray(pixels.astype(np.uint8)).save("tinted.png")
    assert run("predict model.npz tinted.png --json")["prediction"] == ["p1"]


def test_only_gabor_recognisers_take_photographs_of_any_size(run):
    shutil.copytree("faces", "large")
    for number, path in enumerate(sorted(Path("large").glob("*/*"))):
        Image.open(path).resize((240 + 6 * number, 280 + 7 * number)).save(path)
    assert run("fit large -o model.npz --json")["n_features"] <= MOST_USEFUL_PIXELS
    assert run("predict model.npz large --json")["prediction"] == portraits(4)[1].tolist()
    assert "--size" in run("fit large -o model.npz --features pixels", status=1)
    run("fit faces -o model.npz --features pixels")
    assert pylda.load("model.npz").features_ == "pixels"
    assert "--size 12x14" in run("predict model.npz large/p0/0.png", status=1)


@pytest.mark.parametrize("name", ["penguins.csv", "penguins.xlsx"])
def test_the_penguins_can_be_analysed(run, name):
    path = public(f"tables/{name}")
    result = run("evaluate --json", path)
    assert (result["n_rows"], result["n_classes"]) == (342, 3)
    assert result["accuracy"] > 0.97
    assert run("report --json", path)["leave_one_out"] == [[149, 2, 0], [3, 65, 0], [0, 0, 123]]
    run("fit -o model.npz", path)
    predictions = run("predict --json model.npz", path)["prediction"]
    assert (len(predictions), predictions.count(None)) == (344, 2)
