"""Opens a table of any format."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from scipy.io import arff

from pylda._files.storage import MOST_COMPRESSION
from pylda._runtime.extras import import_extra
from pylda._runtime.memory import BLOCK_BYTES, require_memory
from pylda.datasets.delimited import read_delimited
from pylda.datasets.layout import NoTableError
from pylda.datasets.names import Finder, some_of, tidy
from pylda.datasets.raw import Block, RawTable
from pylda.datasets.request import Request


def open_table(path: Path, request: Request) -> RawTable:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _read_workbook(path, request)
    if suffix == ".parquet":
        return _from_frame(_read_parquet(path))
    if suffix == ".arff":
        return _from_frame(_read_arff(path, request.encoding))
    return read_delimited(partial(_open_text, path, request.encoding), request)


@contextmanager
def _open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with _open_archive(path) as archive:
            names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
            if len(names) != 1:
                raise ValueError(f"it holds {len(names)} files, not one table. Unpack it")
            with io.TextIOWrapper(archive.open(names[0]), encoding, newline="") as file:
                yield file
        return
    if suffix == ".gz":
        _require_room_for_gzip(path)
    unpack = {".gz": gzip, ".bz2": bz2, ".xz": lzma}.get(suffix, io)
    with unpack.open(path, "rt", encoding=encoding, newline="") as file:
        yield file


def _require_room_for_gzip(path: Path) -> None:
    """Its last four bytes give its unpacked size, modulo 4 GB."""
    with open(path, "rb") as file:
        file.seek(max(0, (packed := path.stat().st_size) - 4))
        size = int.from_bytes(file.read(), "little")
    if size <= packed * MOST_COMPRESSION:  # Otherwise it is cut short, as reading will tell.
        require_memory(size, f"{path} once it is unpacked")


@contextmanager
def _open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_memory(size, f"{path} once it is unpacked")
        yield archive


def _read_workbook(path: Path, request: Request) -> RawTable:
    """A sheet has titles and blank rows as a CSV file does, so it is read as one."""
    import_extra("openpyxl")
    tables = {}
    with _open_archive(path), pd.ExcelFile(path, engine="openpyxl") as book:
        sheets = list(map(str, book.sheet_names))
        wanted = request.sheet
        for name in sheets if wanted is None else [sheets[Finder(sheets, "sheet").one(wanted)]]:
            cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
            # With each row on one line, a line's number is the row's.
            text = cells.map(lambda cell: " ".join(str(cell).splitlines())).to_csv(
                sep="\t", header=False, index=False
            )
            with suppress(NoTableError):
                tables[name] = read_delimited(partial(io.StringIO, text), request, "\t")
    if not tables:
        raise NoTableError
    if len(tables) > 1:
        raise ValueError(
            f"its sheets {some_of(list(tables))} all hold tables. Choose one with --sheet (sheet=)"
        )
    ((name, table),) = tables.items()
    if request.sheet is None and len(sheets) > 1:
        table.notes.append(f"Read the sheet {name!r}, the only one with a table.")
    return table


def _read_parquet(path: Path) -> pd.DataFrame:
    arrow, parquet = import_extra("pyarrow"), import_extra("pyarrow.parquet")
    about = parquet.read_metadata(path)
    groups = map(about.row_group, range(about.num_row_groups))
    parts = [group.column(j) for group in groups for j in range(about.num_columns)]
    size = sum(max(8 * part.num_values, part.total_uncompressed_size) for part in parts)
    require_memory(size, f"{path} once it is unpacked")
    # By default a null converts an integer column to float64, which merges labels above 2⁵³.
    nullable_dtypes = {arrow.int64(): pd.Int64Dtype(), arrow.uint64(): pd.UInt64Dtype()}
    frame = parquet.read_table(path).to_pandas(types_mapper=nullable_dtypes.get)
    return frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame


def _read_arff(path: Path, encoding: str) -> pd.DataFrame:
    try:
        with open(path, encoding=encoding) as file:
            rows, _ = arff.loadarff(file)
    except (StopIteration, IndexError, NotImplementedError, UnicodeEncodeError) as error:
        raise ValueError(
            "only dense ARFF with numbers, dates and ASCII nominal values is read. Save it as CSV"
        ) from error
    fields = {name: rows[name] for name in rows.dtype.names}
    return pd.DataFrame({k: v.astype(str) if v.dtype.kind == "S" else v for k, v in fields.items()})


def _spread(name: str, column: pd.Series) -> pd.DataFrame:
    """A column of vectors as the columns name[0], name[1] and so on; any other as text."""
    present = column.dropna()
    first = present.iloc[0] if len(present) else None
    if not isinstance(first, np.ndarray) or first.ndim != 1 or first.dtype.kind not in "biuf":
        return column.map(str, na_action="ignore").to_frame(name)
    for row, vector in present.items():
        if len(vector) != len(first):
            raise ValueError(
                f"row {row + 1}, column {name!r} holds {len(vector)} numbers, but the first "
                f"holds {len(first)}. Correct it"
            )
    names = [f"{name}[{k}]" for k in range(len(first))]
    return pd.DataFrame(np.stack(present.tolist()), present.index, names).reindex(column.index)


def _from_frame(frame: pd.DataFrame) -> RawTable:
    if frame.empty:
        raise NoTableError
    frame = frame.reset_index(drop=True)
    parts, start = [], 0
    for j in [j for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]:
        parts += [frame.iloc[:, start:j], _spread(str(frame.columns[j]), frame.iloc[:, j])]
        start = j + 1
    frame = pd.concat([*parts, frame.iloc[:, start:]], axis=1)
    names = [tidy(str(name)) for name in frame.columns]
    step = max(1, BLOCK_BYTES // (8 * len(names)))

    def blocks(as_text: Collection[int], last_needed: int) -> Iterator[Block]:
        for first in range(0, len(frame), step):
            yield Block.of(frame.iloc[first : first + step].copy(), as_text)

    sample = next(blocks((), 0))
    return RawTable(len(names), names, sample, blocks, lambda row: f"row {row + 1}", ".", [])
