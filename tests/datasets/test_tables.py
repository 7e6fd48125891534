"""A table as people save it gives the clean result, or a message that names the cause."""

import csv
from itertools import product
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pylda.datasets import load

CLEAN = "mass,width,kind\n150.5,7.25,apple\n-118,5.9,lemon\n1171,7,apple\n96,6.125,lemon\n"
ROWS = [[150.5, 7.25], [-118, 5.9], [1171, 7], [96, 6.125]]
KINDS = ["apple", "lemon"] * 2
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / "t.csv", **options)

    return read


def blocks_of(rows):
    return mock.patch.multiple("pylda.datasets.delimited", _BLOCK_CELLS=1, _WIDE_BLOCK_ROWS=rows)


def numbered(text, heading):
    header, *lines = text.splitlines()
    return "\n".join([heading + header, *(f"{i},{line}" for i, line in enumerate(lines))])


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "grouped digits": EUROPEAN.replace("1171", "1.171,0"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "blank rows": "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Fruit, autumn 2026\n\n" + CLEAN,
    "padded title": "Fruit survey,,\n2026,,\n" + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "uneven tabs": CLEAN.replace(",", "\t").replace("\t7\t", "\t7\t\t"),
    "no-break spaces": CLEAN.replace("mass,", "mass\xa0,"),
    "no-break spaces apart": HEADER.replace(",", "\xa0") + "\n" + BODY.replace(",", " "),
    "pandas index": numbered(CLEAN, ","),
    "r row names": numbered(CLEAN, ""),
    "id column": numbered(CLEAN, "Id,"),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_ordinary_variations_give_the_clean_result(read, text):
    data = read(text)
    assert (data.X.tolist(), data.y.tolist(), data.feature_names) == (
        ROWS,
        KINDS,
        ["mass", "width"],
    )


@pytest.mark.parametrize("header", ["", "0,1,label\n", "400,410,Class\n"])
def test_a_missing_or_numeric_header_costs_and_adds_no_row(read, header):
    assert read(header + BODY).X.tolist() == ROWS


def test_columns_are_chosen_by_name_in_any_case(read):
    text = "A,b,c\n1,2.5,3\n0,4.5,5\n"
    assert read(text, label="a").y.tolist() == read(text, label=0).y.tolist() == [1, 0]
    assert read(text, label="c", exclude="a").X.tolist() == [[2.5], [4.5]]
    assert read(text, features=["C", "B"]).X.tolist() == [[3, 2.5], [5, 4.5]]
    assert read(text, features=3).y is None
    assert read('a,kind\n"1,234",x\n"5,678",y\n', decimal=".").X.tolist() == [[1234], [5678]]


def test_line_breaks_inside_quotes_are_kept_as_they_are(read):
    data = read('"len\r\n(cm)",w,label\r\n1.5,2,"a\r\nb"\r\n2.5,3,c\r\n')
    assert (data.feature_names, data.y.tolist()) == (["len\r\n(cm)", "w"], ["a\r\nb", "c"])


def test_long_tables_are_read_in_blocks(read, monkeypatch):
    monkeypatch.setattr("pylda._runtime.memory._SPILL_BYTES", 5000)
    with blocks_of(100):
        data = read(CLEAN + BODY * 200)
    assert isinstance(data.X, np.memmap)
    np.testing.assert_array_equal(data.X, ROWS * 201)
    for size, bad in product([4, 100], ["1,x,apple", "1,2,apple,4", "1,2"]):
        with blocks_of(size), pytest.raises(ValueError, match="line 806"):
            read(CLEAN + BODY * 200 + bad)


@pytest.mark.parametrize("bad", ["0,1,2,apple,,", "0,1,2,3,apple", '1,"2\n",apple,4,5'])
def test_a_long_row_is_refused_wherever_it_lies_in_a_block(read, bad):
    for size in range(1, 8):
        with blocks_of(size), pytest.raises(ValueError, match="line 806 has"):
            read(CLEAN + BODY * 200 + bad + "\n" + BODY * 5)


def test_columns_are_judged_on_as_many_rows_however_short_the_first_lines_are(read):
    short = [f"{i % 7},{i % 5},,{'ab'[i % 2]}" for i in range(300)]
    long = [f"{i / 7},{i / 9},{i / 11 if i > 900 else ''},{'ab'[i % 2]}" for i in range(2000)]
    assert read("\n".join(["p,q,late,label", *short, *long])).feature_names == ["p", "q", "late"]


@pytest.mark.parametrize("separator", [",", ", ", "\t", " "])
def test_blocks_are_not_cut_by_inch_marks_or_within_cells(read, separator):
    nail = 'nail3"' if separator == " " else 'nail 3 "'
    cells = [["1.5", "2", nail], ["2.5", "4", '"two\nlines"'], ["3.5", "7", '"a ""b"""']] * 9
    text = "\n".join(map(separator.join, [["p", "q", "label"], *cells]))
    for size in range(1, 6):
        with blocks_of(size):
            assert read(text).y.tolist() == [nail, "two\nlines", 'a "b"'] * 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("5.9", "about 6"), "line 3, column 'width' holds 'about 6'"),
        (BODY.replace("150.5", "inf"), "line 1, column 1 holds 'inf'"),
        (CLEAN.replace("\n", "\n\n").replace("5.9", "x"), "line 5, column 'width'"),
        (CLEAN.replace("apple", '"a\npple"').replace("6.125", "x"), "line 7, column 'width'"),
        ("a,b,kind\n" + "".join(f"1.5,{i}.5 mm,x\n" for i in range(20)), "line 2.*'0.5 mm'"),
        ("a,b,kind\n1.5,5%,x\n2.5,6%,y\n", "line 2.*'5%'"),
        ("a,b,class\n1.5,2,0\n2.5,1\n3.5,4,1\n", "line 3 has 2 values"),
        (CLEAN + "1,2,apple,4,5,6\n", "line 6 has 6 values"),
        ("a,b,class\n1.5,2,\n2.5,1,\n", r"every row has a missing value in class \(2\)"),
        (CLEAN.replace("5.9", "5,9"), "line 3 has 4 values"),
        (CLEAN.replace("7,apple", "7,Apple"), "'apple' and 'Apple'"),
        (EUROPEAN.replace("5,9", "5.9"), "line 3.*'5.9'"),
        (CLEAN + "1299.5,26.275,Total\n", "summary"),
        (CLEAN + "325,6.6,Mean\n570,0.7,Std. dev.\n", "summary"),
        (CLEAN + CLEAN, "line 6"),
        (f"{HEADER}\ng,cm,name\n{BODY}", "line 1 looks like the header"),
        ("a;kind\n1,234;x\n5,678;y\n", "'1,234'.*--decimal"),
        ("a,b,c\n1,2.5,3\n0,4.5,5\n", "--label"),
        ("Id,a,b,class\n1,1.5,2,1\n2,2.5,3,2\n3,3.5,4,2\nTotal,7.5,9,5\n", "line 5.*total"),
        ("a,b,class\n" + "1.5,2,1\n2.5,4,2\n" * 3 + "12,18,9\n", "line 8.*total"),
        ("variety,400.1,402.3\n" + "x,1,0.5\ny,2,0.25\n" * 3, "'variety' names the labels"),
        (CLEAN.encode("utf-16"), "UTF-8.*--encoding"),
        (HEADER, "no rows"),
        ("", "no rows"),
    ],
)
def test_anything_else_names_its_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_first_column_that_counts_is_no_feature(read):
    data = read(numbered(CLEAN + BODY * 3, "No,"))
    assert (data.feature_names, data.skipped, data.label_name) == (
        ["mass", "width"],
        ["No"],
        "kind",
    )


def test_what_numpy_saves_as_text_reads_back(tmp_path):
    np.savetxt(tmp_path / "t.txt", np.c_[ROWS, [0, 12, 0, 12]], header="mass width label")
    data = load(tmp_path / "t.txt")
    assert (data.X.tolist(), data.feature_names) == (ROWS, ["mass", "width"])
    np.testing.assert_array_equal(data.y, [0, 12, 0, 12], strict=True)


@given(
    rows=arrays(np.float64, (30, 3), elements=st.floats(allow_nan=False, allow_infinity=False)),
    labels=st.lists(st.sampled_from(["a", "b, c", "d\n\ne", "é"]), min_size=30, max_size=30),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    block_rows=st.integers(1, 70),
)
def test_any_table_reads_back_exactly_wherever_blocks_end(
    tmp_path_factory, rows, labels, separator, ending, block_rows
):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(
            file, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_NONNUMERIC
        )
        writer.writerow(["p", "label", "q", "r"])
        for (p, q, r), label in zip(rows.tolist(), labels, strict=True):
            writer.writerows([[p, label, q, r], []][: 1 + (p > q)])
    with blocks_of(block_rows):
        data = load(path, decimal=".", columns=["p", "q", "r"], keep_rows=True)
    np.testing.assert_array_equal(data.X, rows, strict=True)
    assert data.carried["label"].tolist() == labels


def test_a_table_that_is_read_can_be_written_to(read):
    data = read(CLEAN)
    data.X[0, 0] = 1
    assert data.X[0].tolist() == [1, 7.25]


def test_a_very_wide_table_is_read_whole(read):
    rows = np.random.default_rng(0).integers(100, 999, (70, 12_000))
    lines = (",".join([*map(str, row), "ab"[row[0] % 2]]) for row in rows.tolist())
    data = read("\n".join(lines), label=-1)
    np.testing.assert_array_equal(data.X, rows)


def test_a_label_is_guessed_from_as_many_lines_however_wide_the_table(read):
    lines = (f"{i % 2},{'0.123456789,' * 2000}{i % 60}\n" for i in range(150))
    with pytest.raises(ValueError, match="which column holds the labels"):
        read("".join(lines))


def with_notes(notes):
    rows = (f"{i % 7}.5,{i % 5}.25,{'ab'[i % 2]},{note}\n" for i, note in enumerate(notes))
    return "x,y,label,note\n" + "".join(rows)


@pytest.mark.parametrize("later", ["fine", 'a"'])
@pytest.mark.parametrize(("n", "row"), [(9, 4), (400, 300), (40_000, 1000)])
def test_a_quote_that_is_left_open_loses_no_rows(read, n, row, later):
    notes = ["fine"] * n
    notes[row], notes[row + 3] = '"open', later
    with pytest.raises(ValueError, match=f"line {row + 2} opens a quote"):
        read(with_notes(notes), exclude="note")


@pytest.mark.parametrize("note", ['"one,\ntwo, 3, four, five"', '"a ""b""\nc\n"'])
@pytest.mark.parametrize("once", ["plain", '5" nail'])
def test_notes_of_several_lines_are_passed_over(read, note, once):
    data = read(with_notes([note] * 300 + [once] + [note] * 30_000), exclude="note")
    assert data.X.shape == (30_301, 2)


def test_a_stray_space_does_not_make_up_for_a_missing_value(read):
    lines = ["id x y label", *(f"{i} {i % 7}.5 {i % 5}.25 {'ab'[i % 2]}" for i in range(300))]
    lines[251] = " 250 3.5 a"
    with pytest.raises(ValueError, match="line 252 has 3 values"):
        read("\n".join(lines))


def test_labels_alone_can_be_read(read):
    data = read(CLEAN, features=[])
    assert (data.X.shape, data.y.tolist()) == ((4, 0), KINDS)


@pytest.mark.parametrize("gap", ["", "NA", "?", "nan", "#N/A", " n/a "])
@pytest.mark.parametrize(("cell", "row"), [("150.5", 0), ("5.9", 1), ("-118,5.9", 1)])
def test_incomplete_rows_are_left_out_and_counted(read, gap, cell, row):
    data = read(CLEAN.replace(cell, ",".join([gap] * len(cell.split(",")))))
    assert data.X.tolist() == ROWS[:row] + ROWS[row + 1 :]
    assert data.y.tolist() == KINDS[:row] + KINDS[row + 1 :]
    assert "Left out 1 of 4 rows" in data.notes[-1]
    assert f"line {row + 2}" in data.notes[-1]


def test_a_space_in_a_name_never_shifts_the_names(read):
    body = BODY.replace(",", " ")
    assert read("dry mass  width  kind\n" + body).feature_names == ["dry mass", "width"]
    with pytest.raises(ValueError, match="4 names for 3 columns"):
        read("dry mass width kind\n" + body)


def test_a_missing_label_drops_its_row_and_none_is_a_label(read):
    data = read("a,class\n1.5,None\n2.5,NA\n3.5,\n4.5,some\n")
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5], [4.5]], ["None", "some"])
    np.testing.assert_array_equal(read("a,class\n1.5,1\n2.5,?\n3.5,2\n").y, [1, 2], strict=True)


def test_rows_for_a_model_stay_in_place_with_their_ids_and_labels(read):
    text = (
        "id,b,note,a,class\n007,1.5,x,2,ash\n008,NA,x,3,Ash\n,,,,\n009,2.5,x,4,\nNA,NA,NA,NA,NA\n"
    )
    data = read(text, features=["a", "b"], keep_rows=True)
    np.testing.assert_array_equal(data.X, [[2, 1.5], [3, np.nan], [4, 2.5], [np.nan] * 2])
    assert data.complete.tolist() == [True, False, True, False]
    assert {name: cells.tolist() for name, cells in data.carried.items()} == {
        "id": ["007", "008", "009", ""],
        "class": ["ash", "Ash", "", ""],
    }


def test_a_label_never_slides_into_a_models_features(read):
    with pytest.raises(ValueError, match="line 3 has 2 values"):
        read("a,b,class\n1.5,2,0\n2.5,1\n3.5,4,1\n", features=["a", "b"], keep_rows=True)


def test_a_file_of_labels_may_have_row_names_and_follows_dropped_rows(read, tmp_path):
    (labels := tmp_path / "y.csv").write_text('"","x"\n"1",5\n"2",6\n"3",7\n')
    data = read('"","V1","V2"\n"1",1.5,2\n"2",NA,3\n"3",2.5,4\n', labels=labels)
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5, 2], [2.5, 4]], [5, 7])


def test_true_and_false_are_numbers(read):
    data = read("a,b,c,class\nTrue,TRUE,1.5,True\nFalse,,2.5,False\nFalse,FALSE,3.5,False\n")
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 1, 1.5], [0, 0, 3.5]], ["True", "False"])


@pytest.mark.parametrize("width", [1, 80])
def test_labels_keep_their_spelling_but_for_how_accents_are_stored(read, width):
    def labels(*cells):
        return read("".join(f"{'1.5,' * width}{cell}\n" for cell in cells), label=-1).y.tolist()

    assert labels("007", "1.10", "1.1") == ["007", "1.10", "1.1"]
    assert labels("\xe9pi", "e\u0301pi", "a\xa0b", "a b") == ["\xe9pi"] * 2 + ["a b"] * 2


def test_long_labels_are_held_once(read):
    y = read("a,class\n" + f"1.5,{'x' * 1000}\n2.5,short\n" * 50).y
    assert (y.dtype, y[0]) == (object, "x" * 1000)
    assert y[0] is y[2]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_once_it_is_named(read, encoding):
    data = read(EUROPEAN.replace("mass", "Länge").encode(encoding), encoding=encoding)
    assert (data.X.tolist(), data.feature_names) == (ROWS, ["Länge", "width"])
