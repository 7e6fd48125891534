"""The commands and their options."""

import argparse
import csv
from typing import NoReturn

from pylda._runtime.text import printable

METHODS = ("lda", "lda-cv", "fisherfaces", "classic", "eigenfaces")
_DATA = "a table, a file of arrays or a folder of photographs"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pylda: error: {printable(message)}. See {self.prog} --help.\n")


def count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) < 1 << 31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def size(text: str) -> tuple[int, int]:
    sides = text.lower().replace("×", "x").split("x")
    if len(sides) != 2:
        raise argparse.ArgumentTypeError(f"{text!r} is not a width and height such as 92x112")
    return count(sides[0]), count(sides[1])


def shrinkage(text: str) -> float | str:
    """A number, or the name of a rule, which the model checks."""
    return text if text.isidentifier() else float(text)


def names(text: str) -> list[str]:
    """As a line of CSV, so that a name in double quotes may hold a comma."""
    return next(csv.reader([text.replace("\n", " ").replace("\r", " ")], skipinitialspace=True))


def folds(text: str) -> int | str:
    return text if text == "loo" else count(text)


def _reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the data").add_argument
    add("--label", metavar="NAME", help="the column (from 1) or variable that holds the labels")
    add("--labels", metavar="FILE", help="a separate file of labels")
    add("--images-per-person", type=count, metavar="N", help="label consecutive runs of N rows")
    add("--size", type=size, metavar="WxH", help="resize photographs")
    add(
        "--exclude", action="append", default=[], metavar="PATTERN", help="files or columns to skip"
    )
    add(
        "--columns",
        action="extend",
        type=names,
        metavar="A,B,…",
        help="a table's features, by name, pattern or place",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or place (from 1)")
    add("--encoding", metavar="NAME", help="that of a text file which is not UTF-8, such as cp1252")
    add("--decimal", choices=".,", metavar="MARK", help="a table's decimal mark, . or ,")


def _modelling(command: argparse.ArgumentParser, faces: bool = True) -> None:
    add = command.add_argument_group("the model").add_argument
    methods, default = (
        (METHODS, "fisherfaces on images, else lda") if faces else (METHODS[:2], "lda")
    )
    add("--method", choices=methods, default=None if faces else "lda", help=f"default: {default}")
    add("--components", type=count, metavar="K", help="the number of axes")
    add("--shrinkage", type=shrinkage, metavar="A", help="for lda: from 0 to 1, or auto")
    add("--priors", metavar="P", help="for lda: equal, or 0.7,0.3 by class, or ill=0.3,well=0.7")
    if faces:
        add(
            "--features",
            choices=("auto", "gabor", "pixels"),
            help="what fisherfaces compares (default: gabor on images)",
        )


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="pylda", description="Fisher's linear discriminant analysis.")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: str, summary: str, reads: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        if reads:
            _reading(sub)
        return sub

    sub = command("demo", "_demo:demo", "fit, check and time LDA on bundled digits", reads=False)
    sub.add_argument("--plots", metavar="DIR", help="save figures here")

    sub = command("evaluate", "_evaluate:evaluate", "measure accuracy on held-out rows")
    sub.add_argument("data", metavar="DATA", help=_DATA)
    sub.add_argument("--plots", metavar="DIR", help="save figures here")
    add = sub.add_argument_group("the split (default: 5 folds)").add_argument
    add("--train-per-class", type=count, metavar="N", help="train on each class's first N rows")
    add("--splits", type=count, metavar="S", help="S random splits: N rows per class, or 3/4")
    add("--folds", type=folds, metavar="K", help="K stratified folds, or loo to leave one out")
    add("--groups", metavar="COLUMN", help="keep the rows that share this column in one fold")
    add("--test", metavar="DATA", help="train on all of DATA and test on this")
    add("--test-labels", metavar="FILE", help="a separate file of labels for --test")
    add("--seed", type=int, default=0, help="for all that is drawn at random (default: 0)")
    add = sub.add_argument_group("further tests").add_argument
    add("--permutations", type=count, metavar="N", help="a p-value, from N shuffles of the labels")
    add("--strangers", type=count, metavar="N", help="for faces: keep N people out of training")
    add("--false-reject-rate", type=float, metavar="R", help="for --strangers (default: 0.05)")
    _modelling(sub)

    sub = command("fit", "_training:fit", "fit a model and save it")
    sub.add_argument("data", nargs="+", metavar="DATA", help=f"{_DATA}; or several shards")
    sub.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    sub.add_argument("--resumable", action="store_true", help="keep what enroll needs")
    sub.add_argument("--false-reject-rate", type=float, metavar="R", help="turn strangers away")
    _modelling(sub)

    sub = command(
        "scatter", "_training:scatter", "save the statistics of a shard, for fit to merge"
    )
    sub.add_argument("data", nargs="+", metavar="DATA", help=_DATA)
    sub.add_argument("-o", "--output", required=True, metavar="FILE", help="the file to write")

    sub = command("enroll", "_training:enroll", "add to a resumable model, or remove a person")
    sub.add_argument("model", metavar="MODEL")
    sub.add_argument("data", nargs="*", metavar="DATA", help="photographs, or more rows")
    sub.add_argument("--name", help="who is in all these photographs")
    sub.add_argument("--remove", action="append", default=[], metavar="NAME", help="forget someone")
    sub.add_argument("-o", "--output", metavar="MODEL", help="write here, not over MODEL")

    for name, summary in [
        ("predict", "classify rows or faces"),
        ("transform", "project onto axes"),
    ]:
        sub = command(name, f"_applying:{name}", summary)
        sub.add_argument("model", metavar="MODEL")
        sub.add_argument("data", nargs="+", metavar="DATA", help=f"photographs, or {_DATA}")
        sub.add_argument("-o", "--output", metavar="CSV", help="write here, not to the terminal")
        if name == "predict":
            sub.add_argument("--top", type=count, metavar="N", help="also list the N best classes")
            sub.add_argument(
                "--typicality",
                action="store_true",
                help="add how typical each row is of its predicted class, from 0 to 1",
            )

    sub = command("report", "_checking:report", "print the statistician's summary")
    sub.add_argument("source", metavar="DATA", help=f"{_DATA}; or a model or shard file")
    _modelling(sub, faces=False)

    sub = command("validate", "_checking:validate", "compare with the NumPy reference")
    sub.add_argument("model", nargs="?", metavar="MODEL", help="default: fit one now")
    sub.add_argument("data", metavar="DATA", help="the rows that it was fitted on")
    _modelling(sub, faces=False)
    return root
