"""The loop over a batch that least squares, least absolute deviations and Huber's fit share."""

import numpy as np

from mcstudy.regression.datasets import NOT_FINITE, Array, Indices
from mcstudy.regression.kernels import kernel
from mcstudy.regression.kernels.absolute import descend
from mcstudy.regression.kernels.huber import reweight
from mcstudy.regression.kernels.orthogonal import add_multiple, dot, orthonormalize

SQUARED, ABSOLUTE, HUBER = range(3)


@kernel
def fit_all(
    terms: Array,
    powers: bool,
    ys: Array,
    all_shares: Array,
    loss: int,
    tuning: float,
    jitter: Array,
    q: Array,
    work: Array,
    square: Array,
    anchors: Indices,
    recurrences: Array,
    all_coordinates: Array,
    all_residuals: Array,
    codes: Indices,
) -> None:
    for dataset in range(ys.shape[0]):
        y, shares = ys[dataset], all_shares[dataset % all_shares.shape[0]]
        coordinates, residuals = all_coordinates[dataset], all_residuals[dataset]
        own_terms = terms[dataset % terms.shape[0]]
        code = orthonormalize(own_terms, powers, shares, q, recurrences[dataset])
        if not code and not np.isfinite(dot(y, y, shares)):
            code = NOT_FINITE
        if not code:
            for i in range(y.size):
                residuals[i] = y[i]
            for j in range(q.shape[0]):
                coordinates[j] = dot(residuals, q[j], shares)
                add_multiple(residuals, -coordinates[j], q[j])
        if not code and loss == ABSOLUTE:
            code = descend(q, y, shares, jitter, work, square, anchors, coordinates, residuals)
        if not code and loss == HUBER:
            code = reweight(q, shares, tuning, work, square, coordinates, residuals)
        codes[dataset] = code
