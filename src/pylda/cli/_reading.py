"""Reads a command's DATA in the form that a method or a fitted model needs."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

import pylda
from pylda._faces.pictures import MOST_USEFUL_PIXELS
from pylda._faces.recogniser import Recogniser
from pylda._inputs.labels import as_labels
from pylda._runtime.arrays import Array
from pylda._runtime.text import printable
from pylda.cli._models import Model, may_recognise
from pylda.cli._output import note, some_of
from pylda.datasets import Dataset
from pylda.datasets.kinds import holds_rows, is_photographs
from pylda.datasets.labels import parse_labels, text_array

_TABLE_OPTIONS = ("columns", "decimal", "encoding", "sheet")
_OPTIONS = ("label", "labels", "images_per_person", "size", "exclude", *_TABLE_OPTIONS)


@dataclass(frozen=True)
class Form:
    """What rows must be like. `datasets.load` describes the fields."""

    color: bool | Literal["always"] = False
    most_pixels: int | None = None
    image_shape: tuple[int, int] | None = None
    features: list[str] | int | None = None
    #: The classes that are known already, whose type the labels take.
    classes: Array | None = None


def form_for_method(arguments: Namespace) -> Form:
    """For training. Recognisers work in grey."""
    if not may_recognise(arguments):
        return Form(color=True)
    is_gabor = arguments.method in (None, "fisherfaces") and arguments.features != "pixels"
    return Form(most_pixels=MOST_USEFUL_PIXELS if is_gabor else None)


def form_of_model(model: Model) -> Form:
    """As its training rows were."""
    shape, names = getattr(model, "image_shape_", None), getattr(model, "feature_names_in_", None)
    is_colour = shape is not None and model.n_features_in_ == 3 * shape[0] * shape[1]
    return Form(
        color="always" if is_colour else False,
        most_pixels=MOST_USEFUL_PIXELS if getattr(model, "features_", None) == "gabor" else None,
        image_shape=shape,
        features=model.n_features_in_ if names is None else names.tolist(),
        classes=model.classes_,
    )


def sources(paths: Sequence[str]) -> list[list[str]]:
    """Photographs are read together, since their folders and names tell who is who."""
    return [list(paths)] if are_photographs(paths) else [[path] for path in paths]


def are_photographs(paths: Sequence[str]) -> bool:
    """Stray files may be among them, as a shell's * brings those too."""
    found = list(map(Path, paths))
    return any(map(is_photographs, found)) and not any(map(holds_rows, found))


def read(
    arguments: Namespace, paths: Sequence[str], form: Form, keep_rows: bool = False
) -> Dataset:
    """Load one of the `sources`, and tell what was guessed."""
    data = pylda.datasets.load(
        paths,
        color=form.color,
        most_pixels=form.most_pixels,
        image_shape=form.image_shape,
        features=form.features,
        keep_rows=keep_rows,
        groups=getattr(arguments, "groups", None),
        **{name: getattr(arguments, name) for name in _OPTIONS},
    )
    for sentence in data.notes:
        note(sentence)
    if data.files is not None and form.image_shape and form.image_shape != data.image_shape:
        found, wanted = (f"{w}x{h}" for h, w in (data.images.shape[1:3], form.image_shape))
        raise ValueError(
            f"The images are {found} but the model's are {wanted}. Pass --size {wanted}."
        )
    return data


def read_labelled(arguments: Namespace, paths: Sequence[str], form: Form) -> tuple[Dataset, Array]:
    """The data, and its labels."""
    data = read(arguments, paths, form)
    if data.y is None:
        raise ValueError(
            f"{some_of(paths)} has no labels. Pass --label, --labels or --images-per-person."
        )
    return data, data.y if form.classes is None else labels_like(form.classes, data.y)


def labels_like(classes: Array, labels: Array) -> Array:
    """A folder called 7 and the number 7 in a table are one class."""
    is_text = labels.dtype.kind in "UO"
    if is_text == (classes.dtype.kind in "UO"):
        return labels
    distinct = as_labels(labels, len(labels))
    texts = list(map(str, distinct.classes.tolist()))
    return (parse_labels(texts) if is_text else text_array(texts))[distinct.codes]


def describe_classes(classes: Array, data: Dataset) -> str:
    """Labels are often inferred, so the commands say what they found."""
    source = f" from {data.label_name!r}" if data.label_name else ""
    return printable(f"{len(classes)} classes{source}: {some_of(classes.tolist())}")


def classes_of(y: Array) -> Array:
    return as_labels(y, len(y)).classes


def rows_for(model: Model | None, data: Dataset, X: Array | None = None) -> Array | pd.DataFrame:
    """The data's rows, or ``X`` in their place, in the form that tells the model most."""
    X = data.X if X is None else X
    if isinstance(model, Recogniser) and data.image_shape is not None:
        return replace(data, X=X).images
    is_fitted = hasattr(model, "n_features_in_")
    names = getattr(model, "feature_names_in_", None) if is_fitted else data.feature_names
    if names is None or len(names) != X.shape[1]:
        return X
    return pd.DataFrame(X, columns=names, copy=False)
