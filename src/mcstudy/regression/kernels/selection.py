"""Weighted quantiles in linear time."""

import numpy as np

from mcstudy.regression.datasets import Array, Indices
from mcstudy.regression.kernels import kernel, summing_kernel


@summing_kernel
def mass_below(values: Array, masses: Array, count: int, pivot: float) -> tuple[float, float]:
    """The mass below the pivot, and the mass up to and including it."""
    below = through = 0.0
    for i in range(count):
        mass = masses[i]
        below += mass if values[i] < pivot else 0.0
        through += mass if values[i] <= pivot else 0.0
    return below, through


@kernel
def keep_beyond(values: Array, masses: Array, count: int, pivot: float, side: float) -> int:
    """Move the values above (side 1) or below (side −1) the pivot to the front, and count them."""
    # Writing every value avoids a branch that the processor would guess wrong half the time.
    kept = np.uint64(0)
    for i in range(count):
        value = values[i]
        values[kept], masses[kept] = value, masses[i]
        kept += np.uint64(side * value > side * pivot)
    return np.int64(kept)  # type: ignore[return-value]


@kernel
def select(
    values: Array, masses: Array, count: int, target: float, total: float, guess: float
) -> float:
    """The least of the first `count` values at which the cumulative mass reaches the target.

    `total`, the rough sum of the masses, and `guess`, which may be NaN, only guide the search.
    Both arrays are overwritten.
    """
    pivot = np.nan
    while count > 0:
        a, b, c = values[count // 6], values[count // 2], values[5 * count // 6]
        low, high = min(a, b), max(a, b)
        pivot = max(low, min(high, c))
        pivot = min(low, c) if target < 0.25 * total else pivot
        pivot = max(high, c) if target > 0.75 * total else pivot
        pivot, guess = pivot if np.isnan(guess) else guess, np.nan
        below, through = mass_below(values, masses, count, pivot)
        if below < target <= through:
            break
        if below >= target:
            side, total = -1.0, below
        else:
            side, total, target = 1.0, total - through, target - through
        count = keep_beyond(values, masses, count, pivot, side)
    return pivot


@kernel
def lowest(scores: Array, values: Array, masses: Array, found: Indices, chosen: Indices) -> None:
    """Fill each row of `chosen` with the positions of the lowest scores, in their given order."""
    n, count = scores.shape[1], chosen.shape[1]
    cutoff = np.nan  # One dataset's cutoff is a good guess at the next one's.
    for dataset in range(scores.shape[0]):
        score, places_for_ties = scores[dataset], count
        for i in range(n):
            values[i], masses[i] = score[i], 1.0
        cutoff = select(values, masses, n, float(count), float(n), cutoff)
        for i in range(n):
            places_for_ties -= score[i] < cutoff
        candidates = np.uint64(0)
        for i in range(n):
            found[candidates] = i
            candidates += np.uint64(score[i] <= cutoff)
        filled = 0
        for position in found[:candidates]:
            tied = score[position] == cutoff
            places_for_ties -= tied
            if not tied or places_for_ties >= 0:
                chosen[dataset, filled] = position
                filled += 1
