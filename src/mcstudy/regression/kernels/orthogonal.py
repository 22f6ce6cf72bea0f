"""Orthonormal columns that span a design, on which every fit is well conditioned.

Row 0 of `q` is the constant 1. Each further row starts as the next term and loses its projections
on the earlier rows (Gram–Schmidt, repeated). Powers of x are never formed: the next term is row 1,
which is x in standard units, times the last row (Arnoldi's method). `recurrence[j, :j]` records the
projections and `recurrence[j, j]` the norm, so that the rows can be rebuilt at new points.
"""

import numpy as np

from mcstudy.regression.datasets import (
    COLLINEAR,
    CONSTANT_X,
    DEGREE_TOO_HIGH,
    NOT_FINITE,
    TOO_FEW_POINTS,
    Array,
    Indices,
)
from mcstudy.regression.kernels import kernel, summing_kernel

# Shares of a term's size: what is left of a dependent term, and a projection not worth removing.
DEPENDENT = 1e-13
NEGLIGIBLE = 1e-14


@summing_kernel
def dot(a: Array, b: Array, shares: Array) -> float:
    total = 0.0
    for i in range(a.size):
        total += shares[i] * a[i] * b[i]
    return total


@kernel
def add_multiple(target: Array, factor: float, source: Array) -> None:
    for i in range(target.size):
        target[i] += factor * source[i]


@kernel
def start_row(q: Array, j: int, terms: Array, powers: bool) -> None:
    if j == 0:
        for i in range(q.shape[1]):
            q[0, i] = 1.0
    elif powers and j > 1:
        row, x, last = q[j], q[1], q[j - 1]
        for i in range(row.size):
            row[i] = x[i] * last[i]
    else:
        row, term = q[j], terms[j - 1]
        for i in range(row.size):
            row[i] = term[i]


@kernel
def remove_projections(q: Array, j: int, first: int, shares: Array, recurrence: Array) -> None:
    for k in range(first, j):
        projection = dot(q[j], q[k], shares)
        recurrence[j, k] += projection
        add_multiple(q[j], -projection, q[k])


@summing_kernel
def norm_and_drift(q: Array, j: int, shares: Array) -> tuple[float, float]:
    """Rounding error that builds up in the powers shows against the first two rows."""
    row, second = q[j], q[min(1, j - 1)]
    squares = on_first = on_second = 0.0
    for i in range(row.size):
        weighted = shares[i] * row[i]
        squares += weighted * row[i]
        on_first += weighted
        on_second += weighted * second[i]
    return np.sqrt(squares), abs(on_first) + abs(on_second)


@kernel
def orthonormalize(terms: Array, powers: bool, shares: Array, q: Array, recurrence: Array) -> int:
    """Fill `q` and the zeroed `recurrence`. Returns a failure code, or 0."""
    points = 0
    for i in range(shares.size):
        points += shares[i] > 0
    if points < q.shape[0]:
        return TOO_FEW_POINTS
    for j in range(q.shape[0]):
        start_row(q, j, terms, powers)
        if j == 0:
            continue
        row = q[j]
        size = np.sqrt(dot(row, row, shares))
        if not np.isfinite(size):
            return NOT_FINITE
        # In exact arithmetic a power projects on the last two rows only.
        remove_projections(q, j, max(j - 2, 0) if powers else 0, shares, recurrence)
        norm, drift = norm_and_drift(q, j, shares)
        if drift > NEGLIGIBLE * norm or (j > 1 and not powers):
            remove_projections(q, j, np.int64(0), shares, recurrence)
            norm = np.sqrt(dot(row, row, shares))
        if norm <= DEPENDENT * size:
            if terms.shape[0] > 1:
                return COLLINEAR
            return CONSTANT_X if j == 1 else DEGREE_TOO_HIGH
        recurrence[j, j] = norm
        inverse = 1 / norm
        for i in range(row.size):
            row[i] *= inverse
    return 0


@kernel
def rebuild(terms: Array, powers: bool, recurrence: Array, q: Array) -> None:
    """Fill `q` with the orthonormal functions' values at other points."""
    for j in range(q.shape[0]):
        start_row(q, j, terms, powers)
        if j == 0:
            continue
        row = q[j]
        for k in range(j):
            if recurrence[j, k] != 0:
                add_multiple(row, -recurrence[j, k], q[k])
        inverse = 1 / recurrence[j, j]
        for i in range(row.size):
            row[i] *= inverse


@kernel
def rebuild_all(terms: Array, powers: bool, recurrences: Array, out: Array) -> None:
    for dataset in range(out.shape[0]):
        rebuild(terms[dataset % terms.shape[0]], powers, recurrences[dataset], out[dataset])


@summing_kernel
def add_term(row: Array, coordinate: float, residuals: Array, slack: Array) -> tuple[float, float]:
    """Add one term to a fit. Returns its training and leave-one-out mean squared errors."""
    share, training, left_out = 1 / row.size, 0.0, 0.0
    for i in range(row.size):
        residual = residuals[i] = residuals[i] - coordinate * row[i]
        room = slack[i] = slack[i] - share * row[i] * row[i]
        training += residual * residual
        left_out += (residual / room) ** 2
    return share * training, share * left_out


@kernel
def fit_each_degree(
    terms: Array,
    powers: bool,
    ys: Array,
    shares: Array,
    q: Array,
    work: Array,
    recurrences: Array,
    out: Array,
    codes: Indices,
) -> None:
    """Fill `out` with the coordinates, training errors and leave-one-out errors by degree."""
    residuals, slack = work[0], work[1]  # A point's slack is 1 − its leverage.
    for dataset in range(ys.shape[0]):
        own_terms, y = terms[dataset % terms.shape[0]], ys[dataset]
        codes[dataset] = orthonormalize(own_terms, powers, shares, q, recurrences[dataset])
        if codes[dataset]:
            continue
        for i in range(y.size):
            residuals[i], slack[i] = y[i], 1.0
        for j in range(q.shape[0]):
            coordinate = out[0, dataset, j] = dot(residuals, q[j], shares)
            out[1, dataset, j], out[2, dataset, j] = add_term(q[j], coordinate, residuals, slack)
        if not np.isfinite(out[1, dataset, 0]):
            codes[dataset] = NOT_FINITE


@summing_kernel
def errors_by_degree(
    terms: Array,
    powers: bool,
    ys: Array,
    recurrences: Array,
    coordinates: Array,
    q: Array,
    residuals: Array,
    out: Array,
) -> None:
    for dataset in range(out.shape[0]):
        rebuild(terms[dataset % terms.shape[0]], powers, recurrences[dataset], q)
        y = ys[dataset]
        for i in range(y.size):
            residuals[i] = y[i]
        for j in range(q.shape[0]):
            row, coordinate, total = q[j], coordinates[dataset, j], 0.0
            for i in range(y.size):
                residuals[i] -= coordinate * row[i]
                total += residuals[i] * residuals[i]
            out[dataset, j] = total / y.size
