"""CSV and its relatives. pandas reads them; the rows that it would pad or merge are checked."""

import csv
import io
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO

import numpy as np
import pandas as pd

from pylda._runtime.arrays import Array
from pylda._runtime.mapping import map_in_threads
from pylda._runtime.memory import BLOCK_BYTES
from pylda.datasets.cells import MISSING, count_numbers
from pylda.datasets.layout import Layout, ends_in_a_cell, find_layout, split
from pylda.datasets.raw import Block, RawTable
from pylda.datasets.request import Request

Opener = Callable[[], AbstractContextManager[IO[str]]]

# A cell takes ten times its length as a Python string, so a wide table is judged on fewer lines.
_HEAD_LINES, _LEAST_HEAD_LINES, _HEAD_CHARACTERS = 200, 12, 1 << 19
_LONGEST_LINE = 1 << 26
_SAMPLE_ROWS, _LEAST_SAMPLE_ROWS, _SAMPLE_CELLS = 5000, 50, 1 << 18
# pandas spends some microseconds on each column of each block, so wide blocks hold more cells.
_BLOCK_CELLS, _WIDE_BLOCK_ROWS, _WIDE_BLOCK_CELLS = 1 << 19, 2000, 1 << 23
# The most cells that threads parse at once. Each takes some 40 bytes meanwhile.
_PARSED_CELLS = 1 << 24
_WIDE = 50
_LINE_BREAK = re.compile(r"[\r\n]")
_UNCLOSED = "line {} opens a quote that takes in the rows below it. Close or remove it"


def read_delimited(opened: Opener, request: Request, separator: str | None = None) -> RawTable:
    with opened() as file:
        head = _head(file)
    layout = find_layout(head, request, separator)
    text = _Text(opened, layout, sum(map(len, head)) // len(head))
    rows = max(_LEAST_SAMPLE_ROWS, min(_SAMPLE_ROWS, _SAMPLE_CELLS // layout.width))
    sample = text.sample(rows)
    return RawTable(
        layout.width, layout.names, sample, text.blocks, text.place, layout.mark, layout.notes
    )


def _head(file: IO[str]) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < (_HEAD_LINES if size < _HEAD_CHARACTERS else _LEAST_HEAD_LINES):
        if not (line := file.readline(_LONGEST_LINE)):
            break
        if len(line) == _LONGEST_LINE or "\0" in line:
            raise ValueError(
                f"line {len(lines) + 1} is not text. If the file is UTF-16, say so with "
                "--encoding (encoding=)"
            )
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size += len(line)
    return lines


class _Text:
    """A text table whose layout is known. Rows are numbered from 0, blank ones included."""

    def __init__(self, opened: Opener, layout: Layout, line_length: int) -> None:
        self._opened, self._layout, self._line_length = opened, layout, line_length
        # A spare column catches the cells that pandas would drop from a row that is too long.
        self._n_columns = max(layout.width, layout.padded_width) + 1

    def sample(self, rows: int) -> Block:
        with self._from_first_row() as file:
            parse = partial(self._parse, as_text=(), rows=rows)
            [block] = self._checked(map(parse, [file]), 0)
        return block

    def blocks(self, as_text: Collection[int], last_needed: int) -> Iterator[Block]:
        width = self._n_columns
        rows = min(_BLOCK_CELLS // width, BLOCK_BYTES // self._line_length)
        rows = max(rows, min(_WIDE_BLOCK_ROWS, _WIDE_BLOCK_CELLS // width), 1)
        blocks = map_in_threads(
            lambda text: self._parse(io.BytesIO(text.encode()), as_text),
            self._pieces(rows * self._line_length),
            _PARSED_CELLS // (rows * width),
        )
        return self._checked(blocks, last_needed)

    def place(self, row: int) -> str:
        with closing(self._records()) as records:
            return f"line {next(islice(records, row, None))[0]}"

    @contextmanager
    def _from_first_row(self) -> Iterator[IO[str]]:
        with self._opened() as file:
            for _ in range(self._layout.start):
                file.readline()
            yield file

    def _pieces(self, size: int) -> Iterator[str]:
        """Whole rows, about that many characters at a time, which threads can parse apart."""
        with self._from_first_row() as file:
            while text := file.read(size) + file.readline():
                while ends_in_a_cell(text, self._layout):
                    if not (more := file.read(len(text)) + file.readline()):
                        break
                    text += more
                yield text

    def _checked(self, blocks: Iterable[Block], last_needed: int) -> Iterator[Block]:
        """Consecutive blocks, with their rows numbered through and the blank ones left out."""
        first = passed = 0
        try:
            with closing(self._records()) as records:
                for parsed in blocks:
                    block, blank = parsed._replace(rows=first + parsed.rows), []
                    first += len(block.rows)
                    for row in block.rows[self._is_suspect(block, last_needed)].tolist():
                        line, text = next(islice(records, row - passed, None), (0, ""))
                        passed = row + 1
                        if not any(self._checked_cells(line, text, last_needed)):
                            blank.append(row)
                    yield block.only(~np.isin(block.rows, blank)) if blank else block
        except pd.errors.ParserError:  # Its message counts rows, not lines.
            for line, text in self._records():
                self._checked_cells(line, text, 0)
            raise

    def _parse(
        self, source: IO[str] | IO[bytes], as_text: Collection[int], rows: int | None = None
    ) -> Block:
        layout = self._layout
        # Types by column cost pandas time for every column, and converters for every row.
        is_wide = layout.width > _WIDE
        frame = pd.read_csv(
            source,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.mark,
            header=None,
            names=range(self._n_columns),
            dtype=None if is_wide else dict.fromkeys(as_text, object),
            converters=dict.fromkeys(as_text, str) if is_wide else None,
            na_values=MISSING,
            keep_default_na=False,
            skipinitialspace=layout.is_spaced,
            skip_blank_lines=False,
            low_memory=False,
            nrows=rows,
        )
        if not frame.index.equals(pd.RangeIndex(len(frame))):
            raise pd.errors.ParserError("pandas took a first row's extra cells for an index")
        return Block.of(frame, as_text)

    def _is_suspect(self, block: Block, last_needed: int) -> Array:
        """The rows that may be blank, too short or too long, or may have swallowed others."""
        suspect = ~block.is_filled(last_needed)
        for j in range(self._layout.width, self._n_columns):
            suspect |= block.is_filled(j)
        for text in block.texts.values():
            if _LINE_BREAK.search("".join(text.distinct)):
                suspect |= text.where(_LINE_BREAK.search)
        return suspect

    def _records(self) -> Generator[tuple[int, str]]:
        """Each row's first line number and text. Only a row with quotes need be split for that."""
        with self._opened() as file:
            lines = enumerate(file, 1)
            for number, text in islice(lines, self._layout.start, None):
                if '"' in text:
                    text = self._whole_row(number, text, (line for _, line in lines))
                yield number, text

    def _whole_row(self, number: int, first: str, later: Iterator[str]) -> str:
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for line in chain([first], later):
                taken.append(line)
                yield line
            raise csv.Error  # The file ends inside the row.

        try:
            next(split(lines(), self._layout.separator))
        except csv.Error:
            raise ValueError(_UNCLOSED.format(number)) from None
        return "".join(taken)

    def _checked_cells(self, line: int, text: str, last_needed: int) -> list[str]:
        separator, width = self._layout.separator, self._layout.width
        _, cells = next(split([text], separator))
        for inner in (each for cell in cells for each in cell.splitlines()[1:]):
            row = inner.split(separator)
            if len(row) >= max(width, 2) and 2 * count_numbers(row) >= width - 1:
                raise ValueError(_UNCLOSED.format(line))
        is_short = any(cells) and len(cells) <= last_needed
        if is_short or any(cells[width:]) or len(cells) > self._n_columns:
            raise ValueError(
                f"line {line} has {len(cells)} values, but the other rows have {width}. "
                "Correct or delete it"
            )
        return cells
