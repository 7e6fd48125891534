"""Who is in each photograph, from where it lies or what it is called."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pylda.datasets.names import some_of

#: A photograph's folders, and last its name without the ending of its format.
Place = tuple[str, ...]

_NUMBER_AT_END = r"([ _.-]\d{6,})*[ _.-]+\(?\d+\)?$"
# What else may follow the person, from the surest sign to the least. These must give most files
# company, or they split "Ann_Lee".
_ENDINGS = [r"\..*$", r"[ _-][^ _-]*$", r"[ _-].*$", r"\d+$"]
_NUMBER_AT_START = re.compile(r"(\d+)([ _.-]+)([^\W\d_].*)")
_FIRST_WORD = re.compile(r"([^ _-]+)([ _-])(\D{2,})")
_CAMERA_NAME = re.compile(r"(?i)(_?(img|image|dsc[nf]?|pxl|p|photo|pic|frame)(?![a-z]))?[\d\W_]*")
_SPLIT = re.compile(
    r"(?i)(.*[ _.-])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev)([ _.-]?set|[ _.-].*|\d*)"
)


class UnclearPeopleError(ValueError):
    """The names can be read in more than one way."""


class People(NamedTuple):
    #: For each photograph. One that lies outside the people's folders has none.
    names: list[str | None]
    source: str


def _shown(names: Iterable[str]) -> str:
    return some_of(list(dict.fromkeys(names)), 3)


def _unclear(*readings: tuple[Iterable[str], str]) -> UnclearPeopleError:
    options = (f"{_shown(names)} (--label '{pattern}')" for names, pattern in readings)
    return UnclearPeopleError(
        f"the classes could be {' or '.join(options)}. Pass one of these (label= in Python)"
    )


def people_by_pattern(places: list[Place], pattern: str) -> People:
    """``{}`` marks the person, ``*`` any text and ``#`` a number. Slashes reach into folders."""
    if pattern.count("{}") != 1:
        raise ValueError(
            "photographs have no columns for --label (label=). Give a pattern in which {} marks "
            "the person, such as '{}_*' for ann_smile.png or '{}/*' for ann/1.png"
        )
    parts = map(re.escape, pattern.split("{}"))
    before, after = (p.replace(r"\*", "[^/]*?").replace(r"\#", r"\(?\d+\)?") for p in parts)
    form, depth = re.compile(f"{before}([^/]+?){after}"), pattern.count("/") + 1
    names: list[str | None] = []
    for place in places:
        if not (match := form.fullmatch("/".join(place[-depth:]))):
            raise ValueError(
                f"{'/'.join(place)} does not match --label {pattern!r}. Change the pattern, or "
                "leave the file out with --exclude (exclude=)"
            )
        names.append(match[1])
    return People(names, f"the pattern {pattern!r}")


def people_in_folders(places: list[Place], folder: str | None) -> People:
    """The people in the photographs under one folder, which is called ``folder``."""
    while all(len(place) > 1 and place[0] == places[0][0] for place in places):
        # Archives unpack into a folder that holds nothing but the real one.
        folder, places = places[0][0], [place[1:] for place in places]
    nested = [place for place in places if len(place) > 1]
    if len({place[0] for place in nested}) > 1 and 2 * len(nested) >= len(places):
        _require_one_reading(nested, are_given=False)
        return People([p[0] if len(p) > 1 else None for p in places], "the folders' names")
    stems = [place[0] for place in places if len(place) == 1]
    is_unnamed = folder and all(map(_CAMERA_NAME.fullmatch, stems))
    names = _from_names(stems)
    is_lettered = len({re.sub(r"[\d\W_]", "", name).casefold() for name in names}) > 1
    is_unnamed = is_unnamed and (is_lettered or all(stem.isdigit() for stem in stems))
    source = "the files' names"
    if folder and (is_unnamed or len(set(names)) == 1):
        names, source = [folder] * len(stems), "the folder's name"
    spellings: dict[str, str] = {}
    found = (spellings.setdefault(name.casefold(), name) for name in names)
    return People([next(found) if len(place) == 1 else None for place in places], source)


def people_in_given_folders(places: list[Place]) -> People:
    """Each folder that was named is a person, unless all are splits that hold the people."""
    nested = [place for place in places if len(place) > 1]
    if all(len(place) > 2 and _SPLIT.fullmatch(place[0]) for place in nested):
        # An archive may unpack as seg_train/seg_train/forest.
        places = [p[2:] if len(p) > 3 and p[0] == p[1] else p[1:] for p in places]
    else:
        _require_one_reading(nested, are_given=True)
    return People([p[0] if len(p) > 1 else None for p in places], "the folders' names")


def _require_one_reading(places: list[Place], are_given: bool) -> None:
    tops = list(dict.fromkeys(place[0] for place in places))
    deep = [place for place in places if len(place) > 2]
    if sum(bool(_SPLIT.fullmatch(top)) for top in tops) > max(1, len(tops) / 2):
        raise UnclearPeopleError(
            f"the folders {some_of(tops)} look like splits, not classes. Load one of them; pylda "
            "evaluate takes the other with --test. To join them, pass --label '{}/*' (label=)"
        )
    homes = defaultdict(set)
    for place in deep:
        homes[place[-2]].add(place[0])
    shared = sum(len(each) > 1 for each in homes.values())
    holds_people = are_given and len(homes) > len(tops)
    if 2 * len(deep) > len(places) and (holds_people or shared > max(1, len(homes) / 2)):
        raise _unclear((tops, "{}" + "/*" * (len(deep[0]) - 1)), (homes, "{}/*"))


def _are_grouped(names: list[str]) -> bool:
    sizes = Counter(name.casefold() for name in names)
    return len(sizes) > 1 and sum(size for size in sizes.values() if size > 1) > 0.75 * len(names)


def _from_names(stems: list[str]) -> list[str]:
    parts = [match for stem in stems if (match := _NUMBER_AT_START.fullmatch(stem))]
    if len(parts) == len(stems) > 1:
        numbers, rests = [part[1] for part in parts], [part[3] for part in parts]
        if len(set(numbers)) == len(numbers):
            return _from_names(rests) if any(map(str.isdigit, "".join(rests))) else rests
        gap = parts[0][2]
        raise _unclear((numbers, f"{{}}{gap}*"), (rests, f"*{gap}{{}}"))
    names = [re.sub(_NUMBER_AT_END, "", stem) or stem for stem in stems]
    if sum(map(str.__ne__, names, stems, strict=True)) > len(stems) / 2:
        _require_whole_names(names)
        return names
    for ending in _ENDINGS:
        if _are_grouped(names := [re.sub(ending, "", stem) or stem for stem in stems]):
            return names
    return stems


def _require_whole_names(names: list[str]) -> None:
    """alice_happy and alice_sad may be one person. Ann_Lee and Ann_Wu, with capitals, are two."""
    distinct = {name.casefold(): name for name in reversed(names)}.values()
    parts = [match for name in distinct if (match := _FIRST_WORD.fullmatch(name))][::-1]
    firsts = Counter(part[1].casefold() for part in parts)
    rests = Counter(part[3].casefold() for part in parts)
    doubtful = [
        part
        for part in parts
        if firsts[part[1].casefold()] > 1 and (rests[part[3].casefold()] > 1 or part[3].islower())
    ]
    if 2 * len(doubtful) > len(distinct):
        gap = doubtful[0][2]
        raise _unclear(
            ((part[1] for part in doubtful), f"{{}}{gap}*"),
            ((part[0] for part in doubtful), f"{{}}{gap}#"),
        )
