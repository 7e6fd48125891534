"""Brings the entries of an older format up to those that `schema` reads."""

import numpy as np

from pylda._files import values
from pylda._files.entries import Group
from pylda._inputs.labels import as_labels
from pylda._inputs.weights import are_counts


def migrated(root: Group, header: Group) -> Group:
    return _from_format_1(root, header) if header["format"] == 1 else root


def migrated_settings(settings: Group, header: Group) -> Group:
    """A setting that is newer than the format takes the value that keeps the old behaviour."""
    if header["format"] == 1 and header["kind"] == "Fisherfaces":
        return {"features": "pixels"} | settings
    return settings


def _from_format_1(root: Group, header: Group) -> Group:
    kind = header["kind"]
    if header.get("image_shape"):
        root["image_shape"] = np.array(header["image_shape"])
    if kind == "Scatter":
        names = {"feature_names": root["feature_names"]} if "feature_names" in root else {}
        return names | {"statistics": _statistics(root)}
    model = root["model"]
    if kind.startswith("LinearDiscriminantAnalysis"):
        return root | _fit(model)
    if kind.endswith("faces"):
        model["features"] = "pixels"
    if "pictures" in model:
        model["labels"] = values.write_labels(as_labels(model["labels"], len(model["pictures"])))
    return root | {"n_features": len(model["map"]["centre"])}


def _fit(model: Group) -> Group:
    model["stream"] = "solution" not in model or "declared" in model
    for old, new in [("scatter", "statistics"), ("pooled", "reweighted")]:
        if old in model:
            model[new] = _statistics(model.pop(old))
    if solution := model.get("solution"):
        solution["means"] = solution["origin"] + solution["offsets"]
        solution["class_offsets"] = np.zeros(len(solution["classes"]))
        n_features = len(solution["mean"])
    else:
        statistics = model["statistics"]
        n_features = statistics["X" if "X" in statistics else "means"].shape[1]
    return {"edits": model.get("edits", {}), "n_features": n_features}


def _statistics(scatter: Group) -> Group | None:
    if "y" not in scatter:
        return scatter if "n_rows" in scatter else None
    n_rows = len(scatter["X"])
    return scatter | {
        "labels": values.write_labels(as_labels(scatter["y"], n_rows)),
        "n_rows": n_rows,
        "whole": are_counts(scatter.get("weights")),
    }
