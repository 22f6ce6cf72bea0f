"""Compiled loops. The public functions import them on first use, as numba is slow to import.

Kernels take C-contiguous, writable float64 arrays, so each compiles once, and they allocate
nothing. numba's cache notices an edit only to the file of the kernel that is called: after editing
a helper, delete the `__pycache__` beside it.
"""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any], reorder: bool = False) -> Any:
    """Compile on first use, and keep the machine code on disk."""
    # Never all of fastmath: the kernels rely on NaN and infinity.
    flags = {"contract", "reassoc", "nsz"} if reorder else {"contract"}
    options: dict[str, Any] = {"fastmath": flags, "error_model": "numpy", "no_cfunc_wrapper": True}
    options["_nrt"] = False  # Nothing is allocated, and counting references costs a fifth.
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the installation nor the user's cache folder is writable.
        return numba.njit(**options)(function)


def summing_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, reorder=True)
