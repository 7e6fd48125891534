"""Where results go: the terminal, files and figures."""

import errno
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from pylda._files.storage import replacing
from pylda._runtime.extras import import_extra
from pylda._runtime.text import printable
from pylda.cli._models import is_model_file
from pylda.datasets import names


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def some_of(items: Sequence[object]) -> str:
    return names.some_of(list(map(str, items[:5])), 4)


def require_replaceable(output: str, by_model: bool, *inputs: str | None) -> None:
    """A slip of ``-o`` must not cost data: a model replaces only a model, and text only text."""
    path = Path(output)
    if not path.is_file() or not path.stat().st_size:
        return
    if any(each and Path(each).exists() and path.samefile(each) for each in inputs):
        raise ValueError(f"{output} is also an input. Write to another file.")
    is_text = path.suffix.lower() in ("", ".csv", ".tsv", ".txt", ".json")
    if is_model_file(output) != by_model or not (by_model or is_text):
        kind = "a model" if by_model else "a text file"
        raise ValueError(f"{output} exists and is not {kind}. Remove it, or write to another file.")


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """A reader such as `head` may stop early. That ends the output, but not the command."""
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        # Windows calls a write to a closed pipe an invalid argument.
        is_closed = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
        if not (is_closed or isinstance(error, BrokenPipeError)):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show(arguments: Namespace, result: Mapping[str, object], text: object) -> None:
    with standard_output() as file:
        print(json.dumps(result) if arguments.json else text, file=file)


def figure_folder(arguments: Namespace) -> Path | None:
    """The folder for ``--plots``, made before the work so that a mistake costs no time."""
    if arguments.plots is None:
        return None
    if "data" in arguments and Path(arguments.plots).resolve().is_relative_to(
        Path(arguments.data).resolve()
    ):
        raise ValueError("Figures inside DATA would be read as photographs. Save them elsewhere.")
    import_extra("matplotlib").use("agg")
    Path(arguments.plots).mkdir(parents=True, exist_ok=True)
    return Path(arguments.plots)


def save_figures(folder: Path, figures: Mapping[str, Callable[[], Any]]) -> None:
    for name, draw in figures.items():
        figure = np.ravel(draw())[0].figure
        with replacing(folder / f"{name}.png") as file:
            figure.savefig(file, dpi=110, format="png")
        import_extra("matplotlib.pyplot").close(figure)
    note(f"Saved {len(figures)} figures in {folder}")
