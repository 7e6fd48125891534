"""Which reader a path is for."""

import re
from pathlib import Path

from pylda.datasets.listing import is_image

#: The formats that hold several arrays, each with a name.
ARCHIVES = (".mat", ".npz", ".h5", ".hdf5", ".safetensors")
_TABLE = re.compile(r"(?i).*\.((csv|tsv|tab|txt|data|dat)(\.(gz|bz2|xz|zip))?|xlsx|parquet|arff)")


def is_table(path: Path) -> bool:
    return bool(_TABLE.fullmatch(path.name))


def holds_rows(path: Path) -> bool:
    """Whether its name is that of a table or of a file of arrays."""
    return (is_table(path) or path.suffix.lower() in (".npy", *ARCHIVES)) and not path.is_dir()


def is_photographs(path: Path) -> bool:
    """Whether it is a photograph or a folder."""
    return path.is_dir() or (not holds_rows(path) and is_image(str(path)))
