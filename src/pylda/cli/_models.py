"""Builds the model that a command's options describe, or loads one."""

import zipfile
from argparse import Namespace

import pylda
from pylda._estimators.lda import LinearDiscriminantAnalysis
from pylda._estimators.projection import DiscriminantProjection
from pylda._faces.recogniser import Recogniser
from pylda._runtime.arrays import Array
from pylda.datasets import Dataset
from pylda.datasets.names import some_of, tidy

Predictor = LinearDiscriminantAnalysis | Recogniser
type Model = Predictor | DiscriminantProjection


def is_model_file(path: str) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return "pylda.npy" in archive.namelist()
    except zipfile.BadZipFile, NotImplementedError:
        return False


def load_estimator(path: str) -> Model:
    model = pylda.load(path)
    if isinstance(model, pylda.Scatter):
        raise ValueError(f"{path} holds statistics, not a model. Run: pylda fit {path} -o MODEL")
    return model


def may_recognise(arguments: Namespace) -> bool:
    """Whether the options lead to a recogniser, should the rows be images."""
    if arguments.method:
        return not arguments.method.startswith("lda")
    return arguments.shrinkage is None and arguments.priors is None


def method_for(arguments: Namespace, data: Dataset) -> str:
    is_faces = data.image_shape is not None and may_recognise(arguments)
    return arguments.method or ("fisherfaces" if is_faces else "lda")


def build(arguments: Namespace, method: str, classes: Array) -> Predictor:
    if method.startswith("lda"):
        return build_lda(arguments, method, classes)
    _refuse(arguments, method, shrinkage="--method lda", priors="--method lda or lda-cv")
    k, rate = arguments.components, arguments.false_reject_rate
    if method == "fisherfaces":
        return pylda.Fisherfaces(k, features=arguments.features or "auto", false_reject_rate=rate)
    _refuse(arguments, method, features="--method fisherfaces")
    if method == "classic":
        return pylda.Fisherfaces(k, classic=True, false_reject_rate=rate)
    return pylda.Eigenfaces(k, false_reject_rate=rate)


def build_lda(arguments: Namespace, method: str, classes: Array) -> LinearDiscriminantAnalysis:
    _refuse(arguments, method, false_reject_rate="faces", features="--method fisherfaces")
    k, priors = arguments.components, _priors(arguments.priors, classes)
    if method == "lda":
        return pylda.LDA(shrinkage=arguments.shrinkage, priors=priors, n_components=k)
    _refuse(arguments, method, shrinkage="--method lda")
    return pylda.LinearDiscriminantAnalysisCV(priors=priors, n_components=k)


def _refuse(arguments: Namespace, method: str, **purposes: str) -> None:
    for name, purpose in purposes.items():
        if getattr(arguments, name, None) is not None:
            raise ValueError(f"--{name.replace('_', '-')} is for {purpose}, not --method {method}.")


def _priors(text: str | None, classes: Array) -> dict[object, float] | None:
    """By label, so that they still hold for a fold that lacks a class."""
    if text is None:
        return None
    names = list(map(str, classes.tolist()))
    entries = ["1"] * len(names) if text == "equal" else text.split(",")
    parts = [entry.rpartition("=") for entry in entries]
    labels = [tidy(label) for label, _, _ in parts] if "=" in text else names
    try:
        given = dict(zip(labels, [float(value) for *_, value in parts], strict=True))
    except ValueError:
        given = {}
    if sorted(labels) != sorted(names) or not given:
        raise ValueError(
            f"--priors takes equal, or for each of the {len(names)} classes ({some_of(names)}) a "
            f"number or NAME=NUMBER, with commas between; not {text!r}."
        )
    total = sum(given.values())
    if not (min(given.values()) >= 0 and 0 < total < float("inf")):
        raise ValueError(f"--priors must be at least 0, finite and not all 0, unlike {text!r}.")
    return {label: given[str(label)] / total for label in classes.tolist()}
