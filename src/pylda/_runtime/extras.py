"""Optional dependencies, imported on use."""

from importlib import import_module
from typing import Any


def import_extra(module: str) -> Any:
    """Import ``module``, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise ImportError(f"This needs {package}. Run: pip install {package}") from error
