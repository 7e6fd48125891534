"""The schema of each kind of model, which files and pickles share.

The quoted names are the format. To change one, raise `FORMAT` and add a migration.
"""

from enum import Enum, auto
from typing import Any

import numpy as np

from pylda._estimators.base import Estimator, adopt, learned_by
from pylda._estimators.classifier import edits_of
from pylda._estimators.cv import LinearDiscriminantAnalysisCV
from pylda._estimators.fit import Fit
from pylda._estimators.lda import LinearDiscriminantAnalysis, options_of
from pylda._estimators.projection import DiscriminantProjection
from pylda._faces import Eigenfaces, Fisherfaces
from pylda._faces.recogniser import Recogniser
from pylda._files import values
from pylda._files.entries import Group
from pylda._files.recognisers import read_recognition, write_recognition
from pylda._model.options import Options
from pylda._model.projection import Projection
from pylda._model.shrinkage_path import Search
from pylda._statistics.accumulator import Accumulator, accumulator_of
from pylda._statistics.scatter import Scatter, accumulated_by, load_into
from pylda._statistics.statistics import lone_classes

FORMAT = 3

type Model = Estimator[Any] | Scatter

#: A subclass comes before its base.
KINDS: dict[str, type[Model]] = {
    "LinearDiscriminantAnalysisCV": LinearDiscriminantAnalysisCV,
    "LinearDiscriminantAnalysis": LinearDiscriminantAnalysis,
    "DiscriminantProjection": DiscriminantProjection,
    "Fisherfaces": Fisherfaces,
    "Eigenfaces": Eigenfaces,
    "Scatter": Scatter,
}


class Keep(Enum):
    """How much of the training data goes with a model."""

    NOTHING = auto()
    #: The class means and Sw of a tall fit, ``patterns_`` of a wide one, and all of a stream.
    NO_ROWS = auto()
    EVERYTHING = auto()


def kind_of(model: object) -> str | None:
    return next((name for name, kind in KINDS.items() if isinstance(model, kind)), None)


def newer_format(version: int, source: str) -> ValueError:
    return ValueError(
        f"{source} has format {version}, which is newer than the {FORMAT} that this pylda reads. "
        "Upgrade pylda."
    )


def write(model: Model, keep: Keep) -> Group:
    """All that a model has learned. Its settings are not part of this."""
    if isinstance(model, Scatter):
        statistics = _write_accumulator(accumulated_by(model))
        return {"statistics": statistics, "feature_names": model.feature_names}
    learned, edits = learned_by(model), {}
    if isinstance(model, LinearDiscriminantAnalysis):
        group, edits = _write_fit(learned, keep), edits_of(model)
    elif isinstance(model, Recogniser):
        group = write_recognition(learned, keep is Keep.EVERYTHING)
    else:
        group = _write_projection(learned)
    if not np.array_equal(classes := vars(model).get("classes_", learned.classes), learned.classes):
        edits["classes_"] = classes
    return {
        "model": group,
        "edits": edits,
        "n_features": model.n_features_in_,
        "feature_names": vars(model).get("feature_names_in_"),
        "image_shape": vars(model).get("image_shape_"),
    }


def get_fitted_options(model: Model) -> Group | None:
    """Return the options that a fitted LDA was fitted with. ``set_params`` does not change them."""
    if isinstance(model, LinearDiscriminantAnalysis):
        return vars(learned_by(model).options)
    return None


def is_resumable(model: Model) -> bool:
    """Return whether the model was loaded from a resumable file, and not refitted since."""
    is_updatable = isinstance(model, LinearDiscriminantAnalysis | Recogniser)
    return is_updatable and learned_by(model).is_resumable  # type: ignore[arg-type]


def read_into(model: Model, root: Group, options: Group | None) -> None:
    """``options`` is the result of `get_fitted_options`, which formats 1 and 2 did not store."""
    names = root["feature_names"].astype(object) if "feature_names" in root else None
    if isinstance(model, Scatter):
        if accumulator := _read_accumulator(root.get("statistics")):
            load_into(model, accumulator)
        model.feature_names = names
        return
    learned: Any
    if isinstance(model, LinearDiscriminantAnalysis):
        learned = _read_fit(root["model"], model, options)
    elif isinstance(model, Recogniser):
        learned = read_recognition(root["model"])
    else:
        learned = _read_projection(root["model"])
    adopt(model, learned, int(root["n_features"]), names)
    for name in root.get("edits", {}).keys() & {"coef_", "intercept_", "scalings_", "classes_"}:
        setattr(model, name, root["edits"][name])
    if "image_shape" in root:
        model.image_shape_ = tuple(root["image_shape"].tolist())


def gives_rows_away(model: Model, keep: Keep) -> bool:
    """Whether a training row or a face can be rebuilt from what `write` gives."""
    if isinstance(model, Scatter):
        return _shows_rows(accumulated_by(model))
    if not isinstance(model, LinearDiscriminantAnalysis):
        return isinstance(model, Recogniser)
    fit = learned_by(model)
    if fit.accumulator is None:
        solution = fit.solved()
        return bool(np.isnan(solution.means[solution.priors > 0]).any())
    if keep is Keep.NOTHING:  # A hidden mean follows from the others and the overall mean.
        return len(lone_classes(fit.accumulator.statistics())) > 0
    return _shows_rows(fit.accumulator)


def _shows_rows(accumulator: Accumulator) -> bool:
    """Scarce rows count, since a few can be worked out from their powers and fingerprints."""
    if accumulator.tall is None:
        return accumulator.n_rows > 0
    statistics = accumulator.statistics()
    is_scarce = statistics.census is not None and not statistics.is_plentiful
    return is_scarce or len(lone_classes(statistics)) > 0


def _write_accumulator(accumulator: Accumulator, *, with_census: bool = True) -> Group | None:
    if not accumulator.n_rows:
        return None
    return values.write_statistics(accumulator.statistics(), with_census=with_census)


def _read_accumulator(group: Group | None) -> Accumulator | None:
    return accumulator_of(values.read_statistics(group)) if group else None


def _write_fit(fit: Fit, keep: Keep) -> Group:
    accumulator, search = fit.accumulator, fit.search
    if keep is Keep.EVERYTHING:
        accumulator = fit.accumulated("A resumable file")
    keeps_statistics = accumulator is not None and (
        keep is Keep.EVERYTHING
        or (keep is Keep.NO_ROWS and (fit.is_stream or accumulator.tall is not None))
    )
    group: Group = {
        "single": fit.is_single,
        "stream": fit.is_stream,
        "declared": fit.declared,
        "covariance": fit.stored_covariance,
        "search": search
        and {
            "path": search.path,
            "accuracy": search.accuracy,
            "scores": search.scores,
            "temperature": search.temperature,
        },
    }
    hidden = fit.classes[:0]
    if accumulator is not None and keeps_statistics:
        with_census = keep is Keep.EVERYTHING or fit.is_stream
        group["statistics"] = _write_accumulator(accumulator, with_census=with_census)
        if fit.reweighted:
            group["reweighted"] = values.write_statistics(fit.reweighted, with_census=with_census)
        group["resumable"] = fit.is_resumable
    elif accumulator is not None:
        hidden = lone_classes(accumulator.statistics())
    has_patterns = accumulator is not None or fit.stored_patterns is not None
    if keep is Keep.NO_ROWS and not keeps_statistics and has_patterns:
        group["patterns"] = fit.compute_patterns()
    # A stream is solved on use, from its statistics; a young one may have no solution at all.
    if fit.solution is not None or not keeps_statistics:
        group["solution"] = values.write_discriminant(fit.solved(), hidden)
    return group


def _read_fit(group: Group, model: LinearDiscriminantAnalysis, stored_options: Group | None) -> Fit:
    search = group.get("search")
    search = search and Search(
        search["path"], search["accuracy"], search["scores"], search.get("temperature", 1.0)
    )
    options = Options(**stored_options) if stored_options else options_of(model)
    has_solution = "solution" in group or "statistics" not in group
    return Fit(
        search.applied_to(options) if search else options,
        _read_accumulator(group.get("statistics")),
        values.read_discriminant(group["solution"]) if has_solution else None,
        is_single=bool(group["single"]),
        is_stream=bool(group["stream"]),
        declared=group.get("declared"),
        reweighted=values.read_statistics(group["reweighted"]) if "reweighted" in group else None,
        stored_covariance=group.get("covariance"),
        stored_patterns=group.get("patterns"),
        search=search,
        is_resumable=bool(group.get("resumable")),
    )


def _write_projection(projection: Projection) -> Group:
    return {
        "classes": projection.classes,
        "map": values.write_axes(projection.projector),
        "values": projection.values,
        "value": projection.value,
        "shrinkage": projection.shrinkage,
    }


def _read_projection(group: Group) -> Projection:
    axes = values.read_axes(group["map"])
    return Projection(group["classes"], axes, group["values"], group["value"], group["shrinkage"])
