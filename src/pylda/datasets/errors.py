"""Turns what the libraries raise on a bad file into one error that names the file."""

import csv
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pylda._files.storage import DAMAGE

# A zip archive that is no workbook lacks a member, and an unknown encoding is a LookupError too.
_BAD_FILE = (*DAMAGE, csv.Error, lzma.LZMAError, LookupError)


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError, PermissionError:
        raise
    except UnicodeDecodeError as error:
        raise ValueError(
            f"Cannot read {path}: it is not {error.encoding.upper()} text. Name its encoding with "
            "--encoding (encoding=), such as cp1252 or utf-16 for a file from Windows."
        ) from error
    except _BAD_FILE as error:
        problem = str(error).strip().rstrip(".")
        raise ValueError(f"Cannot read {path}: {problem}{'.' * (problem[-1:] != '?')}") from error
