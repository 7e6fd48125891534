"""Opens the pickles and joblib dumps of pylda 0.1, which name its private classes.

Those classes are read as plain records, and the records are rewritten as entries of format 1.
"""

import sys
import threading
from collections import namedtuple
from types import ModuleType, SimpleNamespace
from typing import IO, Any

import joblib

from pylda._files.entries import flattened
from pylda._files.migrations import migrated_settings
from pylda._files.schema import KINDS, Model, kind_of
from pylda._files.values import write_statistics
from pylda._runtime.pickling import State
from pylda._statistics.scatter import Scatter, accumulated_by


class _Record(SimpleNamespace):
    """Stands for a class that was pickled as its attributes."""


def _fields(names: str) -> type:
    """Stands for a class that was pickled as its arguments."""
    return namedtuple("_Fields", names)


# The recognisers were in `pylda._faces`, where they still are.
_MODULES: dict[str, dict[str, type]] = {
    "_lda": KINDS,
    "_scatter": KINDS,
    "_cv": KINDS | {"Search": _fields("path accuracy scores")},
    "_projection": KINDS | {"Projection": _fields("classes map values value shrinkage")},
    "_fit": {"Fit": _Record},
    "_discriminant": {"Discriminant": _Record},
    "_solvers": {"Options": _fields("solver shrinkage priors n_components tol estimator unbiased")},
    "_linear": {"LinearMap": _fields("centre weights offsets")},
    "_gallery": {
        "Gallery": _fields("points codes n_people cosine voters"),
        "Known": _fields("classes map gallery lighting image_shape threshold pictures labels"),
    },
}
_loading = threading.RLock()


def load_pickle(file: IO[bytes]) -> Any:
    """Any pickle or joblib dump. The old modules exist only while it is being read."""
    modules = {f"pylda.{name}": ModuleType(f"pylda.{name}") for name in _MODULES}
    for module, classes in zip(modules.values(), _MODULES.values(), strict=True):
        vars(module).update(classes)
    with _loading:
        sys.modules.update(modules)
        try:
            return joblib.load(file)
        finally:
            for name in modules:
                sys.modules.pop(name, None)


def upgraded(model: Model, state: State) -> State:
    """From the state in an old pickle to that of `pickles`, with entries of format 1."""
    attributes = migrated_settings(dict(state), {"format": 1, "kind": kind_of(model)})
    if isinstance(model, Scatter):
        return {"format": 1, "attributes": {}, "entries": dict(flattened(state))}
    if (learned := attributes.pop("_learned", None)) is None:
        return {"format": 1, "attributes": attributes, "entries": {}}
    group = _group(learned)
    if isinstance(learned, _Record):
        group["search"] = _group(attributes.pop("_search_result", None))
        group["edits"] = {name: state.get(name) for name in ("coef_", "intercept_", "scalings_")}
        del group["options"]
    root = {
        "model": group,
        "feature_names": state.get("feature_names_in_"),
        "image_shape": state.get("image_shape_"),
    }
    return {"format": 1, "attributes": attributes, "entries": dict(flattened(root))}


def _group(value: Any) -> Any:
    if isinstance(value, Scatter):
        # It has been migrated on its own already, and the migration leaves such a group alone.
        return write_statistics(accumulated_by(value).statistics())
    if isinstance(value, _Record) or hasattr(value, "_asdict"):
        fields = vars(value) if isinstance(value, _Record) else value._asdict()
        return {name: _group(each) for name, each in fields.items()}
    return value
