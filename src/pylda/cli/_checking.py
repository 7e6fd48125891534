"""The commands that look into a model: ``report`` and ``validate``."""

from argparse import Namespace
from dataclasses import asdict

import pylda
from pylda._estimators.lda import LinearDiscriminantAnalysis
from pylda._model.summary import Summary
from pylda.cli._models import build_lda, is_model_file
from pylda.cli._output import note, show
from pylda.cli._reading import (
    classes_of,
    describe_classes,
    form_for_method,
    form_of_model,
    read_labelled,
    rows_for,
)


def _require_lda(model: object, path: str) -> LinearDiscriminantAnalysis:
    if not isinstance(model, LinearDiscriminantAnalysis):
        raise ValueError(f"{path} is a {type(model).__name__}; this command is for --method lda.")
    return model


def _summary(arguments: Namespace, path: str) -> Summary:
    if not is_model_file(path):
        data, y = read_labelled(arguments, [path], form_for_method(arguments))
        note(describe_classes(classes := classes_of(y), data))
        X = rows_for(None, data)
        return build_lda(arguments, arguments.method, classes).fit(X, y).summary(X, y)
    if isinstance(saved := pylda.load(path), pylda.Scatter):
        return build_lda(arguments, "lda", saved.classes).fit_scatter(saved).summary()
    if arguments.priors is not None:
        raise ValueError(f"{path} is fitted already, so --priors cannot change it. Give the data.")
    return _require_lda(saved, path).summary()


def report(arguments: Namespace) -> None:
    summary = _summary(arguments, arguments.source)
    show(arguments, summary.to_dict() if arguments.json else {}, summary)


def validate(arguments: Namespace) -> int:
    if arguments.model:
        model = _require_lda(pylda.load(arguments.model), arguments.model)
        data, y = read_labelled(arguments, [arguments.data], form_of_model(model))
    else:
        data, y = read_labelled(arguments, [arguments.data], form_for_method(arguments))
        model = build_lda(arguments, arguments.method, classes_of(y)).fit(data.X, y)
    result = pylda.validate(model, rows_for(model, data), y)
    show(arguments, asdict(result) | {"ok": result.ok}, result)
    return 0 if result.ok else 1
