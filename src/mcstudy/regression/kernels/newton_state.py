"""What Newton's method works on for one dataset: how it starts, and the results that it leaves."""

from typing import NamedTuple

import numpy as np

from mcstudy.regression.datasets import Array, Indices
from mcstudy.regression.failures import (
    COLLINEAR,
    CONSTANT_AT_RISK,
    CONSTANT_X,
    NOT_FINITE,
    TOO_FEW_POINTS,
)
from mcstudy.regression.kernels import helper
from mcstudy.regression.kernels.vectors import fill, inner

RUNNING = -1


class Work(NamedTuple):
    """The arrays for one dataset's fit. The points in use come first, and zeros follow them."""

    rows: Indices  # where each point in use is in the data
    terms: Array  # (coefficients, points), less their centres
    centres: Array
    columns: Array
    scores: Array
    curvatures: Array
    predictor: Array
    change: Array  # of the predictor
    coefficients: Array
    step: Array
    sizes: Array  # (coefficients, 2): see sizes_before_cancelling in newton.py
    expansion: Array  # [j, k] is the coefficient of column k in orthonormal column j


def allocate(p: int, n: int) -> Work:
    padded = -(-n // 32) * 32  # Vector loops are slow on a remainder.
    return Work(
        rows=np.empty(n, np.int64),
        terms=np.empty((p, padded)),
        centres=np.empty(p),
        columns=np.empty((p, padded)),
        scores=np.empty(padded),
        curvatures=np.empty(padded),
        predictor=np.empty(padded),
        change=np.empty(padded),
        coefficients=np.empty(p),
        step=np.empty(p),
        sizes=np.empty((p, 2)),
        expansion=np.empty((p, p)),
    )


class Progress(NamedTuple):
    code: int
    steps: int
    short_steps: int
    # Of the last step: its reach, the share of it that is being tried, and the slope at its start.
    reach: float
    share: float
    slope: float


@helper
def gather(values: Array, rows: Indices, term: Array) -> float:
    """Fill `term` with the rows' values less a centre, which is returned; NaN if one is unusable.

    The centre is the point of their range nearest 0: it takes an offset away, and costs no digits.
    """
    low = np.inf
    high = -np.inf
    for i in range(rows.size):
        value = values[np.uint64(rows[i])]
        low = min(low, value)
        high = max(high, value)
        term[i] = value
    if not np.isfinite(inner(term[: rows.size], term)):
        return np.nan
    centre = min(max(0.0, low), high)
    for i in range(rows.size):
        term[i] -= centre
    return centre


@helper
def start(work: Work, x: Array, count: int, intercept: float) -> Progress:
    """Take the first `count` of `work.rows`. There is an intercept if x leaves a term for one."""
    p = work.terms.shape[0]
    first = p - x.shape[0]
    code = RUNNING if count >= p else TOO_FEW_POINTS
    for j in range(p):
        if j < first:
            fill(work.terms[j, :count], 1.0)
            work.centres[j] = 0.0
            work.coefficients[j] = intercept
        else:
            work.centres[j] = gather(x[j - first], work.rows[:count], work.terms[j])
            work.coefficients[j] = 0.0
        if np.isnan(work.centres[j]):
            code = NOT_FINITE
        fill(work.terms[j, count:], 0.0)
        fill(work.columns[j, count:], 0.0)
    fill(work.scores[count:], 0.0)
    fill(work.curvatures[count:], 0.0)
    fill(work.predictor, intercept)
    fill(work.step, 0.0)
    return Progress(code, 0, 0, 0.0, 0.0, 0.0)


@helper
def finish(work: Work, x: Array, code: int, coefficients: Array, standard_errors: Array) -> int:
    """Fill in the results, for x as it was given. Returns a failure code, or 0."""
    p = coefficients.size
    if code == COLLINEAR and x.shape[0] == 1:
        return CONSTANT_X if p > 1 else CONSTANT_AT_RISK  # only Cox's model has no intercept
    for j in range(p):
        coefficients[j] = work.coefficients[j] + work.step[j]
    if p > x.shape[0]:
        coefficients[0] -= inner(coefficients, work.centres)
        for j in range(p):
            work.expansion[j, 0] -= inner(work.expansion[j], work.centres)
    for k in range(p):
        variance = 0.0
        for j in range(p):
            variance += work.expansion[j, k] * work.expansion[j, k]
        standard_errors[k] = np.sqrt(variance)
    return code
