"""Compile a loop with numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """The machine code is cached on disk, beside the source or else in the user's cache folder.

    Where neither can be written, as in a read-only container, each process compiles anew.
    The cache misses a change to a constant in another file: after one, delete `__pycache__`.
    """
    try:
        return njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # numba found no folder to write to
        return njit(nogil=True, **options)(function)
