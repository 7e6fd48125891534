"""Photographs and binary files."""

import gzip
import struct
import tarfile

import h5py
import numpy as np
import pytest
import scipy.io
from helpers import blobs, close, dataset, portraits, public
from PIL import Image
from scipy.ndimage import gaussian_filter
from sklearn.preprocessing import normalize

from pylda.datasets import load

IMAGES, _ = portraits(3, 4)
LABELS = np.repeat([1, 2, 3], 4)


def write(folder, names, images=IMAGES):
    for name, image in zip(names, images, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name, "PNG")
    return folder


def idx_bytes(array):
    return (
        struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
        + array.astype("u1").tobytes()
    )


def test_a_folder_per_person_is_read_in_natural_order(tmp_path):
    names = [f"set/s{person}/{number}.png" for person in (2, 10) for number in (1, 2, 10)]
    write(tmp_path, [*names, "set/montage.png", "set/s2/3.png.bad", "set/s2/._1.png"])
    (tmp_path / "set/s2/notes.txt").write_text("P1 was late")
    data = load(tmp_path)
    assert (data.files, data.y.tolist()) == (names, ["s2"] * 3 + ["s10"] * 3)
    np.testing.assert_array_equal(data.images, IMAGES[:6], strict=True)
    assert len(data.skipped) == 4


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("s01.happy s01.sad s02.gif s02.sad", "s01 s01 s02 s02"),
        ("Ann_Lee_01.png ann_lee_02.PNG Ann_Wu_01.png", "Ann_Lee Ann_Lee Ann_Wu"),
        ("ann-smile.png ann-wink.png bo-smile.png bo-wink.png", "ann ann bo bo"),
        ("ann_20260101_120011.png ann_20260102_090000.png bo_1.png", "ann ann bo"),
        ("ann1.png ann2.png bo1.png bo2.png", "ann ann bo bo"),
        ("Ann_Lee.png Ann_Wu.png Bo_Li.png", "Ann_Lee Ann_Wu Bo_Li"),
        ("ann/IMG_1.png ann/IMG_2.png", "ann ann"),
    ],
)
def test_the_person_is_found_in_the_file_name(tmp_path, names, people):
    assert load(write(tmp_path, names.split())).y.tolist() == people.split()


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P"])
@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_grey_loads_as_grey_in_any_mode(tmp_path, mode, suffix):
    Image.fromarray(IMAGES[0]).convert(mode).save(path := tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(load(path).images[0], IMAGES[0], strict=True)


def test_palettes_alpha_and_exif_rotation_are_applied(tmp_path):
    paletted = Image.fromarray(255 - IMAGES[0])
    paletted.putpalette(np.arange(255, -1, -1).repeat(3).tolist())
    paletted.save(tmp_path / "a.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    for name in ("b.png", "b.tiff"):
        Image.fromarray(np.rot90(IMAGES[0])).save(tmp_path / name, exif=exif)
    Image.new("RGBA", (12, 14), (9, 9, 9, 0)).save(tmp_path / "c.png")
    np.testing.assert_array_equal(load(tmp_path).images, [*[IMAGES[0]] * 3, np.full((14, 12), 255)])


@pytest.mark.parametrize("suffix", ["png", "tiff", "pgm"])
def test_16_bits_are_kept_and_8_bits_widened_beside_them(tmp_path, suffix):
    deep = IMAGES[1].astype(np.uint16) * 256 + 3
    Image.fromarray(deep).save(write(tmp_path, ["a.png"]) / f"b.{suffix}")
    expected = np.array([IMAGES[0].astype(np.uint16) * 257, deep])
    np.testing.assert_array_equal(load(tmp_path).images, expected, strict=True)


def test_another_size_and_damage_name_the_file_and_the_cure(tmp_path):
    write(tmp_path, ["a/0_Ambient.png", "a/1.png", "b/1.png", "b/2.png"], [IMAGES[0, :9], *IMAGES])
    with pytest.raises(ValueError, match=r"a.0_Ambient.png is 12×9.*--size 12x14.*'\*Ambient\*'"):
        load(tmp_path)
    assert load(tmp_path, size=(6, 7)).images.shape == (4, 7, 6)
    assert load(tmp_path, exclude="*ambient*").images.shape == (3, 14, 12)
    (tmp_path / "b/2.png").write_bytes((tmp_path / "b/2.png").read_bytes()[:90])
    with pytest.raises(ValueError, match=r"b.2.png cannot be read.*--exclude"):
        load(tmp_path, size=(6, 7))


def test_large_sets_are_mapped_from_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("pylda._runtime.memory._SPILL_BYTES", 500)
    data = load(write(tmp_path, [f"p{k}/{i}.png" for k in range(3) for i in range(4)]))
    assert isinstance(data.X, np.memmap)
    np.testing.assert_array_equal(data.images, IMAGES)


def test_numpy_and_idx_files_find_their_labels(tmp_path):
    np.savez_compressed(tmp_path / "set.npz", pictures=IMAGES, who=LABELS)
    np.save(tmp_path / "X.npy", IMAGES)
    np.save(tmp_path / "y.npy", LABELS)
    for ending, pack in [("", bytes), (".gz", gzip.compress)]:
        (tmp_path / f"t-images-idx3-ubyte{ending}").write_bytes(pack(idx_bytes(IMAGES)))
        (tmp_path / f"t-labels-idx1-ubyte{ending}").write_bytes(pack(idx_bytes(LABELS)))
    for name in ["set.npz", "X.npy", "t-images-idx3-ubyte", "t-images-idx3-ubyte.gz"]:
        np.testing.assert_array_equal(load(tmp_path / name).images, IMAGES)
        np.testing.assert_array_equal(load(tmp_path / name).y, LABELS)
    (tmp_path / "names.txt").write_text("who\n" + "ann\nbo\n" * 6)
    assert load(tmp_path / "X.npy", labels=tmp_path / "names.txt").y.tolist() == ["ann", "bo"] * 6


def test_matlab_layouts_give_upright_images(tmp_path):
    images = gaussian_filter(np.random.default_rng(0).random((12, 16, 16)), (0, 2, 2))
    columns, path = images.reshape(12, -1, order="F"), tmp_path / "set.mat"
    for variables in [
        {"fea": columns, "gnd": LABELS[:, None] * 1.0},
        {"pixels": columns.T, "Label": LABELS},
        {"set": {"X": columns, "Y": LABELS}},
        {"cube": images.transpose(1, 2, 0), "gnd": LABELS},
    ]:
        scipy.io.savemat(path, variables)
        close(load(path).images, images, 0)
        np.testing.assert_array_equal(load(path).y, LABELS, strict=True)
    with h5py.File(path, "w", userblock_size=512) as file:
        file["cube"] = images.transpose(0, 2, 1)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert load(path).y is None
    close(load(path, images_per_person=4).images, images, 0)
    np.testing.assert_array_equal(load(path, images_per_person=4).y, LABELS)


def test_a_square_number_of_features_is_not_an_image(tmp_path):
    scipy.io.savemat(tmp_path / "set.mat", dict(zip("XY", blobs(40, 256), strict=True)))
    assert load(tmp_path / "set.mat").image_shape is None


def test_ambiguous_variables_are_named(tmp_path):
    np.savez(
        path := tmp_path / "set.npz", x_train=IMAGES, x_test=IMAGES, y_train=LABELS, y_test=LABELS
    )
    with pytest.raises(ValueError, match=r"x_train, x_test.*exclude"):
        load(path)
    assert len(load(path, exclude="*test").y) == 12


@pytest.mark.parametrize(
    ("name", "shape", "people"),
    [
        ("orl", (400, 112, 92), 40),
        ("yale", (165, 243, 320), 15),
        ("mat/COIL20.mat", (1440, 32, 32), 20),
        ("mat/Yale_64x64_transposed.mat", (165, 64, 64), 15),
    ],
)
def test_public_sets_load(name, shape, people):
    assert (dataset(name).images.shape, len(set(dataset(name).y))) == (shape, people)


@pytest.mark.parametrize(
    ("name", "twin"), [("ORL_32x32_v73", "ORL_32x32"), ("YaleB_features_Label", "YaleB_32x32")]
)
def test_a_set_saved_another_way_loads_the_same(name, twin):
    found, expected = (normalize(dataset(f"mat/{each}.mat").X) for each in (name, twin))
    close(found, expected)
    np.testing.assert_array_equal(dataset(f"mat/{name}.mat").y, dataset(f"mat/{twin}.mat").y)


def test_cropped_yale_loads_as_it_is_distributed(tmp_path):
    with tarfile.open(public("CroppedYale.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    data = load(tmp_path, exclude="*Ambient*")
    assert (data.images.shape, len(set(data.y))) == ((2414, 192, 168), 38)


@pytest.mark.parametrize(
    ("names", "message"),
    [("train/a/1.png test/a/1.png", "splits"), ("a/1.png b/1.heic", "b.1.heic cannot be read")],
)
def test_folders_that_would_be_misread_are_refused(tmp_path, names, message):
    write(tmp_path, names.split())
    if "heic" in names:
        (tmp_path / "b/1.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(ValueError, match=message):
        load(tmp_path)


def test_a_completed_path_excludes_its_folder(tmp_path):
    write(tmp_path, ["a/1.png", "b/1.png", "c/1.png"])
    assert load(tmp_path, exclude=["a/", f"{tmp_path}/c/1.png"]).files == ["b/1.png"]


def test_the_axis_that_counts_images_is_found(tmp_path):
    squares = np.tile(IMAGES[:, :8, :8], (2, 1, 1))
    scipy.io.savemat(tmp_path / "first.mat", {"X": squares})
    np.save(tmp_path / "last.npy", squares.transpose(1, 2, 0))
    for name in ("first.mat", "last.npy"):
        np.testing.assert_array_equal(load(tmp_path / name, images_per_person=4).images, squares)
    np.savez(tmp_path / "named.npz", data=squares[:, 0, :3], columns=list("abc"))
    assert (load(tmp_path / "named.npz").X.shape, load(tmp_path / "named.npz").y) == ((24, 3), None)
