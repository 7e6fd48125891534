"""From a table of any format to a `Dataset`, a block of rows at a time."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pylda._runtime.arrays import Array
from pylda._runtime.memory import stack
from pylda._runtime.progress import tracked
from pylda.datasets.columns import Roles, assign_roles
from pylda.datasets.dataset import Dataset
from pylda.datasets.labels import parse_labels
from pylda.datasets.names import counted, some_of
from pylda.datasets.raw import Block, RawTable, Text
from pylda.datasets.request import Request
from pylda.datasets.sources import open_table

_SUMMARY = re.compile(r"(?i)((.* |sub)?totals?|sum|mean|average|median|sd|st\w*\.? ?dev\w*|std)\W*")
# A row of sums shows in any few columns.
_SUMMED_COLUMNS = 8


class _TextColumn:
    """A column's text, gathered a block at a time."""

    def __init__(self) -> None:
        self._blocks: list[Text] = []

    def add(self, text: Text) -> None:
        self._blocks.append(Text(text.codes.astype(np.int32), text.distinct))

    def cells(self) -> Array:
        return np.concatenate(
            [np.array(each.distinct, object)[each.codes] for each in self._blocks]
        )

    def labels(self, rows: Array) -> Array:
        codes_of, parts = dict[str, int](), []
        for text in self._blocks:
            own = [codes_of.setdefault(cell, len(codes_of)) for cell in text.distinct]
            parts.append(np.array(own, np.int32)[text.codes])
        codes = np.concatenate(parts)[rows]
        is_used = np.bincount(codes, minlength=len(codes_of)) > 0
        texts = [text for text, used in zip(codes_of, is_used, strict=True) if used]
        return parse_labels(texts)[(np.cumsum(is_used) - 1)[codes]]


class _Reading:
    """One pass over a table's blocks, which gathers all but the features as it goes."""

    def __init__(self, table: RawTable, roles: Roles, keep_rows: bool) -> None:
        self._table, self._roles, self._keep_rows = table, roles, keep_rows
        labels = [j for j in (roles.label, roles.groups) if j is not None]
        self.texts = {j: _TextColumn() for j in (roles.carried if keep_rows else labels)}
        self._needed = roles.features + labels
        self._complete: list[Array] = []
        self._gaps = np.zeros(len(roles.titles), np.int64)
        self._first_gap: int | None = None
        self._last_block = table.sample

    def features(self) -> Iterator[Array]:
        blocks = self._table.blocks(self.texts, max(self._needed, default=0))
        for block in tracked(blocks, None, "block"):
            if not len(block.rows):
                continue
            self._last_block = block
            values = block.numbers(self._roles.features, self._table.mark)
            complete = self._complete_rows(block, values)
            self._complete.append(complete)
            if self._first_gap is None and not complete.all():
                self._first_gap = block.rows[complete.argmin()]
            if self._keep_rows or complete.all():
                yield values
            elif complete.any():
                yield values[complete]
        if not self._keep_rows and not self.complete().any():
            raise ValueError(
                f"every row has a missing value {self._where_gaps_are()}. Leave out those columns "
                "with --exclude (exclude=)"
            )

    def complete(self) -> Array:
        return np.concatenate(self._complete)

    def _complete_rows(self, block: Block, values: Array) -> Array:
        roles, complete = self._roles, np.ones(len(values), bool)
        for j in roles.empty:
            if not self._table.names or not self._table.names[j]:
                self._refuse_any(block, [j], block.is_filled(j)[:, None], "is empty above")
        if not np.isfinite(values).all():
            problem = f"needs a number with the decimal mark {self._table.mark!r}"
            self._refuse_any(block, roles.features, np.isinf(values), problem)
            gaps = np.isnan(values)
            self._gaps[roles.features] += gaps.sum(axis=0)
            complete &= ~gaps.any(axis=1)
        for j, column in self.texts.items():
            column.add(block.texts[j])
            if not self._keep_rows:
                has_text = block.is_filled(j)
                self._gaps[j] += len(values) - has_text.sum()
                complete &= has_text
        return complete

    def _refuse_any(self, block: Block, columns: list[int], bad: Array, why: str) -> None:
        if bad.any():
            row, k = np.argwhere(bad)[0].tolist()
            j = columns[k]
            name = repr(self._roles.titles[j]) if self._table.names else j + 1
            raise ValueError(
                f"{self._table.place(block.rows[row])}, column {name} holds "
                f"{block.cell(row, j)!r}, but the column {why}. Correct it, or leave "
                "the column out with --exclude (exclude=)"
            )

    def _where_gaps_are(self) -> str:
        worst = np.argsort(-self._gaps, kind="stable")[: np.count_nonzero(self._gaps)]
        return "in " + some_of([f"{self._roles.titles[j]} ({self._gaps[j]:,})" for j in worst[:7]])

    def notes(self) -> list[str]:
        if self._first_gap is None:
            return []
        complete = self.complete()
        return [
            f"{'No result for' if self._keep_rows else 'Left out'} "
            f"{len(complete) - complete.sum():,} of {counted(len(complete), 'row')}, for missing "
            f"values {self._where_gaps_are()}. The first is {self._table.place(self._first_gap)}."
        ]

    def refuse_summary(self, X: Array) -> None:
        """A closing row of totals or means would pass for a class, or for an outlier."""
        block, complete = self._last_block, self.complete()
        if len(X) < 3 or not complete[-1]:
            return
        is_summary = _ends_in_sums(X[:, :_SUMMED_COLUMNS])
        for j, text in block.texts.items():
            if _SUMMARY.fullmatch(last := block.cell(-1, j)):
                is_same = (
                    self.texts[j].cells() == last if j in self.texts else text.where(last.__eq__)
                )
                is_summary |= is_same.sum() == 1
        if is_summary:
            raise ValueError(
                f"its last row, {self._table.place(block.rows[-1])}, looks like a total or "
                "another summary of those above. Delete it"
            )


def _ends_in_sums(X: Array) -> bool:
    if len(X) < 6 or X.shape[1] < 2:
        return False
    with np.errstate(all="ignore"):
        is_sum = all(np.isclose(column[:-1].sum(), column[-1], 1e-3, 0) for column in X.T)
    # Among zeros, a row may equal the sum of one or two others by chance.
    return is_sum and bool((np.count_nonzero(X[:-1], axis=0) > 3).any() and X[-1].any())


def read_table(path: Path, request: Request) -> tuple[Dataset, Array]:
    """The data, and for each of the file's rows whether it is among them."""
    table = open_table(path, request)
    roles = assign_roles(table, request)
    reading = _Reading(table, roles, request.keep_rows)
    X = stack(reading.features())
    complete, label = reading.complete(), roles.label
    if not request.keep_rows:
        reading.refuse_summary(X)
    y, groups = (
        None if j is None or request.keep_rows else reading.texts[j].labels(complete)
        for j in (label, roles.groups)
    )
    data = Dataset(
        X,
        y,
        groups=groups,
        feature_names=[roles.titles[j] for j in roles.features] if table.names else None,
        skipped=roles.skipped,
        label_name=None if label is None else roles.titles[label],
        notes=roles.notes + reading.notes(),
        complete=complete if request.keep_rows and not complete.all() else None,
        carried={
            roles.titles[j]: reading.texts[j].cells() for j in roles.carried * request.keep_rows
        },
    )
    return data, complete | request.keep_rows
