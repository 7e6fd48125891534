"""Checks of the estimators' settings."""

from collections.abc import Collection
from numbers import Integral, Real


def is_number(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high


def require_count(name: str, value: object) -> None:
    if not (isinstance(value, Integral) and is_number(value, 1, 2**62)):
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def require_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not (isinstance(value, str | None) and value in choices):
        raise ValueError(f"{name} must be one of {tuple(choices)}, not {value!r}.")
