"""The commands that write a line per row: ``predict`` and ``transform``."""

import json
from argparse import Namespace
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import IO, NamedTuple

import numpy as np

from pylda._estimators.lda import LinearDiscriminantAnalysis
from pylda._faces.recogniser import Recogniser
from pylda._files.storage import replacing
from pylda._inputs.labels import decoded
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import BLOCK_BYTES
from pylda._runtime.progress import progress, tracked
from pylda.cli import _csv
from pylda.cli._models import Model, Predictor, load_estimator
from pylda.cli._output import require_replaceable, standard_output
from pylda.cli._reading import form_of_model, read, rows_for, sources
from pylda.datasets import Dataset

#: A matrix called axis stands for the columns axis_1, axis_2 and so on.
type Columns = dict[str, Array]
type Compute = Callable[[MatrixLike], Columns]


class _Block(NamedTuple):
    #: What identifies the rows: their file, ids and true labels.
    carried: Columns
    results: Columns
    #: The rows that have a missing value, and whose results mean nothing.
    gaps: list[int]

    def names(self) -> list[str]:
        own = [
            name if values.ndim == 1 else f"{name}_{k + 1}"
            for name, values in self.results.items()
            for k in range(values[:1].size)
        ]
        taken = set(own)
        return [_renamed(name, taken) for name in self.carried] + own


def _renamed(name: str, taken: Container[str]) -> str:
    return f"{name} (input)" if name in taken else name


def _carried(data: Dataset, path: str | None) -> Columns:
    if data.files is not None:
        return {"file": np.array(data.files, object)}
    if path is None:
        return data.carried
    own = {_renamed(name, ["file"]): values for name, values in data.carried.items()}
    return {"file": _repeated(path, len(data.X))} | own


def _repeated(text: str, count: int) -> Array:
    return np.broadcast_to(np.array(text, object), count)


def _blocks(arguments: Namespace, model: Model, compute: Compute) -> Iterator[_Block]:
    each, form, parts = sources(arguments.data), form_of_model(model), []
    if arguments.labels and len(each) > 1:
        raise ValueError("--labels goes with one DATA.")
    for paths in each:
        data = read(arguments, paths, form, keep_rows=True)
        parts.append((data, _carried(data, paths[0] if len(each) > 1 else None)))
    names = dict.fromkeys(name for _, carried in parts for name in carried)
    for data, own in parts:
        carried = {name: own.get(name, _repeated("", len(data.X))) for name in names}
        yield from _blocks_of(data, carried, model, compute)


def _blocks_of(data: Dataset, carried: Columns, model: Model, compute: Compute) -> Iterator[_Block]:
    n, d = data.X.shape
    step = max(1, min(BLOCK_BYTES // (8 * max(d, len(model.classes_))), 1 << 16))
    for first in tracked(range(0, n, step), -(-n // step), "block"):
        rows, gaps = slice(first, first + step), []
        X = data.X[rows]
        if data.complete is not None:
            gaps = np.flatnonzero(~data.complete[rows]).tolist()
            X = np.where(data.complete[rows, None], X, 0)
        try:
            with progress(False):
                results = compute(rows_for(model, data, X))
        except ValueError as error:
            raise ValueError(f"From row {first} on: {error}" if first else error) from error
        yield _Block({name: values[rows] for name, values in carried.items()}, results, gaps)


def _write_csv(blocks: Iterable[_Block], file: IO[str]) -> None:
    for number, block in enumerate(blocks):
        if number == 0:
            print(*_csv.text_cells(block.names()), sep=",", file=file)
        columns = list(map(_csv.cells, block.carried.values()))
        for values in block.results.values():
            cells, blank = _csv.cells(values), "," * (values[:1].size - 1)
            for row in block.gaps:
                cells[row] = blank
            columns.append(cells)
        file.write(_csv.lines(columns))


def _write_json(blocks: Iterable[_Block], file: IO[str]) -> None:
    whole: dict[str, list[object]] = {}
    for block in blocks:
        results = [c for each in block.results.values() for c in np.atleast_2d(each.T).tolist()]
        for row in block.gaps:
            for column in results:
                column[row] = None
        columns = [values.tolist() for values in block.carried.values()] + results
        for name, column in zip(block.names(), columns, strict=True):
            whole.setdefault(name, []).extend(column)
    print(json.dumps(whole, default=str), file=file)


def _write(arguments: Namespace, model: Model, compute: Compute) -> None:
    target: AbstractContextManager[IO[str]] = standard_output()
    if arguments.output:
        require_replaceable(arguments.output, False, *arguments.data, arguments.labels)
        target = replacing(arguments.output, "x", encoding="utf-8", newline="")
    with target as file:
        (_write_json if arguments.json else _write_csv)(_blocks(arguments, model, compute), file)


def _best_classes(model: Predictor, X: MatrixLike, top: int) -> Columns:
    if isinstance(model, Recogniser):
        measure, (labels, values) = "distance", model.rank(X, top)
    else:
        posteriors = model.predict_proba(X)
        order = np.argsort(-posteriors, axis=1, kind="stable")[:, :top]
        measure, labels = "probability", decoded(model.classes_, order)
        values = np.take_along_axis(posteriors, order, axis=1)
    columns = {}
    for place in range(labels.shape[1]):
        columns[f"match_{place + 1}"] = labels[:, place]
        columns[f"{measure}_{place + 1}"] = values[:, place]
    return columns


def predict(arguments: Namespace) -> None:
    model = load_estimator(arguments.model)
    if not isinstance(model, Predictor):
        raise ValueError(f"{arguments.model} is a projection; it does not classify. Use transform.")
    if arguments.typicality and isinstance(model, Recogniser):
        raise ValueError("--typicality is for an LDA. For faces, --top gives distances.")

    def compute(X: MatrixLike) -> Columns:
        columns = {"prediction": (predicted := model.predict(X))}
        if arguments.typicality and isinstance(model, LinearDiscriminantAnalysis):
            codes = model.classes_.searchsorted(predicted)
            columns["typicality"] = model.typicality(X)[np.arange(len(codes)), codes]
        return columns | (_best_classes(model, X, arguments.top) if arguments.top else {})

    _write(arguments, model, compute)


def transform(arguments: Namespace) -> None:
    model = load_estimator(arguments.model)
    _write(arguments, model, lambda X: {"axis": np.asarray(model.transform(X))})
