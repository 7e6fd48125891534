"""Finds the photographs among files and folders."""

import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from PIL import Image

from pylda.datasets.names import excluded, tidy
from pylda.datasets.people import Place
from pylda.datasets.request import Request

# Pillow knows these by sight, but decodes them only through other programs, if at all.
_NOT_PHOTOGRAPHS = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
#: Passing over these as stray files would lose people without a word.
NEED_A_PLUGIN = {".heic", ".heif", ".jxl"}
_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX)")


class Photo(NamedTuple):
    path: str
    #: What results and messages call it.
    name: str
    place: Place


@cache
def _formats() -> list[str]:
    Image.init()
    return [name for name in Image.ID if name not in _NOT_PHOTOGRAPHS]


@cache
def formats_for(suffix: str) -> list[str]:
    """The likeliest first, since each that is tried in vain costs as much as a small image."""
    return sorted(_formats(), key=lambda name: name != Image.registered_extensions().get(suffix))


@cache
def _suffixes() -> set[str]:
    known = Image.registered_extensions()
    return NEED_A_PLUGIN | {s for s, name in known.items() if name in _formats() or name == "MPO"}


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def is_image(path: str) -> bool:
    """By its ending or, where that says nothing, as in subject01.happy, by its content."""
    if suffix_of(path) in _suffixes():
        return True
    if suffix_of(os.path.splitext(path)[0]) in _suffixes():  # face.pgm.bad, face.jpg.bak
        return False
    try:
        with Image.open(path, formats=_formats()):
            return True
    except Exception:  # Each of Pillow's plugins fails in its own way.
        return False


@lru_cache(1024)
def _words_and_numbers(name: str) -> list[str | int]:
    return [int(p) if i % 2 else p for i, p in enumerate(re.split(r"(\d+)", name.casefold()))]


def _files_under(root: Path) -> list[Place]:
    """In natural order, under which 2.pgm comes before 10.pgm."""

    def fail(error: OSError) -> None:
        raise error

    visited, found = set(), []
    for folder, subfolders, files in os.walk(root, onerror=fail, followlinks=True):
        visited.add(os.path.realpath(folder))
        subfolders[:] = [s for s in subfolders if os.path.realpath(Path(folder, s)) not in visited]
        parts = Path(folder).relative_to(root).parts
        found += [(*parts, file) for file in files]
    return sorted(found, key=lambda parts: (list(map(_words_and_numbers, parts)), parts))


def _files(paths: list[Path]) -> Iterator[Photo]:
    """Every file. Among several paths, its name and its place start with the one that was given."""
    are_several = len(paths) > 1
    are_files = not any(path.is_dir() for path in paths)
    for path in paths:
        whole, given = Path(os.path.abspath(path)), path.as_posix()
        if not path.is_dir():
            place = whole.parts[-2:] if are_several and are_files else (path.name,)
            yield Photo(given, given if are_several else path.name, place)
            continue
        for parts in _files_under(path):
            file = f"{given}/{(name := '/'.join(parts))}"
            yield (
                Photo(file, file, (whole.name, *parts)) if are_several else Photo(file, name, parts)
            )


def _spellings(file: Photo) -> Iterator[str]:
    """The names of a file and its folders. A shell completes one with its path in front."""
    for up, part in enumerate(reversed(file.place)):
        yield from (part, file.name.rsplit("/", up)[0], file.path.rsplit("/", up)[0])


def find_photos(
    paths: list[Path], request: Request, notes: list[str]
) -> tuple[list[Photo], list[str]]:
    """The photographs, and the names of the stray files."""
    files = list(dict.fromkeys(_files(paths)))
    if patterns := [PurePath(pattern).as_posix() for pattern in request.exclude]:
        known = dict.fromkeys(each for file in files for each in _spellings(file))
        unwanted = excluded(patterns, known, request.is_for_model, notes)
        files = [file for file in files if unwanted.isdisjoint(_spellings(file))]
    photos, strays = [], []
    for file in files:
        *folders, name = file.place
        is_hidden = _HIDDEN.search("/".join(file.place[len(paths) > 1 and bool(folders) :]))
        if is_hidden or not os.path.isfile(file.path) or not is_image(file.path):
            strays.append(file.name)
            continue
        stem = os.path.splitext(name)[0] if suffix_of(name) in _suffixes() else name
        photos.append(file._replace(place=tuple(map(tidy, (*folders, stem)))))
    return photos, strays
