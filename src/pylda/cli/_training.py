"""The commands that write model files: ``fit``, ``scatter`` and ``enroll``."""

from argparse import Namespace
from pathlib import Path

import numpy as np

import pylda
from pylda._estimators.lda import LinearDiscriminantAnalysis, options_of
from pylda._faces.recogniser import Recogniser
from pylda._files.storage import locked
from pylda._runtime.arrays import Array
from pylda._runtime.text import printable
from pylda.cli._models import Predictor, build, build_lda, is_model_file, load_estimator, method_for
from pylda.cli._output import require_replaceable, show, some_of
from pylda.cli._reading import (
    Form,
    are_photographs,
    classes_of,
    describe_classes,
    form_for_method,
    form_of_model,
    labels_like,
    read,
    read_labelled,
    rows_for,
    sources,
)
from pylda.datasets import Dataset


def _checked_sources(arguments: Namespace, output: str) -> list[list[str]]:
    each = sources(arguments.data)
    if arguments.labels and len(each) > 1:
        raise ValueError("--labels goes with one DATA. Put rows_labels.npy beside each rows.npy.")
    require_replaceable(output, True, *arguments.data)
    return each


def _merged(arguments: Namespace, each: list[list[str]]) -> pylda.Scatter:
    total = pylda.Scatter()
    for paths in each:
        if is_model_file(paths[0]):
            part = pylda.load(paths[0])
            if not isinstance(part, pylda.Scatter):
                raise ValueError(f"{paths[0]} is a model, not data or the output of pylda scatter.")
        else:
            form = Form(classes=total.classes if total.n_features else None)
            data, y = read_labelled(arguments, paths, form)
            part = pylda.Scatter(rows_for(None, data), y)
        try:
            total += part
        except ValueError as error:
            raise ValueError(f"{paths[0]} does not fit the files before it: {error}") from error
    return total


def _save(
    arguments: Namespace,
    model: Predictor | pylda.Scatter,
    path: str,
    resumable: bool,
    found: str = "",
) -> None:
    if isinstance(model, pylda.Scatter):
        classes, d = model.classes.tolist(), model.n_features
    else:
        classes, d = model.classes_.tolist(), model.n_features_in_
    pylda.save(model, path, resumable)
    kind, found = type(model).__name__, found or f"{len(classes)} classes: {some_of(classes)}"
    result = {"kind": kind, "n_classes": len(classes), "n_features": d, "output": path}
    show(arguments, result, printable(f"Saved {kind} to {path}. {d} features, {found}"))


def scatter(arguments: Namespace) -> None:
    total = _merged(arguments, _checked_sources(arguments, arguments.output))
    _save(arguments, total, arguments.output, True)


def fit(arguments: Namespace) -> None:
    first, *more = _checked_sources(arguments, arguments.output)
    if more or is_model_file(first[0]):
        if arguments.method not in (None, "lda"):
            raise ValueError(f"Shards merge into --method lda; {arguments.method} needs one DATA.")
        total = _merged(arguments, [first, *more])
        merged = build_lda(arguments, "lda", total.classes).fit_scatter(total)
        return _save(arguments, merged, arguments.output, arguments.resumable)
    data, y = read_labelled(arguments, first, form_for_method(arguments))
    model = build(arguments, method_for(arguments, data), classes_of(y))
    model.fit(rows_for(model, data), y)
    if not isinstance(model, Recogniser):
        model.image_shape_ = data.image_shape  # So that later images are read in the same way.
    found = describe_classes(model.classes_, data)
    _save(arguments, model, arguments.output, arguments.resumable, found)


def enroll(arguments: Namespace) -> None:
    output = arguments.output or arguments.model
    with locked(output):  # From read to write, or two commands at once would lose one's people.
        _enroll(arguments, output)


def _newcomers(arguments: Namespace, paths: list[str], model: Predictor) -> tuple[Dataset, Array]:
    form = form_of_model(model)
    if arguments.name is not None:
        data = read(arguments, paths, form, keep_rows=are_photographs(paths))
        name = labels_like(model.classes_, np.array([arguments.name]))
        return data, name.repeat(len(data.X))
    unclear = f"It is not clear who is in {some_of(paths)}. Pass --name, or a folder per person."
    is_told = arguments.label or arguments.labels or arguments.images_per_person
    if not is_told and are_photographs(paths) and not any(Path(path).is_dir() for path in paths):
        raise ValueError(unclear)
    data, y = read_labelled(arguments, paths, form)
    is_flat = data.files is not None and not any("/" in name for name in data.files)
    if not is_told and is_flat and len(classes_of(y)) == len(y):
        raise ValueError(unclear)
    return data, y


def _enroll(arguments: Namespace, output: str) -> None:
    model, each = load_estimator(arguments.model), _checked_sources(arguments, output)
    if not (each or arguments.remove):
        raise ValueError("Give DATA to add, or --remove NAME.")
    if isinstance(model, Recogniser):
        for name in arguments.remove:
            model.remove(labels_like(model.classes_, np.array([name])).item())
    elif arguments.remove or not isinstance(model, LinearDiscriminantAnalysis):
        raise ValueError(f"{arguments.model} is a {type(model).__name__}, which cannot do that.")
    else:
        options_of(model).require_pooled("pylda enroll")
    before = set(model.classes_.tolist())
    for paths in each:
        data, y = _newcomers(arguments, paths, model)
        if isinstance(model, Recogniser):
            model.enroll(rows_for(model, data), y)
        else:
            shape = getattr(model, "image_shape_", None)
            model.partial_fit(rows_for(model, data), y).image_shape_ = shape
    new = [label for label in model.classes_.tolist() if label not in before]
    found = f"{len(model.classes_)} classes; new: {some_of(new) or 'none'}"
    _save(arguments, model, output, True, found)
