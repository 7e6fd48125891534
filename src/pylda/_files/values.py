"""The schema of the values that models are made of: a writer and a reader for each.

The quoted names are the format. To change one, raise `schema.FORMAT` and add a migration.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pylda import _core
from pylda._files.entries import Group
from pylda._inputs.containers import as_rows
from pylda._inputs.labelled import LabelledRows
from pylda._inputs.labels import Labels, as_labels
from pylda._inputs.rows import in_memory
from pylda._inputs.sparse import SparseRows
from pylda._inputs.weights import as_weights
from pylda._model.covariance import CovarianceForm
from pylda._model.discriminant import Discriminant
from pylda._model.linear_map import LinearMap
from pylda._runtime.arrays import Array
from pylda._statistics.statistics import Statistics, wide_statistics


def write_labels(labels: Labels) -> Group:
    return {"classes": labels.classes, "codes": labels.codes}


def read_labels(group: Group, n_rows: int) -> Labels:
    codes = as_labels(group["codes"], n_rows)
    return Labels(read_classes(group["classes"])[codes.classes], codes.codes)


def read_classes(array: Array) -> Array:
    if not np.array_equal(as_labels(array, len(array)).classes, array):
        raise ValueError("its classes are not sorted")
    return array


def write_statistics(statistics: Statistics, *, with_census: bool = True) -> Group:
    """The census reveals the values of small classes through its fingerprints and moments."""
    size = {"n_rows": statistics.n_rows, "whole": statistics.weights_are_counts}
    if statistics.wide_rows:
        return size | _write_rows(statistics.wide_rows)
    moments = statistics.moments
    # The origin is a training row. The overall mean serves as well, and gives none away.
    origin = moments.origin + np.average(moments.means, 0, moments.counts)
    return size | {
        "classes": statistics.classes,
        "counts": moments.counts,
        "origin": origin,
        "means": moments.means - (origin - moments.origin),
        "within": moments.within,
        "census": _write_census(statistics.census) if statistics.census and with_census else None,
        "singletons": None if with_census else statistics.for_kernels().distinct_rows() <= 1,
    }


def read_statistics(group: Group) -> Statistics:
    if "within" not in group:
        statistics = wide_statistics(_read_rows(group).loaded())
        return statistics if group["whole"] else statistics.standing_for(float(group["n_rows"]))
    moments = _core.Moments(group["counts"], group["origin"], group["means"], group["within"])
    classes = read_classes(group["classes"].reshape(len(moments.counts)))
    census = _read_census(group["census"]) if "census" in group else None
    if "singletons" in group:
        census = _make_anonymous_census(group["singletons"])
    return Statistics(classes, moments, float(group["n_rows"]), bool(group["whole"]), census=census)


def _write_census(census: _core.Census) -> Group:
    return {
        "rows": census.rows,
        "levels": census.levels,
        "second": census.second,
        "third": census.third,
        "fourth": census.fourth,
    }


def _read_census(group: Group) -> _core.Census:
    return _core.Census(
        group["rows"], group["levels"], group["second"], group["third"], group["fourth"]
    )


def _make_anonymous_census(is_singleton: Array) -> _core.Census:
    """Return a census with placeholder fingerprints, which tells only the one-sample classes."""
    entries = np.argwhere([np.ones_like(is_singleton), ~is_singleton])
    no_moments = np.empty((0, 0))
    return _core.Census(entries, np.empty((0, 2)), no_moments, no_moments, np.empty(0))


def _write_rows(data: LabelledRows) -> Group:
    group = {"labels": write_labels(data.labels), "weights": data.weights}
    if not isinstance(data.rows, SparseRows):
        return group | {"X": in_memory(data.rows)}
    csr = data.rows.matrix
    parts = {"values": csr.data, "columns": csr.indices, "starts": csr.indptr, "shape": csr.shape}
    return group | {"sparse": parts}


def _read_rows(group: Group) -> LabelledRows:
    X: Any = group.get("X")
    if csr := group.get("sparse"):
        X = csr_array((csr["values"], csr["columns"], csr["starts"]), tuple(csr["shape"]))
    rows = as_rows(X)
    n = rows.shape[0]
    return LabelledRows(rows, read_labels(group["labels"], n), as_weights(group.get("weights"), n))


def write_discriminant(solution: Discriminant, hidden_classes: Array) -> Group:
    """The means of ``hidden_classes`` are written as NaN."""
    means = solution.means
    means[solution.classes.searchsorted(hidden_classes)] = np.nan
    return {
        "classes": solution.classes,
        "priors": solution.priors,
        "means": means,
        "mean": solution.mean,
        "axes": solution.axes,
        "centres": solution.centres,
        "class_offsets": solution.class_offsets,
        "eigenvalues": solution.eigenvalues,
        "n_components": solution.n_components,
        "common": solution.common,
        "within_factor": solution.covariance.within_factor,
        "added": solution.covariance.added,
        "shrinkage": solution.covariance.shrinkage,
        "rank": solution.covariance.rank,
        "n_rows": solution.n_rows,
        "divisor": solution.divisor,
    }


def read_discriminant(group: Group) -> Discriminant:
    return Discriminant(
        classes=group["classes"],
        priors=group["priors"],
        origin=np.zeros(len(group["mean"])),
        relative_means=group["means"],
        mean=group["mean"],
        axes=group["axes"],
        centres=group["centres"],
        class_offsets=group["class_offsets"],
        eigenvalues=group["eigenvalues"],
        n_components=group["n_components"],
        common=group["common"],
        covariance=CovarianceForm(
            group["within_factor"], group["added"], group["shrinkage"], group["rank"]
        ),
        n_rows=group["n_rows"],
        divisor=group["divisor"],
    )


def write_axes(axes: LinearMap) -> Group:
    return {"centre": axes.centre, "weights": axes.weights}


def read_axes(group: Group) -> LinearMap:
    return LinearMap(group["centre"], group["weights"])
