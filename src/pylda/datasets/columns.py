"""Decides which of a table's columns are features, labels, serial numbers or text."""

from typing import NamedTuple

import numpy as np

from pylda.datasets.cells import has_units, is_numeric
from pylda.datasets.dates import holds_dates, may_hold_dates
from pylda.datasets.names import Finder, counted, excluded, folded, matching, some_of
from pylda.datasets.raw import RawTable
from pylda.datasets.request import Request
from pylda.datasets.serials import (
    counts_rows,
    counts_within_classes,
    has_serial_name,
    look_like_ids,
)

#: Names that settle which column holds the labels, and names that do if its values agree.
SURE_LABELS = {"label", "labels", "class", "target"}
LIKELY_LABELS = {"y", "species", "category", "group", "type", "outcome", "diagnosis"}
# Whole numbers with more values than this are no rival to a column of text.
_FEW_CLASSES = 10


class Roles(NamedTuple):
    #: What messages call each column.
    titles: list[str]
    features: list[int]
    label: int | None
    groups: int | None
    #: The columns that identify a row, or may hold its label.
    carried: list[int]
    #: The columns that were left out unasked, for having no value in the sample.
    empty: list[int]
    skipped: list[str]
    notes: list[str]


class _Sample:
    """What the first rows show of each column."""

    def __init__(self, table: RawTable) -> None:
        block = table.sample
        self.names = table.names or [""] * table.width
        self.titles = [name or f"column {j + 1}" for j, name in enumerate(self.names)]
        self.has_header = table.names is not None
        self.values = block.numbers(list(range(table.width)), table.mark).copy(order="F")
        self.is_text = np.zeros(table.width, bool)
        for j, text in block.texts.items():
            cells = [cell for code in text.codes.tolist() if (cell := text.distinct[code])]
            # Measurements with units are no text to pass over, but a few doses may be classes.
            is_measured = len(text.distinct) > _FEW_CLASSES and has_units(cells)
            if j < table.width and cells and not is_numeric(cells) and not is_measured:
                self.is_text[j] = True
                self.values[:, j] = np.where(block.is_filled(j), text.codes, np.nan)
        self.is_empty = np.isnan(self.values).sum(axis=0) == len(self.values)
        self._is_present = np.isfinite(self.values)
        self.is_whole = (self.values == np.rint(self.values)).all(axis=0, where=self._is_present)
        self.is_whole &= self._is_present.any(axis=0)
        ordered = np.sort(np.where(self._is_present, self.values, np.nan), axis=0)
        self.n_distinct = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
        self.repeats = self.n_distinct <= 0.75 * self._is_present.sum(axis=0)
        # With no names to go by, a first column of long numbers is an id if no other is like it.
        ids = self.is_whole & ~self.is_text & look_like_ids(self.values, self.n_distinct)
        self._starts_with_id = not self.has_header and np.flatnonzero(ids).tolist() == [0]

    def holds_classes(self, j: int) -> bool:
        return bool(self.is_whole[j] and self.repeats[j])

    def is_date(self, j: int) -> bool:
        return not self.is_text[j] and holds_dates(self.names[j], self.values[:, j])

    def is_named_serial(self, j: int) -> bool:
        is_distinct = not self.repeats[j]
        return self.has_header and self.is_whole[j] and has_serial_name(self.names[j], is_distinct)

    def is_serial(self, j: int, label: int | None = None) -> bool:
        if self.is_named_serial(j) or (j == 0 and self._starts_with_id):
            return True
        if self.is_text[j] or not self.is_whole[j]:
            return False
        rows = self._is_present[:, j]
        values = self.values[rows, j]
        if not self.repeats[j] and counts_rows(values):
            return True
        return label is not None and counts_within_classes(values, self.values[rows, label])


def _likely_labels(sample: _Sample, free: list[int], edges: set[int]) -> list[int]:
    """The columns with the best claim to hold the labels: by name, or else by their values."""
    names = {j: folded(sample.names[j]) for j in free}
    likely = [j for j in free if names[j] in LIKELY_LABELS]
    likely = [j for j in likely if sample.is_text[j] or sample.holds_classes(j)]
    has_x = "x" in names.values()  # Then y may be a coordinate.
    if named := [j for j in likely if sample.is_text[j] or not (names[j] == "y" and has_x)]:
        return named
    text = [j for j in free if sample.is_text[j]]
    classes = [j for j in text if sample.repeats[j]]
    coded = [j for j in free if j in edges or j in likely]
    coded = [j for j in coded if not sample.is_text[j] and sample.holds_classes(j)]
    # Numbers that occur less than twice each, on average, are measurements beside any that do.
    coded = [j for j in coded if 2 * sample.n_distinct[j] <= len(sample.values)] or coded
    if classes:
        # Among ratings or other codes, a first or last one is nothing special.
        is_code = sample.is_whole & sample.repeats & (sample.n_distinct <= _FEW_CLASSES)
        others = [j for j in free if not sample.is_text[j] and j not in coded]
        stands_out = not others or not is_code[others].all()
        coded = [j for j in coded if is_code[j] and stands_out and not sample.is_named_serial(j)]
    return sorted(classes + coded) or text


def _picked(wanted: list[str | int], finder: Finder, titles: list[str]) -> list[int]:
    """The columns that ``columns=`` names. A column of vectors answers to its own name."""
    found: list[int] = []
    for each in wanted:
        places = finder.every(each)
        if not places and isinstance(each, str):
            matches = {*matching(each, titles), *matching(f"{each}[[]*]", titles)}
            places = [j for j, title in enumerate(titles) if title in matches]
        found += places or [finder.one(each)]
    return list(dict.fromkeys(found))


def _left_out(sample: _Sample, finder: Finder, request: Request, notes: list[str]) -> set[int]:
    found = {pattern: finder.every(pattern) for pattern in request.exclude}
    patterns = [pattern for pattern, places in found.items() if not places]
    titles = excluded(patterns, sample.titles, request.is_for_model, notes)
    by_title = (j for j, title in enumerate(sample.titles) if title in titles)
    return set(by_title).union(*found.values())


def _unclear(sample: _Sample, candidates: list[int]) -> str:
    which = " or ".join(repr(sample.titles[j]) for j in candidates[:6])
    return (
        f"it is not clear which column holds the labels{': ' * bool(which)}{which}. "
        "Name it with --label (label=)"
    )


def _label_choices(
    sample: _Sample, free: list[int], chosen: list[int] | None, n_features: int | None
) -> list[int]:
    if sure := [j for j in free if folded(sample.names[j]) in SURE_LABELS]:
        return sure
    pool = [j for j in free if not (sample.is_empty[j] or sample.is_date(j))]
    pool = [j for j in pool if sample.repeats[j] or not sample.is_serial(j)]
    if chosen is None and sum(not sample.is_text[j] for j in pool) == n_features:
        pool = [j for j in pool if sample.is_text[j]]  # A model needs all the numbers.
    order = sorted(pool + (chosen or []))
    return _likely_labels(sample, pool, {*pool} if len(pool) == 1 else {*order[:1], *order[-1:]})


def _chosen_outright(
    sample: _Sample, finder: Finder, request: Request, taken: set[int]
) -> list[int] | None:
    """The features, if they need no guess."""
    if isinstance(request.features, list) and sample.has_header:
        return [finder.one(name, by_name=True) for name in request.features]
    if request.columns is not None:
        return [j for j in _picked(request.columns, finder, sample.titles) if j not in taken]
    free = [j for j in range(len(sample.titles)) if j not in taken and not sample.is_empty[j]]
    is_all_needed = len(free) == request.n_features and not any(
        sample.is_text[j] or sample.is_named_serial(j) for j in free
    )
    return free if is_all_needed else None


def _reason_to_skip(sample: _Sample, j: int, serials: set[int]) -> str | None:
    if sample.is_date(j):
        return "of dates"
    if j in serials:
        return "of serial numbers or ids"
    if sample.is_text[j]:
        return "of text"
    if sample.is_empty[j]:
        return f"with no values in the first {len(sample.values):,} rows"
    return None


def _guessed_features(
    sample: _Sample, free: list[int], serials: set[int], notes: list[str]
) -> tuple[list[int], list[str]]:
    """The features among the free columns, and the titles of the others."""
    features, skipped = [], dict[str, list[str]]()
    for j in free:
        if (reason := _reason_to_skip(sample, j, serials)) is None:
            features.append(j)
        elif sample.names[j] or not sample.is_empty[j]:
            skipped.setdefault(reason, []).append(sample.titles[j])
    for reason, names in skipped.items():
        notes.append(f"Skipped {counted(len(names), 'column')} {reason}: {some_of(names)}.")
    doubtful = [j for j in features if may_hold_dates(sample.names[j], sample.values[:, j])]
    if doubtful:
        notes.append(
            f"Kept {some_of([sample.titles[j] for j in doubtful])} among the features, though the "
            "numbers may be a spreadsheet's dates. If so, use --exclude (exclude=)."
        )
    return features, [name for names in skipped.values() for name in names]


def assign_roles(table: RawTable, request: Request) -> Roles:
    sample, notes = _Sample(table), list(table.notes)
    titles, finder = sample.titles, Finder(sample.titles, "column")
    choices = [] if request.label is None else [finder.one(request.label)]
    left_out = _left_out(sample, finder, request, notes)
    if (groups := None if request.groups is None else finder.one(request.groups)) is not None:
        left_out.add(groups)
    features = _chosen_outright(sample, finder, request, left_out.union(choices))
    taken = left_out.union(choices, features or [])
    free = [j for j in range(table.width) if j not in taken]

    if request.label is None and not request.has_labels:
        choices = _label_choices(sample, free, features, request.n_features)
        if len(choices) != 1 and not request.is_for_model:
            raise ValueError(_unclear(sample, choices))
        if len(choices) == 1 and not request.keep_rows:
            notes.append(f"The labels are taken from {titles[choices[0]]!r}.")
    label = choices[0] if len(choices) == 1 else None
    free = [j for j in free if j != label]
    serials = {j for j in (*free, *left_out) if sample.is_serial(j, label)}

    empty, skipped = [], list[str]()
    if features is None:
        empty = [j for j in free if sample.is_empty[j]]
        features, skipped = _guessed_features(sample, free, serials, notes)
    if len(features) != request.n_features and (request.features is not None or not features):
        needed = "" if request.features is None else f", but the model has {request.n_features}"
        raise ValueError(
            f"it has {counted(len(features), 'column')} of features{needed}. Name them with "
            "--columns (columns=), or the labels with --label (label=)"
        )
    ids = [j for j in (*free, *left_out) if sample.is_text[j] and not sample.repeats[j]]
    carried = sorted({*serials, *ids, *choices} - {*features})
    return Roles(titles, features, label, groups, carried, empty, skipped, notes)
