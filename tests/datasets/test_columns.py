"""Which columns are features, labels and serial numbers."""

import numpy as np
import pandas as pd
import pytest
from helpers import public
from hypothesis import given
from hypothesis import strategies as st

from pylda.datasets import load

RNG = np.random.default_rng(0)
NOISE = pd.DataFrame(RNG.normal(size=(24, 3)).round(2), columns=list("abc"))
TREES = np.repeat(["ash", "elm", "oak"], 8)
CODES = np.repeat([1, 2, 3], 8)
SERIALS = {
    "with gaps": 500 + np.cumsum(RNG.integers(1, 9, 24)),
    "falling": np.arange(24, 0, -1),
    "restarting": np.tile(np.arange(1, 9), 3),
    "shuffled": RNG.permutation(24),
}
SCATTERED = RNG.choice(10**6, 24, replace=False)


@pytest.fixture
def read(tmp_path):
    def read(frame, header=True, **options):
        frame.to_csv(tmp_path / "t.csv", index=False, header=header)
        return load(tmp_path / "t.csv", **options)

    return read


def with_column(place, name, values, frame=None):
    frame = NOISE.assign(label=TREES) if frame is None else frame.copy()
    frame.insert(place, name, values)
    return frame


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("kind", SERIALS)
def test_a_serial_number_is_known_by_its_behaviour(read, kind, place):
    data = read(with_column(place, "q", SERIALS[kind]))
    assert (data.feature_names, data.skipped) == (list("abc"), ["q"])
    assert "Skipped 1 column of serial numbers or ids: q." in data.notes


@pytest.mark.parametrize(
    "name", ["PatientID", "Sample code number", "row.names", "subject_id", "Unnamed: 0", "No."]
)
def test_a_serial_number_is_known_by_its_name(read, name):
    assert read(with_column(1, name, SCATTERED)).skipped == [name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("uric acid", SCATTERED),
        ("body mass index", SCATTERED),
        ("NO", RNG.random(24)),
        ("sorted length", np.sort(RNG.random(24))),
        ("year", np.repeat([2007, 2008, 2009, 2010], 6)),
        ("month", np.tile(np.arange(1, 13), 2)),
    ],
)
def test_a_measurement_is_kept(read, name, values):
    assert read(with_column(1, name, values)).feature_names == ["a", name, "b", "c"]


@given(seed=st.integers(0, 2**32), n=st.integers(10, 200), top=st.sampled_from([2, 10, 255, 10**6]))
def test_random_counts_are_never_taken_for_serial_numbers(tmp_path_factory, seed, n, top):
    counts = np.random.default_rng(seed).integers(0, top, (n, 20))
    path = tmp_path_factory.getbasetemp() / "counts.csv"
    frame = pd.DataFrame(counts).add_prefix("g").assign(label=np.arange(n) * 3 // n)
    frame.to_csv(path, index=False)
    np.testing.assert_array_equal(load(path).X, counts)


def test_people_who_recur_and_unnamed_long_ids_are_no_features(read):
    assert read(with_column(1, "Participant", np.arange(24) // 4)).skipped == ["Participant"]
    assert read(with_column(0, "n", SCATTERED + 1000), False).skipped == ["column 1"]


def test_a_measurement_that_seldom_repeats_is_no_rival_to_the_labels(read):
    frame = with_column(0, "k", CODES, NOISE.assign(proline=SCATTERED[np.arange(24) % 16]))
    assert read(frame).label_name == "k"


def test_columns_overrules_every_guess(read):
    frame = with_column(0, "id", np.arange(24))
    assert read(frame, columns=["c", "ID"]).feature_names == ["c", "id"]
    assert read(frame, columns=["2", 2, "column 4"]).feature_names == list("abc")
    assert read(frame, columns="[ab]").feature_names == list("ab")
    assert read(frame, columns="a").y.tolist() == TREES.tolist()
    with pytest.raises(ValueError, match=r"no column 'idd'. Did you mean 'id'"):
        read(frame, columns="idd")


def test_unnamed_columns_answer_to_the_names_in_messages(read):
    frame = with_column(0, "n", SCATTERED % 1000)
    np.testing.assert_array_equal(read(frame, False, exclude="column 1").X, NOISE)


def test_an_exclusion_that_matches_nothing_is_never_silent(read):
    frame = with_column(0, "Serial", SCATTERED)
    with pytest.raises(ValueError, match=r"'Serail'.*Did you mean 'Serial'"):
        read(frame, exclude="Serail")
    assert "--exclude 'x*' matches nothing." in read(frame, exclude="x*").notes
    assert read(frame.rename(columns={"a": "a [g]"}), exclude="a [g]").feature_names == ["b", "c"]


def test_digits_count_columns_from_one_and_integers_from_zero(read):
    frame = with_column(0, "first", CODES, NOISE.assign(last=np.arange(24) % 2))
    for label in ["1", "column 1", 0, "-5"]:
        data = read(frame, False, label=label)
        assert (data.label_name, data.y.tolist()) == ("column 1", CODES.tolist())
    with pytest.raises(ValueError, match="count from 1"):
        read(frame, False, label="0")
    with pytest.raises(ValueError, match=r"'column 1' or 'column 5'.*--label"):
        read(frame, False)


def test_two_plausible_labels_are_both_named_unless_one_has_a_labels_name(read):
    frame = with_column(2, "smoker", ["no", "yes"] * 12, NOISE.assign(ill=CODES % 2))
    with pytest.raises(ValueError, match="'smoker' or 'ill'"):
        read(frame)
    data = read(frame.rename(columns={"ill": "outcome"}))
    assert (data.label_name, data.skipped) == ("outcome", ["smoker"])


def test_names_of_rows_are_no_rival_to_the_labels(read):
    frame = with_column(0, "n", [f"tree{i}" for i in range(24)], NOISE.assign(kind=CODES))
    data = read(frame, False)
    assert (data.y.tolist(), data.skipped) == (CODES.tolist(), ["column 1"])


def test_labels_that_go_round_are_no_serial_number(read):
    assert read(NOISE.assign(digit=np.arange(24) % 10)).label_name == "digit"


def test_a_model_of_unnamed_columns_gets_as_many_as_it_has(read):
    frame = NOISE.assign(a=np.arange(24))
    np.testing.assert_array_equal(read(frame, False, features=3).X, frame)
    np.testing.assert_array_equal(read(NOISE.assign(k=CODES), False, features=3).y, CODES)
    with pytest.raises(ValueError, match="3 columns of features, but the model has 5"):
        read(NOISE, False, features=5)


@pytest.mark.parametrize("name", ["penguins.csv", "penguins.xlsx"])
def test_the_penguins_load_as_they_are(name):
    data = load(public(f"tables/{name}"))
    assert (len(data.X), data.label_name, data.skipped) == (342, "species", ["island", "sex"])


def test_the_crabs_lose_both_their_counters():
    data = load(public("tables/crabs.csv"), label="sp")
    assert data.feature_names == ["FL", "RW", "CL", "CW", "BD"]


@pytest.mark.parametrize(
    ("name", "first", "is_kept", "told"),
    [
        ("Date", 45000, False, "of dates"),
        ("visitDate", 45000.5, False, "of dates"),
        ("date_of_birth", 19700101, False, "of dates"),
        ("Day", 45000, True, "may be a spreadsheet's dates"),
        ("laying date", 120, True, None),
        ("updates", 45000, True, None),
    ],
)
def test_dates_stored_as_numbers_are_skipped_or_named(tmp_path, name, first, is_kept, told):
    lines = [f"{first + i * 7 % 5},{i * 0.37 % 1},{'ab'[i % 2]}" for i in range(24)]
    (tmp_path / "t.csv").write_text("\n".join([f"{name},x,kind", *lines]))
    data = load(tmp_path / "t.csv", label="kind" if is_kept else None)
    assert (name in data.feature_names) == is_kept
    assert [told in note for note in data.notes if name in note] == [True] * bool(told)
    assert load(tmp_path / "t.csv", columns=[name]).feature_names == [name]


def test_groups_are_neither_features_nor_labels(tmp_path):
    (tmp_path / "t.csv").write_text("x,site,kind\n1.5,n,a\n2.5,,b\n3.5,s,a\n4.5,n,b\n5.5,s,a\n")
    data = load(tmp_path / "t.csv", groups="site")
    assert (data.groups.tolist(), data.y.tolist()) == (list("nsns"), list("aaba"))
    assert data.feature_names == ["x"]
