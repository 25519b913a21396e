"""Numba compilation with a disk cache where one is writable."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def jit_compile(function: Callable | None = None, /, **options: Any) -> Any:
    """Apply `numba.njit` with `options`, caching the machine code if a directory is writable."""
    if function is None:
        return partial(jit_compile, **options)
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # the package directory and the home directory are both read-only
        return numba.njit(function, **options)
