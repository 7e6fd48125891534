"""Works out, from a text table's first lines, its separator, its header and where it starts."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from pylda.datasets.cells import MISSING, count_numbers, decimal_mark, is_number, is_numeric
from pylda.datasets.columns import LIKELY_LABELS, SURE_LABELS
from pylda.datasets.names import counted, folded, tidy
from pylda.datasets.request import Request

# Commas and spaces also occur within cells, so the numbers that they set apart count for less.
_SEPARATORS = {"\t": 2, ";": 2, "|": 2, ",": 1, " ": 1}
# The last lines of the sample are past any titles, and this many show what a row looks like.
_TYPICAL_ROWS = 20


class NoTableError(ValueError):
    def __init__(self) -> None:
        super().__init__("it holds no rows of numbers")


class Layout(NamedTuple):
    #: A space stands for any run of spaces and tabs.
    separator: str
    #: Whether spaces follow it. Passing over them halves pandas' speed.
    is_spaced: bool
    mark: str
    #: The number of lines before the first row of data.
    start: int
    #: The cells in a row, without and with the empty ones that some rows end in.
    width: int
    padded_width: int
    names: list[str] | None
    notes: list[str]


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the number of lines read up to its end."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, list(map(str.strip, row))) for row in reader)


def ends_in_a_cell(text: str, layout: Layout) -> bool:
    """Whether some rows leave a quote open. To pandas, only the start of a cell opens one."""
    last = text.rfind('"')
    if last < 0 or text[last - 1 : last].isalnum():  # It then closes a cell, or is part of one.
        return False
    starts = " \t\r\n" if layout.separator == " " else re.escape(layout.separator) + "\r\n"
    text = "\n" + text.removeprefix("\ufeff")
    if layout.is_spaced and layout.separator != " ":
        text = re.sub(f'([{starts}]) +"', r'\1"', text)
    was_within_a_cell, rest_of_cell = f'(?<![{starts}]")', '[^"]*+(?:""[^"]*+)*"(?!")'
    return '"' in re.sub(f'"(?:{was_within_a_cell}|{rest_of_cell})', "", text)


def _separator(lines: list[str]) -> str:
    starts_in_a_cell = sum(line.count('"') for line in lines[:-_TYPICAL_ROWS]) % 2
    last = [line[:2000] for line in (lines if starts_in_a_cell else lines[-_TYPICAL_ROWS:])]

    def numbers_found(separator: str) -> int:
        rows = (row for _, row in split(last, separator) if len(row) > 1)
        return count_numbers(chain.from_iterable(rows)) if separator in "".join(last) else 0

    separator = max(_SEPARATORS, key=lambda each: _SEPARATORS[each] * numbers_found(each))
    if not numbers_found(separator):
        return ";"  # One column, which may have decimal commas.
    return " " if separator == "\t" and _tabs_only_align(lines) else separator


def _tabs_only_align(lines: list[str]) -> bool:
    """Whether rows differ in their number of tabs, but not in their number of values."""
    rows = [line.rstrip() for line in lines if count_numbers(line.split("\t")) > 1]
    return len({row.count("\t") for row in rows}) > 1 and len({len(r.split()) for r in rows}) == 1


def _is_numbered_header(first: list[str], rest: list[list[str]], label: str | int | None) -> bool:
    """Whether a row of numbers names the columns, as positions, years or wavelengths do."""
    known = SURE_LABELS | LIKELY_LABELS | ({folded(label)} if isinstance(label, str) else set())
    words = [j for j, cell in enumerate(first) if cell not in MISSING and not is_number(cell)]
    words = [j for j in words if all(row[j] != first[j] for row in rest)]
    if any(folded(first[j]) in known for j in words):
        return True
    values = [float(cell) for cell in first if cell.replace(".", "", 1).isdecimal()]
    steps = [b - a for a, b in pairwise(values)]
    if len(steps) > 1 and set(steps) == {1} and (words or values[0] == 0 or values[0] > 1000):
        return True
    is_ordered = len(values) == count_numbers(first) > 1 and (min(steps) > 0 or max(steps) < 0)
    for j in words if is_ordered and len(rest) > 3 else []:
        if len({row[j] for row in rest}) <= 0.75 * len(rest):
            raise ValueError(
                f"its first row could be data or column names. If {first[j]!r} names the "
                "labels, pass it as --label (label=); if not, add a line of column names"
            )
    return False


def _header_and_start(
    rows: list[list[str]], ends: list[int], width: int, label: str | int | None
) -> tuple[int | None, int]:
    """The places among ``rows`` of the header and of the first row of data."""
    typical = [row for row in rows if len(row) == width][-_TYPICAL_ROWS:]
    columns = list(zip(*typical, strict=True))
    numeric = [j for j, cells in enumerate(columns) if is_numeric(cells)]
    filled = sum(any(cells[len(cells) > 1 :]) for cells in columns)

    def values(row: list[str]) -> list[str]:
        return [row[j] for j in numeric if j < len(row) and row[j] not in MISSING]

    def is_data(row: list[str]) -> bool:
        cells = values(row)
        is_full = 2 * sum(map(bool, row)) > min(width, len(numeric) + 1)
        return is_full and 2 * count_numbers(cells) >= max(len(cells), 1)

    def could_be_header(row: list[str]) -> bool:
        is_full = sum(map(bool, row)) >= max(filled - 1, min(filled, 2))
        return is_full and abs(len(row) - width) <= 1 and bool(values(row) or len(row) < width)

    first = next((i for i, row in enumerate(rows) if is_data(row)), None)
    if first is None:
        raise NoTableError
    headers = [i for i in range(first) if could_be_header(rows[i])]
    headers = [i for i in headers if len(rows[i]) == width] or headers
    if not headers:
        rest = [row for row in rows[first + 1 :] if len(row) == width]
        if len(rows[first]) == width and _is_numbered_header(rows[first], rest, label):
            return first, first + 1
        while first and len(rows[first - 1]) == width and all(rows[first - 1]):
            first -= 1  # It is a row of missing values.
        return None, first
    for i in range(headers[0] + 1, first):
        if count_numbers(cells := values(rows[i])) < len(cells):
            raise ValueError(
                f"line {ends[headers[0]]} looks like the header, but line {ends[i]} is not "
                "a row of numbers. Keep one line of column names, directly above the data"
            )
    return headers[0], headers[0] + 1


def find_layout(lines: list[str], request: Request, separator: str | None) -> Layout:
    separator = separator or _separator(lines)
    filled = {end: row for end, row in split(lines, separator) if any(row)}
    ends, rows = list(filled), list(filled.values())
    widths = Counter(len(row) for row in reversed(rows) if any(map(is_number, row)))
    if not widths:
        raise NoTableError
    width = widths.most_common(1)[0][0]
    if rows[0][0].startswith("#") and len(rows[0]) > 1:  # NumPy writes the header as a comment.
        is_apart = rows[0][0] == "#" and separator == " "
        rows[0] = [rows[0][0].lstrip("# ") or "#", *rows[0][1:]][is_apart:]
    if separator == " " and len(rows[0]) != width:
        # Names may hold single spaces where wider gaps part them, or be parted by no-break ones.
        line = lines[ends[0] - 1].strip()
        splits = (re.split(r"\s*\t\s*|\s{2,}", line), line.split())
        rows[0] = next((words for words in splits if len(words) == width), rows[0])
    header, first = _header_and_start(rows, ends, width, request.label)
    data = rows[first:]
    if not data:
        raise NoTableError
    names = None if header is None else list(map(tidy, rows[header]))
    if names is not None and separator == " " and len(names) > width:
        raise ValueError(
            f"its header has {len(names)} names for {width} columns. Put quotes around those "
            "that hold spaces"
        )
    if names is not None and len(names) < width:
        # R leaves its row names without a heading; a spreadsheet, its last and empty column.
        names = ["", *names] if any(row[-1] for row in data if len(row) == width) else [*names, ""]
    titles = first if header is None else header
    return Layout(
        separator,
        any(f"{separator} " in line for line in lines),
        request.decimal or decimal_mark(data, separator),
        ends[first - 1] if first else 0,
        width,
        max(map(len, data)),
        names and names[:width],
        [f"Skipped {counted(titles, 'line')} above the table."] if titles else [],
    )
