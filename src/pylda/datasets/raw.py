"""A table as any format gives it, before its columns have roles."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pylda._runtime.arrays import Array
from pylda.datasets.cells import MISSING, parse_number


class Text(NamedTuple):
    """A column whose cell i holds ``distinct[codes[i]]``, which is empty where it is missing."""

    codes: Array
    distinct: list[str]

    def where(self, holds: Callable[[str], object]) -> Array:
        return np.array([bool(holds(text)) for text in self.distinct])[self.codes]


def _text(column: pd.Series) -> Text:
    codes, distinct = pd.factorize(column)  # The code of a missing cell is -1.
    texts = list(map(str.strip, map(str, distinct.tolist())))
    if not MISSING.isdisjoint(texts):
        texts = ["" if text in MISSING else text for text in texts]
    return Text(codes, [*texts, ""])


class Block(NamedTuple):
    """Some rows of a table, as arrays: a wide DataFrame is slow to index."""

    #: The number of each row.
    rows: Array
    #: The cells of the columns that are plainly numbers. Missing ones are NaN.
    values: Array
    #: The other columns.
    texts: dict[int, Text]

    @classmethod
    def of(cls, frame: pd.DataFrame, as_text: Collection[int]) -> Block:
        """This empties the frame's columns of text."""
        texts = {}
        for j, dtype in enumerate(frame.dtypes):
            if j in as_text or dtype.kind not in "biuf":
                texts[j] = _text(frame.iloc[:, j])
                frame.isetitem(j, np.zeros(len(frame)))
        return cls(frame.index.to_numpy(), frame.to_numpy(np.float64), texts)

    def only(self, rows: Array) -> Block:
        texts = {j: Text(text.codes[rows], text.distinct) for j, text in self.texts.items()}
        return Block(self.rows[rows], self.values[rows], texts)

    def is_filled(self, column: int) -> Array:
        if column in self.texts:
            return self.texts[column].where(bool)
        return ~np.isnan(self.values[:, column])

    def cell(self, row: int, column: int) -> str:
        if text := self.texts.get(column):
            return text.distinct[text.codes[row]]
        return f"{self.values[row, column]:g}"

    def numbers(self, columns: list[int], mark: str) -> Array:
        """The values of those columns, as `parse_number` gives them."""
        first = columns[0] if columns else 0
        is_run = columns == list(
            range(first, first + len(columns))
        ) and self.texts.keys().isdisjoint(columns)
        if is_run:
            return self.values[:, first : first + len(columns)]
        values = self.values.T[columns].T
        for k, j in enumerate(columns):
            if text := self.texts.get(j):
                values[:, k] = np.take([parse_number(t, mark) for t in text.distinct], text.codes)
        return values


class RawTable(NamedTuple):
    width: int
    names: list[str] | None
    #: The first rows.
    sample: Block
    #: All rows, given the columns to keep as text, and the last column that a row must reach.
    blocks: Callable[[Collection[int], int], Iterator[Block]]
    #: The words that name a row in a message, such as "line 7".
    place: Callable[[int], str]
    mark: str
    notes: list[str]
