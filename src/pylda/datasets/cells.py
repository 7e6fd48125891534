"""What the text in a table's cells means."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

#: How R, Excel, Weka, SAS and databases write a missing value.
MISSING = frozenset(
    spelling
    for word in ("", "?", ".", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL")
    for spelling in (word, word.lower(), word.upper())
)
_TRUTHS = {"true": 1.0, "false": 0.0}
# Spreadsheets write a typographic minus, and group digits with spaces or apostrophes.
_PLAIN = str.maketrans({"\u2212": "-", "\u2019": "'", "\xa0": " ", "\u202f": " "})
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+(?:\{mark}\d*)?")
    for mark, other in (".,", ",.")
}
_UNGROUPED = {
    mark: re.compile(rf"[+-]?(?:\d++(?:\{mark}\d*+)?|\{mark}\d++)(?:[eE][+-]?\d++)?")
    for mark in ".,"
}
_EITHER = "|".join(form.pattern for form in (*_UNGROUPED.values(), *_GROUPED.values()))
# Amounts such as 12% or ($5) count, so that their column is refused and not passed over as text.
_EACH_NUMBER = re.compile(
    rf"\0\s*+[-(]?[$€£¥]? ?(?:{_EITHER}|(?i:true|false|inf)) ?[%$€£]?[-)]?\s*+(?=\0)"
)
_AMOUNT = re.compile(rf"(?:{_EITHER}) ?[^\d\s]{{1,5}}")
_VOTES_NEEDED = 25


def count_numbers(cells: Iterable[str]) -> int:
    """How many cells are meant as numbers, under either decimal mark."""
    return len(_EACH_NUMBER.findall("\0".join(["", *cells, ""]).translate(_PLAIN)))


def is_number(cell: str) -> bool:
    return count_numbers([cell]) > 0


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether at least half of the cells that are not missing hold numbers."""
    twice = 2 * count_numbers(cells)
    return twice > 0 and twice >= sum(cell not in MISSING for cell in cells)


def has_units(cells: Sequence[str]) -> bool:
    """Whether most cells are measurements such as 18.7 mm."""
    return 2 * sum(bool(_AMOUNT.fullmatch(cell.translate(_PLAIN))) for cell in cells) > len(cells)


def parse_number(cell: str, mark: str) -> float:
    """A cell's value: NaN if it is missing, and infinity if it is no finite number."""
    text = cell.translate(_PLAIN).strip()
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^\d+\-{mark}]", "", text)
    if _UNGROUPED[mark].fullmatch(text):
        return float(text.replace(",", "."))
    return math.nan if text in MISSING else _TRUTHS.get(text.lower(), math.inf)


def decimal_mark(rows: list[list[str]], separator: str) -> str:
    """The mark that a sample of rows shows. 1,234 alone does not show one."""
    votes: Counter[str] = Counter()
    doubtful, has_unmarked = [], False
    for cell in dict.fromkeys(cell for row in rows for cell in row):
        marks = [mark for mark in ".," if math.isfinite(parse_number(cell, mark))]
        if len(marks) == 1:
            votes.update(marks)
        elif marks and ("," in cell or "." in cell):
            doubtful.append(cell)
        elif marks:
            has_unmarked = True
        if votes.total() == _VOTES_NEEDED:
            break
    if votes:
        return votes.most_common(1)[0][0]
    # A point could group thousands only where commas are kept for decimals and some have no mark.
    for cell in doubtful:
        if "," in cell or (separator == ";" and has_unmarked):
            raise ValueError(
                f"{cell!r} could have a decimal mark or a thousands separator. "
                "Say which the decimal mark is with --decimal (decimal=)"
            )
    return "."
