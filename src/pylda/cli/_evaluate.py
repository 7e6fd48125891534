"""``pylda evaluate``."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from sklearn import clone

import pylda
from pylda._evaluation.evaluate import Evaluation
from pylda._evaluation.folds import training_rows
from pylda._evaluation.strangers import StrangerTest, try_strangers
from pylda._faces.recogniser import Recogniser
from pylda._model.confusion import confusion_table
from pylda._runtime.arrays import Array
from pylda._runtime.text import format_table
from pylda.cli._figures import draw_strangers, split_figures
from pylda.cli._models import Predictor, build, method_for
from pylda.cli._output import figure_folder, note, save_figures, show
from pylda.cli._reading import (
    classes_of,
    describe_classes,
    form_for_method,
    read_labelled,
    rows_for,
)
from pylda.cli._splitting import Study, require_one_split, study_of
from pylda.datasets import Dataset

#: A part of the output, as entries of the JSON object and as text.
type Section = tuple[dict[str, object], str]

_COMPARED_WITH = {"fisherfaces": ["classic", "eigenfaces"], "classic": ["eigenfaces"]}
_USUAL_FALSE_REJECT_RATE = 0.05


def evaluate(arguments: Namespace) -> None:
    require_one_split(arguments)
    if arguments.false_reject_rate is not None and not arguments.strangers:
        raise ValueError("--false-reject-rate goes with --strangers.")
    folder, form = figure_folder(arguments), replace(form_for_method(arguments), color=True)
    data, y = read_labelled(arguments, [arguments.data], form)
    study = study_of(arguments, data, y, form)
    models = _models(arguments, data, classes_of(study.y))
    (method, model), *others = models.items()
    strangers = _strangers(arguments, model, study) if arguments.strangers else None
    results = {method: (result := _held_out(model, study, arguments.permutations or 0))}
    for name, other in others:
        try:
            results[name] = _held_out(other, study)
        except ValueError as error:
            note(f"There is no {name} line to compare with: {error}")

    first = study.splits()[0]
    train, test = training_rows(first, len(study.y)), first[1]
    if folder is not None:
        drawn = [model, *(models[name] for name in results.keys() & {"eigenfaces"} - {method})]
        _save_figures(folder, drawn, study, train, test, result, strangers)
    sections = [
        _about_data(data, classes_of(y), len(result.scores), len(train), len(test)),
        _about_accuracy(results, study.cv == "loo" and data.groups is None),
        _about_chance(result),
        _about_confusion(result),
        _about_strangers(strangers),
    ]
    entries = {key: value for own, _ in sections for key, value in own.items()}
    show(arguments, entries, "\n\n".join(text for _, text in sections if text))


def _models(arguments: Namespace, data: Dataset, classes: Array) -> dict[str, Predictor]:
    """The one that was asked for, and then those to compare it with."""
    method = method_for(arguments, data)
    others = _COMPARED_WITH.get(method, [])
    if data.channels == 3 and not method.startswith("lda"):
        others = [*others, "lda"]  # Recognisers work in grey, and so may miss what differs.
    own = Namespace(**vars(arguments) | {"false_reject_rate": None})
    plain = Namespace(**vars(own) | {"features": None})
    return {method: build(own, method, classes)} | {n: build(plain, n, classes) for n in others}


def _rows(model: Predictor, data: Dataset) -> Array:
    return data.images if isinstance(model, Recogniser) and data.image_shape else data.X


def _held_out(model: Predictor, study: Study, permutations: int = 0) -> Evaluation:
    return pylda.evaluate(
        model,
        _rows(model, study.data),
        study.y,
        cv=study.cv,
        groups=study.data.groups,
        permutations=permutations,
        random_state=study.seed,
    )


def _strangers(arguments: Namespace, model: Predictor, study: Study) -> StrangerTest:
    if not isinstance(model, Recogniser):
        raise ValueError("--strangers is for faces. For an LDA, see pylda predict --typicality.")
    rate = arguments.false_reject_rate
    wary = clone(model).set_params(
        false_reject_rate=_USUAL_FALSE_REJECT_RATE if rate is None else rate
    )
    images = _rows(model, study.data)
    return try_strangers(wary, images, study.y, study.splits(), arguments.strangers, study.seed)


def _save_figures(
    folder: Path,
    models: list[Predictor],
    study: Study,
    train: Array,
    test: Array,
    result: Evaluation,
    strangers: StrangerTest | None,
) -> None:
    data, y = study.data, study.y
    fitted = [clone(each).fit(rows_for(each, data, data.X[train]), y[train]) for each in models]
    figures = split_figures(fitted, data, y, test)
    figures["confusion"] = partial(pylda.plot.confusion, result)
    if strangers is not None:
        figures["strangers"] = partial(draw_strangers, strangers)
    save_figures(folder, figures)


def _about_data(data: Dataset, classes: Array, splits: int, n_train: int, n_test: int) -> Section:
    (n, d), shape = data.X.shape, data.image_shape
    what = f"rows of {d} features"
    if shape:
        what = f"{'colour ' * (data.channels == 3)}images of {shape[1]}×{shape[0]}"
    several = f"{splits} splits; the first has " * (splits > 1)
    facts = {"n_rows": n, "n_features": d, "n_classes": len(classes), "skipped": len(data.skipped)}
    return {**facts, "n_train": n_train, "n_test": n_test}, (
        f"{n} {what} in {describe_classes(classes, data)}\n"
        f"{several}{n_train} to train on, {n_test} to test"
    )


def _about_accuracy(results: dict[str, Evaluation], tests_single_rows: bool) -> Section:
    rows, entries = [["method", "accuracy"]], dict[str, dict[str, object]]()
    for name, result in results.items():
        mean, each = float(result.score), result.scores
        has_spread = len(each) > 1 and not tests_single_rows
        rows.append([name, f"{mean:.2%}" + (f" ± {each.std(ddof=1):.2%}" if has_spread else "")])
        entries[name] = {"method": name, "accuracy": mean, "accuracies": each.tolist()}
    ours = entries.pop(next(iter(entries)))
    others = {"baseline": entries.get("eigenfaces"), "comparisons": list(entries.values())}
    return ours | others, format_table(rows)


def _about_chance(result: Evaluation) -> Section:
    if result.null is None or result.p_values is None:
        return {"p_value": None, "null": None}, ""
    return {"p_value": (p := float(result.p_values)), "null": result.null.tolist()}, (
        f"p = {p:.3g}, from {len(result.null):,} shuffles of the labels, "
        f"which score {result.null.mean():.2%} on average"
    )


def _about_confusion(result: Evaluation) -> Section:
    classes = result.classes.tolist()
    title, cells = confusion_table(classes, result.confusion)
    text = f"Held-out rows: {title}" + (f"\n{format_table(cells)}" if cells else "")
    return {"classes": classes, "confusion": result.confusion.tolist()}, text


def _about_strangers(result: StrangerTest | None) -> Section:
    if result is None:
        return {"strangers": None}, ""
    rates = {
        "known_refused": ("known faces refused", result.known_refused),
        "strangers_let_in": ("strangers let in", result.strangers_let_in),
        "equal_error_rate": ("equal error rate", result.equal_error_rate),
    }
    entries = {key: rate for key, (_, rate) in rates.items()}
    table = format_table([[name, f"{rate:.2%}"] for name, rate in rates.values()])
    return {"strangers": {"people": result.strangers.tolist(), **entries}}, (
        f"With {len(result.strangers)} of the people kept out of training:\n{table}"
    )
