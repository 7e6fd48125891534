"""From folders of photographs to a `Dataset`."""

from pathlib import Path

from pylda.datasets.dataset import Dataset
from pylda.datasets.decoding import decode_all
from pylda.datasets.labels import text_array
from pylda.datasets.listing import Photo, find_photos
from pylda.datasets.names import counted, some_of, tidy
from pylda.datasets.people import (
    People,
    UnclearPeopleError,
    people_by_pattern,
    people_in_folders,
    people_in_given_folders,
)
from pylda.datasets.request import Request


def _people(paths: list[Path], photos: list[Photo], label: str | int | None) -> People:
    places = [photo.place for photo in photos]
    if label is not None:
        return people_by_pattern(places, str(label))
    if len(paths) == 1:
        return people_in_folders(
            places, tidy(paths[0].resolve().name) if paths[0].is_dir() else None
        )
    if any(path.is_dir() for path in paths) and any(len(place) > 1 for place in places):
        return people_in_given_folders(places)
    return people_in_folders(places, None)


def read_photos(paths: list[Path], request: Request) -> Dataset:
    notes: list[str] = []
    photos, strays = find_photos(paths, request, notes)
    if not photos:
        raise ValueError(
            "there are no images" + ". Only photographs are read from a list" * (len(paths) > 1)
        )
    y = None
    try:
        if not request.keep_rows or len(paths) == 1:
            people = _people(paths, photos, request.label)
            pairs = list(zip(photos, people.names, strict=True))
            strays += [photo.name for photo, person in pairs if person is None]
            photos = [photo for photo, person in pairs if person is not None]
            if not request.keep_rows and not request.has_labels:
                y = text_array([person for person in people.names if person is not None])
                notes.append(f"The labels are taken from {people.source}.")
    except UnclearPeopleError as error:
        if not request.is_for_model and not request.has_labels:
            raise
        if not request.keep_rows and not request.has_labels:
            notes.append(f"No labels were read: {error}.")
    if strays:
        notes.append(f"Skipped {counted(len(strays), 'stray file')}: {some_of(strays, 4)}.")
    X, form = decode_all(photos, request, notes)
    files = [photo.name for photo in photos]
    return Dataset(
        X, y, form.shape, files=files, skipped=strays, notes=notes, channels=form.channels
    )
