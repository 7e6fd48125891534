"""Names of columns, variables and files: comparing them, and listing them in messages."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase


def tidy(text: str) -> str:
    """One spelling for text that looks alike: accents composed, and spaces plain."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")
    return text.strip()


def folded(text: str) -> str:
    return tidy(text).casefold()


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def some_of(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def suggestion(wanted: str, names: Iterable[str]) -> str:
    """The nearest name, or failing that the first few."""
    known = {folded(name): name for name in names}
    if nearest := get_close_matches(folded(wanted), known, 1):
        return f"Did you mean {known[nearest[0]]!r}?"
    return f"There are {some_of(list(known.values()), 20)}"


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """A name matches itself too, though it may hold brackets, as in "mass [g]"."""
    pattern = folded(pattern)
    return [name for name in names if (own := folded(name)) == pattern or fnmatchcase(own, pattern)]


def excluded(
    patterns: list[str], names: Collection[str], may_be_absent: bool, notes: list[str]
) -> set[str]:
    """The names that the patterns match. A plain name that matches none is taken for a slip."""
    found: set[str] = set()
    for pattern in patterns:
        matches = matching(pattern, names)
        if not matches and not may_be_absent and "*" not in pattern:
            raise ValueError(
                f"--exclude {pattern!r} (exclude=) matches nothing. {suggestion(pattern, names)}"
            )
        if not matches:
            notes.append(f"--exclude {pattern!r} matches nothing.")
        found.update(matches)
    return found


class Finder:
    """Finds columns or sheets by name or place. Integers count from 0, and digits from 1."""

    def __init__(self, names: Sequence[str], kind: str) -> None:
        self._names, self._kind = names, kind
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._exact.setdefault(name, []).append(place)
            self._loose.setdefault(folded(name), []).append(place)

    def named(self, name: str) -> list[int]:
        return self._exact.get(name) or self._loose.get(folded(name), [])

    def every(self, wanted: str | int) -> list[int]:
        count = len(self._names)
        if isinstance(wanted, str):
            if found := self.named(wanted):
                return found
            if not (number := re.fullmatch(rf"(?:{self._kind} *)?(-?\d+)", folded(wanted))):
                return []
            place = int(number[1])
            wanted = place if place < 0 else place - 1 if place else count
        return [wanted % count] if -count <= wanted < count else []

    def one(self, wanted: str | int, by_name: bool = False) -> int:
        found = self.named(str(wanted)) if by_name else self.every(wanted)
        if len(found) > 1:
            places = " and ".join(str(place + 1) for place in found)
            raise ValueError(f"the {self._kind}s {places} are all called {wanted!r}. Rename them")
        if found:
            return found[0]
        hint = suggestion(str(wanted), self._names)
        if isinstance(wanted, str) and wanted.isdecimal() and not by_name:
            hint = f"They count from 1 to {len(self._names)}"
        raise ValueError(f"it has no {self._kind} {wanted!r}. {hint}")
