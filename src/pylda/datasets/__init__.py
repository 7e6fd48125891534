"""Readers for tables, array files and folders of photographs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from pylda._files.storage import PathLike
from pylda._runtime.arrays import Array
from pylda.datasets.arrays import read_arrays
from pylda.datasets.dataset import Dataset
from pylda.datasets.errors import naming
from pylda.datasets.kinds import ARCHIVES, is_photographs, is_table
from pylda.datasets.label_files import labels_for, read_labels
from pylda.datasets.photos import read_photos
from pylda.datasets.request import Request

__all__ = ["Dataset", "load"]


def load(
    path: PathLike | Sequence[PathLike],
    *,
    label: str | int | None = None,
    labels: PathLike | None = None,
    groups: str | int | None = None,
    images_per_person: int | None = None,
    exclude: str | Sequence[str] = (),
    columns: str | Sequence[str | int] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    size: tuple[int, int] | None = None,
    most_pixels: int | None = None,
    color: bool | Literal["always"] = False,
    image_shape: tuple[int, int] | None = None,
    features: Sequence[str] | int | None = None,
    keep_rows: bool = False,
) -> Dataset:
    """Read rows and their labels. Large sets come back as read-only memory maps.

    Parameters
    ----------
    path : str or path, or a list of them
        A table, a file of arrays, a photograph or a folder of photographs. A list names several
        people's folders, or many photographs.
    label : str or int, optional
        The column or variable that holds the labels. An integer counts columns from 0, and
        ``"2"`` or ``"column 2"`` from 1. For photographs, a pattern such as ``"{}_*"``.
    labels : str or path, optional
        A separate file of labels: ``.npy``, IDX, or text with one label per line.
    groups : str or int, optional
        The column or variable that tells which rows belong together, such as a patient's.
    images_per_person : int, optional
        Label consecutive runs of this many rows 1, 2, 3 and so on.
    exclude : str or list of str, optional
        Names, or patterns such as ``"*Ambient*"``, of files, columns or variables to leave out.
    columns : str or list of str or int, optional
        A table's features, by name, pattern or place. This overrules every guess about them.
    decimal : {".", ","}, optional
        A table's decimal mark, where its numbers leave that open.
    encoding : str, optional
        That of a text file which is not UTF-8.
    sheet : str or int, optional
        The sheet of a workbook, by name or place.
    size : (int, int), optional
        Resize photographs to this width and height.
    most_pixels : int, optional
        Reduce larger photographs to this many pixels, keeping their shape, and bring those of
        alike shapes to one size: that of ``image_shape``, if it is given.
    color : bool or "always", default=False
        Keep three channels if any picture has colour; with ``"always"``, even if none has.
    image_shape : (int, int), optional
        The height and width of the images that an array file holds as flat rows.
    features : list of str or int, optional
        The names of a fitted model's features, or their number. The data then need no labels.
    keep_rows : bool, default=False
        Read for results that must match the file row for row. Rows with missing values stay, as
        ``complete`` tells, and a table's ids and labels come in ``carried`` in place of ``y``.

    Returns
    -------
    Dataset
        With ``X``, ``y`` and ``image_shape``. ``y`` is None if the file has no labels.

    Raises
    ------
    ValueError
        For a damaged or ambiguous file, naming the place and the cure.

    Examples
    --------
    >>> from pathlib import Path
    >>> from pylda import datasets
    >>> _ = Path("fruit.csv").write_text("mass;width;kind\\n150;7,5;apple\\n118;5,9;lemon\\n")
    >>> data = datasets.load("fruit.csv")
    >>> data.X.tolist(), data.y.tolist(), data.feature_names
    ([[150.0, 7.5], [118.0, 5.9]], ['apple', 'lemon'], ['mass', 'width'])
    """
    paths = [Path(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    if not paths:
        raise ValueError("The list of paths is empty.")
    for each in paths:
        each.stat()  # Names the path if it is missing.
    encoding, given = encoding or "utf-8-sig", None
    if labels is not None:
        with naming(Path(labels)):
            given = read_labels(Path(labels), encoding)
    request = Request(
        label=label,
        labels=given,
        groups=groups,
        images_per_person=images_per_person,
        exclude=[exclude] if isinstance(exclude, str) else list(exclude),
        columns=None if columns is None else [columns] if isinstance(columns, str) else [*columns],
        features=features if features is None or isinstance(features, int) else list(features),
        keep_rows=keep_rows,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        size=None if size is None else (size[0], size[1]),
        most_pixels=most_pixels,
        image_shape=None if image_shape is None else (image_shape[0], image_shape[1]),
        color=color,
    )
    with naming(paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"):
        return _labelled(*_read(paths, request), request)


def _read(paths: list[Path], request: Request) -> tuple[Dataset, Array]:
    """The data, and for each row of the source whether it is among them."""
    path = paths[0]
    is_file = len(paths) == 1 and not is_photographs(path)
    if request.groups is not None and not (is_table(path) or path.suffix.lower() in ARCHIVES):
        raise ValueError("--groups (groups=) names a column or a variable, but it has none")
    if request.size is not None and is_file:
        raise ValueError("--size (size=) resizes photographs, but it is not a folder or an image")
    if request.sheet is not None and path.suffix.lower() != ".xlsx":
        raise ValueError("--sheet (sheet=) is for .xlsx workbooks")
    if is_file and is_table(path):
        from pylda.datasets.table import read_table  # Here, since only tables need pandas.

        return read_table(path, request)
    if request.columns is not None:
        raise ValueError("--columns (columns=) is for tables")
    data = read_arrays(path, request) if is_file else read_photos(paths, request)
    return data, np.ones(len(data.X), bool)


def _labelled(data: Dataset, kept: Array, request: Request) -> Dataset:
    n, run = len(kept), request.images_per_person
    if data.groups is not None and len(data.groups) != len(data.X):
        raise ValueError(
            f"it has {len(data.X)} rows, but {request.groups!r} has {len(data.groups)}"
        )
    if request.labels is not None:
        return replace(data, y=labels_for(request.labels, kept))
    if run is not None:
        if n % run:
            raise ValueError(f"it has {n} rows, which is no multiple of {run}")
        return replace(data, y=np.flatnonzero(kept) // run + 1)
    if data.y is not None and len(data.y) != len(data.X):
        raise ValueError(f"it has {len(data.X)} rows, but there are {len(data.y)} labels")
    return data
