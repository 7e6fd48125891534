"""Whose photographs they are, and their colour, size and depth."""

import struct
import subprocess
import sys

import numpy as np
import pytest
from datasets.test_datasets import IMAGES, write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, JpegImagePlugin

from pylda._inputs.images import grey_pixels
from pylda.datasets import load

COLOURED = np.stack([IMAGES, IMAGES // 2, 255 - IMAGES], axis=3)


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def test_several_folders_are_several_people_whatever_their_files_are_called(tmp_path):
    names = [
        f"{who}/{kind}_{i}.png" for who in ("bo", "ann") for kind in ("DSC", "IMG") for i in (1, 2)
    ]
    (write(tmp_path, names) / "README").write_text("Faces")
    data = load([tmp_path / "bo", tmp_path / "ann", tmp_path / "README"])
    assert (data.y.tolist(), len(data.skipped)) == (["bo"] * 4 + ["ann"] * 4, 1)
    np.testing.assert_array_equal(data.images, IMAGES[:8])
    assert set(load(tmp_path / "ann").y) == {"ann"}
    files = [(tmp_path / name).as_posix() for name in names]
    assert (load(files).files, load(files).y.tolist()) == (files, data.y.tolist())


def test_photographs_for_a_model_need_no_people(tmp_path):
    write(tmp_path, ["train/1.png", "test/1.png", "visitor.png"])
    assert len(load([tmp_path / "train", tmp_path / "visitor.png"], keep_rows=True).X) == 2
    assert load(tmp_path, features=168).y is None


def test_a_number_in_front_is_no_person(tmp_path):
    write(tmp_path, ["1_alice.png", "2_bob.png", "3_alice.png"])
    assert load(tmp_path).y.tolist() == ["alice", "bob", "alice"]


@pytest.mark.parametrize(
    ("names", "readings"),
    [
        ("1_al 1_bo 2_al 2_bo", {"{}_*": "1 1 2 2", "*_{}": "al bo al bo"}),
        ("al_hot_1 al_sad_1 bo_hot_1", {"{}_*": "al al bo", "{}_#": "al_hot al_sad bo_hot"}),
        ("a/sea/1 a/wood/1 b/sea/1 b/wood/1", {"{}/*/*": "a a b b", "{}/*": "sea wood sea wood"}),
        ("seg_test/sea/1 seg_train/sea/1 seg_train/wood/1", {"{}/*": "sea sea wood"}),
    ],
)
def test_unclear_names_are_refused_with_the_patterns_that_settle_them(tmp_path, names, readings):
    write(tmp_path, [f"{name}.png" for name in names.split()])
    with pytest.raises(ValueError, match="--test" if "seg" in names else "could be") as refusal:
        load(tmp_path)
    for pattern, people in readings.items():
        assert f"--label '{pattern}'" in str(refusal.value)
        assert load(tmp_path, label=pattern).y.tolist() == people.split()


def test_splits_that_are_named_together_are_joined(tmp_path):
    write(tmp_path, ["train/\xe9pi/1.png", "train/oak/1.png", "test/test/e\u0301pi/1.png"])
    assert load([tmp_path / "train", tmp_path / "test"]).y.tolist() == ["oak", "\xe9pi", "\xe9pi"]


def test_a_misspelt_exclusion_names_the_nearest_folder(tmp_path):
    with pytest.raises(ValueError, match="Did you mean 'carol'"):
        load(write(tmp_path, ["ann/1.png", "carol/1.png"]), exclude="carl")


def test_colour_is_kept_on_request_and_grey_stays_grey(tmp_path):
    grey = IMAGES[:2, ..., None].repeat(3, axis=3)
    write(tmp_path, ["a/1.png", "a/2.png", "b/1.png"], [IMAGES[0], grey[1], COLOURED[2]])
    np.testing.assert_array_equal(load(tmp_path, color=True).images, [*grey, COLOURED[2]])
    assert load(tmp_path).images.shape == (3, 14, 12)
    np.testing.assert_array_equal(load(tmp_path / "a", color=True).images, IMAGES[:2])
    np.testing.assert_array_equal(load(tmp_path / "a", color="always").images, grey)


@pytest.mark.parametrize("axis", [1, 3])
def test_stacks_have_their_channels_first_or_last(tmp_path, axis):
    np.save(path := tmp_path / "stack.npy", np.moveaxis(COLOURED, 3, axis))
    np.testing.assert_array_equal(load(path, color=True).images, COLOURED)
    np.testing.assert_allclose(load(path).images, COLOURED @ [0.299, 0.587, 0.114], 1e-6)


def test_large_jpegs_are_reduced_as_they_are_decoded(tmp_path, monkeypatch):
    ramp = np.add.outer(np.linspace(0, 100, 1200), np.linspace(0, 150, 1600)).astype(np.uint8)
    Image.fromarray(ramp).convert("RGB").save(tmp_path / "a.jpg")
    Image.fromarray(np.rot90(ramp)).save(tmp_path / "b.jpg", exif=turned(6))
    Image.fromarray(ramp).resize((840, 600)).save(tmp_path / "c.jpg")
    decoded = []
    monkeypatch.setattr(JpegImagePlugin.JpegImageFile, "load_end", lambda i: decoded.append(i.size))
    expected = ramp.reshape(30, 40, 40, 40).mean(axis=(1, 3))
    for options in ({"most_pixels": 1200}, {"size": (40, 30)}):
        np.testing.assert_allclose(load(tmp_path, **options).images, [expected] * 3, atol=2)
    assert max(map(max, decoded)) <= 210


def test_only_alike_shapes_are_brought_to_one_size(tmp_path):
    write(tmp_path, ["a.png", "b.png", "c.png"], [IMAGES[0], IMAGES[1], IMAGES[2, :13]])
    assert load(tmp_path, most_pixels=1024).image_shape == (14, 12)
    assert load(tmp_path, most_pixels=1024, image_shape=(28, 24)).image_shape == (28, 24)
    write(tmp_path, ["d.png"], [IMAGES[3, :8]])
    with pytest.raises(ValueError, match=r"d.png is 12×8.*--size"):
        load(tmp_path, most_pixels=1024)


@given(width=st.integers(8, 300), height=st.integers(8, 300), most=st.integers(64, 4000))
def test_reduction_keeps_the_shape_and_a_model_finds_it_again(
    tmp_path_factory, width, height, most
):
    Image.new("L", (width, height), 77).save(path := tmp_path_factory.getbasetemp() / "any.png")
    data = load(path, most_pixels=most)
    scale = min(1, (most / (width * height)) ** 0.5)
    np.testing.assert_allclose(data.image_shape, (height * scale, width * scale), atol=1)
    assert data.X.size <= most
    assert set(data.X.flat) == {77}
    np.testing.assert_array_equal(
        load(path, most_pixels=most, image_shape=data.image_shape).X, data.X
    )


@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_an_opened_image_is_turned_as_one_in_a_folder_is(tmp_path, suffix):
    Image.fromarray(np.rot90(IMAGES[0])).save(path := tmp_path / f"a.{suffix}", exif=turned(6))
    with Image.open(path) as image:
        for _ in range(2):
            np.testing.assert_array_equal(grey_pixels(image), IMAGES[0])
        assert image.filename == str(path)
    assert load(path, most_pixels=1024).image_shape == (14, 12)


def tiff(path, values, photometric=1):
    """One strip of two pixels, since Pillow writes few of these kinds."""
    tags = {256: 2, 257: 1, 258: 8 * values.itemsize, 262: photometric, 273: 8, 278: 1}
    tags |= {279: values.nbytes, 339: " uif".index(values.dtype.kind)}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    head = b"II*\0" + struct.pack("<I", 8 + values.nbytes)
    path.write_bytes(head + values.tobytes() + struct.pack("<H", len(tags)) + entries + bytes(4))
    return path


@pytest.mark.parametrize(
    ("dtype", "values"),
    [("i1", [-5, 7]), ("<i2", [-5, 700]), ("<i4", [5, 1 << 20]), ("<u4", [5, 3 << 30])],
)
def test_signed_and_32_bit_tiffs_keep_their_values(tmp_path, dtype, values):
    tiff(tmp_path / "a.tif", np.array(values, dtype))
    tiff(tmp_path / "b.tif", np.array([1, 2], dtype))
    assert load(tmp_path).X.tolist() == [values, [1, 2]]


def test_white_is_zero_is_no_negative(tmp_path):
    assert load(tiff(tmp_path / "a.tif", np.array([0, 65530], "<u2"), 0)).X.tolist() == [[65535, 5]]
    with pytest.raises(ValueError, match="WhiteIsZero"):
        load(tiff(tmp_path / "a.tif", np.array([0, 1], "<f4"), 0))


def test_heic_is_refused_by_name(tmp_path):
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(ValueError, match="plugin for HEIC"):
        load(tmp_path)


def test_a_thread_can_read_after_the_main_one_has_ended(tmp_path):
    write(tmp_path, [f"{i}.png" for i in range(36)], [*IMAGES] * 3)
    script = """
import threading
from pylda.datasets import load
def read_later():
    threading.main_thread().join()
    print(len(load(".").X))
threading.Thread(target=read_later).start()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"36", b"")
