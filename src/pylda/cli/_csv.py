"""Columns as lines of CSV in which users' text stays text, with little work for each row."""

import numpy as np
import orjson

from pylda._runtime.arrays import Array
from pylda._runtime.text import spreadsheet_text

# In cells that each follow a comma: a quote, or what might start a formula.
_NEEDS_CARE = ('"', ", ", ",=", ",+", ",-", ",@")


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if "," in cell or '"' in cell else cell


def text_cells(texts: list[str]) -> list[str]:
    joined = "," + ",".join(texts)
    is_plain = joined.isprintable() and not any(
        c[-1] in joined and c in joined for c in _NEEDS_CARE
    )
    if is_plain and joined.count(",") == len(texts):
        return texts
    safe = {text: _quoted(spreadsheet_text(text)) for text in set(texts)}
    return [safe[text] for text in texts]


def cells(values: Array) -> list[str]:
    """A string for each row. That of a matrix holds all its columns."""
    if values.dtype.kind not in "iuf":
        items = values.tolist()
        return text_cells(items if set(map(type, items)) == {str} else list(map(str, items)))
    # orjson writes the shortest exact form of a number ten times as fast as Python does.
    matrix = np.ascontiguousarray(values).reshape(len(values), -1)
    return orjson.dumps(matrix, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].decode().split("],[")


def lines(columns: list[list[str]]) -> str:
    """A block as one string, since a terminal would take a write for each line."""
    if len(columns) == 1:  # Readers skip an empty line, and would lose count of the rows.
        return "\n".join([cell or '""' for cell in columns[0]]) + "\n"
    return "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"
