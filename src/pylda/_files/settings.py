"""An estimator's settings as JSON."""

import warnings
from collections.abc import Mapping
from typing import Any

from sklearn import covariance

_COVARIANCE_ESTIMATORS = {
    name: kind for name, kind in vars(covariance).items() if isinstance(kind, type)
}


def to_json(value: Any) -> Any:
    if isinstance(value, Mapping) or hasattr(value, "iloc"):
        return {"pairs": [[to_json(key), to_json(entry)] for key, entry in value.items()]}
    if isinstance(value, tuple | list):
        items = [to_json(item) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if not hasattr(value, "fit"):
        return value.tolist() if hasattr(value, "tolist") else value
    name = type(value).__name__
    if type(value) in _COVARIANCE_ESTIMATORS.values():
        return {"estimator": name, "settings": to_json(value.get_params(deep=False))}
    warnings.warn(
        f"A model file cannot hold the class {name}. The loaded model predicts the same, but needs "
        "covariance_estimator set again before another fit.",
        stacklevel=4,
    )
    return None


def from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return {key: from_json(entry) for key, entry in value["pairs"]}
    if "tuple" in value:
        return tuple(value["tuple"])
    return _COVARIANCE_ESTIMATORS[value["estimator"]](**from_json(value["settings"]))
