"""The ``pylda`` command. Nothing heavy is imported until the arguments are understood."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module

from pylda._runtime.progress import progress
from pylda._runtime.text import printable
from pylda.cli._arguments import parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    module, _, function = arguments.run.partition(":")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label need not fit the terminal's encoding.
        sys.stdout.reconfigure(encoding=_output_encoding(), errors="backslashreplace")
    try:
        with progress(sys.stderr.isatty()), warnings.catch_warnings():
            warn_once = cache(partial(_say, "warning"))
            warnings.showwarning = lambda message, *_: warn_once(str(message))
            return getattr(import_module(f"pylda.cli.{module}"), function)(arguments) or 0
    except KeyboardInterrupt:
        _say("stopped", "interrupted")
        return 130
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}." if error.filename else error)
    except (ValueError, MemoryError, ImportError) as error:
        _say("error", error)
    return 1


def _output_encoding() -> str | None:
    """Windows gives `> out.csv` a code page that lacks most letters, where `-o` writes UTF-8."""
    return "utf-8" if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING") else None


def _say(kind: str, message: object) -> None:
    print(f"pylda: {kind}: {printable(' '.join(str(message).split()))}", file=sys.stderr)
