"""Model files: one ``.npz`` of plain arrays, with a JSON header. Nothing in it is executed."""

import json
import warnings
from contextlib import nullcontext
from inspect import signature
from os import PathLike as FilePath
from typing import IO, Any

import numpy as np

from pylda._files import schema
from pylda._files.entries import Group, flattened, nested
from pylda._files.migrations import migrated, migrated_settings
from pylda._files.old_pickles import load_pickle
from pylda._files.settings import from_json, to_json
from pylda._files.storage import DAMAGE, PathLike, read_npz, replacing
from pylda._statistics.scatter import Scatter

HEADER = "pylda"


def save(model: schema.Model, path: PathLike | IO[bytes], resumable: bool | None = None) -> None:
    """Write a fitted estimator or a ``Scatter`` to one file, whole or not at all.

    Parameters
    ----------
    model : estimator or Scatter
        A subclass is saved as the pylda class that it derives from.
    path : str, path or binary file
        Used as given; ``.npz`` is the customary ending. A new file from which a training row or
        a face could be rebuilt is readable by its owner alone.
    resumable : bool, optional
        Also keep what ``partial_fit``, ``enroll``, ``remove`` and a full ``summary`` need. For
        faces and wide data that is the training rows. Otherwise the file has only what prediction
        needs. The default is True for a model that was loaded from a resumable file and has not
        been refitted with ``fit``, and else False. A ``Scatter`` is always saved whole.

    Examples
    --------
    >>> import pylda
    >>> pylda.save(pylda.LDA().fit([[0], [1], [4], [5]], list("aabb")), "model.npz")
    >>> pylda.load("model.npz").predict([[3]])
    array(['b'], dtype='<U1')
    """
    if (kind := schema.kind_of(model)) is None:
        raise TypeError(
            f"save(model, path) takes a pylda estimator or Scatter, not {type(model).__name__}."
        )
    if resumable is None:
        resumable = schema.is_resumable(model)
    keep = schema.Keep.EVERYTHING if resumable else schema.Keep.NOTHING
    entries: dict[str, Any] = dict(flattened(schema.write(model, keep)))
    header: Group = {"format": schema.FORMAT, "kind": kind, "arrays": list(entries)}
    if not isinstance(model, Scatter):
        names = signature(schema.KINDS[kind]).parameters
        header["settings"] = {name: to_json(getattr(model, name)) for name in names}
        if options := schema.get_fitted_options(model):
            header["options"] = {name: to_json(value) for name, value in options.items()}
        header["output"] = getattr(model, "_sklearn_output_config", {}).get("transform")
    entries[HEADER] = json.dumps(header)
    if not isinstance(path, str | FilePath):
        np.savez(path, **entries)
        return
    with replacing(path, is_private=schema.gives_rows_away(model, keep)) as file:
        np.savez(file, **entries)


def load(path: PathLike | IO[bytes], allow_pickle: bool = False) -> Any:
    """Read a file that :func:`save` wrote, in this or any earlier release.

    Parameters
    ----------
    path : str, path or binary file
    allow_pickle : bool, default=False
        Also open pickles and joblib dumps, including those of pylda 0.1, which ``pickle.load``
        cannot. A pickle can run any code, so allow only those that you trust.

    Returns
    -------
    estimator or Scatter
        From a pickle, whatever it holds, such as a pipeline.

    Raises
    ------
    ValueError
        If the file is cut short or damaged, is not a model file, or is of a newer format.

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> pylda.save(pylda.LDA().fit(X, y), "iris.npz")
    >>> pylda.load("iris.npz").score(X, y)
    0.98
    """
    is_path = isinstance(path, str | FilePath)
    name = str(path if is_path else getattr(path, "name", "The file"))
    with open(path, "rb") if isinstance(path, str | FilePath) else nullcontext(path) as file:
        start = file.tell()
        is_archive = b"PK\x03\x04".startswith(file.read(4))
        file.seek(start)
        if is_archive:
            return _read(file, name)
        if allow_pickle:
            return load_pickle(file)
    raise ValueError(
        f"{name} is not a pylda model file. If it is a pickle that you trust, open it with "
        "pylda.load(path, allow_pickle=True)."
    )


def _read(file: IO[bytes], name: str) -> schema.Model:
    try:
        entries = read_npz(file)
    except DAMAGE as error:
        problem = (
            "is not a pylda model file" if "pickled" in str(error) else "is cut short or damaged"
        )
        raise ValueError(f"{name} {problem}: {error}.") from error
    if HEADER not in entries:
        raise ValueError(f"{name} is not a pylda model file: it has no model header.")
    try:
        header = json.loads(entries[HEADER].item())
        if header["format"] <= schema.FORMAT:
            return _model(header, nested({each: entries[each] for each in header["arrays"]}))
    except (*DAMAGE, LookupError, AttributeError) as error:
        raise ValueError(f"{name} is damaged: {error!r}.") from error
    raise schema.newer_format(header["format"], name)


def _model(header: Group, root: Group) -> schema.Model:
    settings = {name: from_json(value) for name, value in header.get("settings", {}).items()}
    model = schema.KINDS[header["kind"]](**migrated_settings(settings, header))
    options = {name: from_json(value) for name, value in header.get("options", {}).items()}
    root = migrated(root, header)
    if "statistics" in root.get("model", {}):  # Unlike a pickle, only a resumable file has them.
        root["model"]["resumable"] = True
    schema.read_into(model, root, options)
    if isinstance(model, Scatter):
        return model
    if "solution" in root["model"] or "map" in root["model"]:
        # Arrays that do not fit together should fail now, while the file can still be named.
        row = np.zeros((1, model.n_features_in_))
        with warnings.catch_warnings(action="ignore"):
            model.transform(row)
            getattr(model, "predict", model.transform)(row)
    return model.set_output(transform=header["output"])
