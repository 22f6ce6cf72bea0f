"""State that a study shares with its process, which must not shape its numbers."""

import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np


@contextmanager
def borrowed_global_generators() -> Iterator[None]:
    """They start alike in every process, and the caller gets them back as they were."""
    states = np.random.get_state(), random.getstate()
    # Not a seed that a study would choose, whose draws it would then repeat.
    np.random.seed(1_618_033_988)
    random.seed(1_618_033_988)
    try:
        yield
    finally:
        np.random.set_state(states[0])
        random.setstate(states[1])


@contextmanager
def borrowed_warning_settings() -> Iterator[None]:
    with warnings.catch_warnings(), np.errstate(**np.geterr()):
        yield


@contextmanager
def numba_cache(beside: Path, version: str) -> Iterator[None]:
    """Functions defined here keep their machine code apart from that of other versions.

    numba's own check misses an edit of a helper or constant in another file.
    """
    import numba

    config = vars(numba.config)
    usual = config["CACHE_DIR"]
    config["CACHE_DIR"] = str(Path(usual or beside / "__pycache__", f"numba-{version}"))
    try:
        yield
    finally:
        config["CACHE_DIR"] = usual
