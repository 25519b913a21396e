"""Validation of the Python API's arguments. An invalid one raises `InputError`."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from anthropometry.core.errors import InputError


def is_empty(value: object) -> bool:
    """Return whether `value` is None, NaN, `pandas.NA` or a blank string."""
    if isinstance(value, str):
        return not value.strip()
    is_nan = isinstance(value, Real) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"


def to_path(name: str, value: object) -> Path:
    """Convert `value`, the argument called `name`, to a path."""
    if not isinstance(value, str | PathLike) or value == "" or "\0" in str(value):
        raise InputError(f"{name} must be a path, not {value!r}.")
    return Path(value)


def to_list(name: str, value: Any, kinds: tuple[type, ...] = (str,)) -> list:
    """Convert None, one value or an iterable to a list of instances of `kinds`."""
    if isinstance(value, kinds):
        return [value] if value else []
    items = list(value) if isinstance(value, Iterable) else [] if is_empty(value) else [value]
    if not all(isinstance(item, kinds) for item in items):
        raise InputError(f"{name} must be a name or a list of names, not {value!r}.")
    return items


def to_text(name: str, value: object) -> str | None:
    """Return `value` if it is a string, or None if it is empty."""
    if is_empty(value):
        return None
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}.")
    return value


def to_count(name: str, value: Any) -> int | None:
    """Return `value` as a positive integer, or None if it is None."""
    if value is not None and (not isinstance(value, Integral) or int(value) < 1):
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")
    return None if value is None else int(value)
