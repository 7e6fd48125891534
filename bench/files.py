"""Reading files, and the command line."""

import os
import subprocess
import sys
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.io import loadmat

import pylda
from bench import data
from bench.measure import compare, comparisons, duration, row, seconds

SETUP = """
import pickle, sys, numpy as np, pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.model_selection import cross_val_score, permutation_test_score as shuffled
X, y = np.load("DATA.npy"), np.load("DATA_labels.npy")
"""
FLOOR = """
import gc; gc.disable(); import scipy.linalg, numpy as np; gc.freeze()
np.load("DATA.npy", mmap_mode="r").max()
"""
FIT_CSV = """
import pickle, pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
X = pd.read_csv("DATA.csv")
pickle.dump(LDA("eigen").fit(X, X.pop("label")), open("DATA.pkl", "wb"))
"""
# Each command, and the scikit-learn script that does the same.
COMMANDS = {
    "fit DATA.npy -o DATA.npz": "pickle.dump(LDA('eigen').fit(X, y), open('DATA.pkl', 'wb'))",
    "predict DATA.npz DATA.npy": "pd.Series(MODEL.predict(X)).to_csv(sys.stdout)",
    "transform DATA.npz DATA.npy": "pd.DataFrame(MODEL.transform(X)).to_csv(sys.stdout)",
    "evaluate DATA.npy": "cross_val_score(LDA('eigen'), X, y)",
    "evaluate DATA.npy --permutations 9": "shuffled(LDA('eigen'), X, y, n_permutations=9)",
    "evaluate DATA.npy --folds loo": None,
    "fit DATA.npy -o DATA.npz --method lda-cv --resumable": None,
    "predict DATA.npz DATA.npy --typicality": None,
    "scatter DATA.npy -o DATA.shard": None,
    "report DATA.npy": None,
    "validate DATA.npy": None,
}


def read_with_pandas(path: Path) -> tuple[object, object]:
    frame = pd.read_csv(path)
    return frame.pop("label").to_numpy(), frame.to_numpy()


def read_with_pillow(folder: Path) -> object:
    return np.array([Image.open(file).convert("L") for file in sorted(folder.glob("*/*.*"))])


def read_with_opencv(folder: Path) -> object:
    import cv2

    return np.array(
        [cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in sorted(folder.glob("*/*.*"))]
    )


def reading(_: Namespace) -> None:
    """The floor is the bare library call that decodes the file."""
    comparisons()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for n, d, dtype, digits in [
            (333, 11, "f8", "%.6g"),
            (41_000, 310, "f8", "%.6g"),
            (500_000, 10, "f8", "%.17g"),
            (10_000, 784, "u1", "%d"),
            (400, 10_304, "u1", "%d"),
        ]:
            X, y = data.gaussians(n, d, 4, dtype)
            header, path = ",".join([*(f"x{j}" for j in range(d)), "label"]), folder / "rows.csv"
            np.savetxt(path, np.c_[X, y], digits, ",", header=header, comments="")
            compare(
                f"CSV, {n:,} × {d} as `{digits}`",
                partial(pylda.datasets.load, path),
                ("pandas", partial(read_with_pandas, path)),
            )
        path.unlink()
        for file in (data.FOLDER / "orl").glob("*/*.pgm"):
            (folder / file.parent.name).mkdir(exist_ok=True)
            photo = Image.open(file).convert("RGB").resize((250, 250))
            photo.save(folder / file.parent.name / f"{file.stem}.jpg")
        for title, photos in [("ORL", data.FOLDER / "orl"), ("ORL as 250 × 250 JPEG", folder)]:
            peer = "OpenCV", partial(read_with_opencv, photos)
            compare(
                title, partial(pylda.datasets.load, photos), peer, partial(read_with_pillow, photos)
            )
    path = data.FOLDER / "mat" / "ORL_32x32.mat"
    compare(path.name, partial(pylda.datasets.load, path), ("SciPy", partial(loadmat, path)))


def commands(_: Namespace) -> None:
    """The floor imports SciPy's BLAS, on which the kernels build, and reads the data once."""

    def python(*words: str) -> None:
        # As a shell starts it: with cached bytecode, and buffered output.
        unset = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": ""}
        command = [sys.executable, *words]
        subprocess.run(command, env=os.environ | unset, check=True, capture_output=True)

    comparisons()
    row("`pylda --help`", duration(seconds(partial(python, "-m", "pylda", "--help"))), "", "")
    with tempfile.TemporaryDirectory() as folder:
        for n, d, c in [(150, 4, 3), (300_000, 200, 10)]:
            stem = Path(folder, str(n)).as_posix()
            for suffix, array in zip(["", "_labels"], data.gaussians(n, d, c), strict=True):
                np.save(stem + suffix, array)
            floor = partial(python, "-c", FLOOR.replace("DATA", stem))
            for line, script in COMMANDS.items():
                words = [word.replace("DATA", stem) for word in line.split()]
                code = f"{SETUP}{script}".replace("MODEL", "pickle.load(open('DATA.pkl', 'rb'))")
                peer = "a scikit-learn script", partial(python, "-c", code.replace("DATA", stem))
                ours = partial(python, "-m", "pylda", *words)
                name = " ".join(
                    word for word in line.split() if "DATA" not in word and word != "-o"
                )
                compare(f"`{name}`, {n:,} × {d}", ours, peer if script else None, floor, 2)
            rows = pd.DataFrame(np.load(stem + ".npy")[:50_000]).add_prefix("x")
            rows.assign(label=np.load(stem + "_labels.npy")[:50_000]).to_csv(
                stem + ".csv", index=False
            )
            ours = partial(python, "-m", "pylda", "fit", stem + ".csv", "-o", stem + ".npz")
            peer = "a scikit-learn script", partial(python, "-c", FIT_CSV.replace("DATA", stem))
            compare(f"`fit`, {len(rows):,} × {d} as CSV", ours, peer, budget=2)
