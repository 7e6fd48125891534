"""Users' text on its way to a terminal or a spreadsheet, where it must stay text."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def printable(text: object) -> str:
    """``text`` with control characters spelled out, so that none reaches a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def spreadsheet_text(value: object) -> str:
    """A CSV cell that no spreadsheet runs as a formula."""
    text = printable(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" + text if is_formula else text


def format_table(rows: Sequence[Sequence[object]]) -> str:
    """Columns aligned to the right, but for the first."""
    cells = [[printable(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, rest, widths, strict=True)]).rstrip()
        for name, *rest in cells
    )
