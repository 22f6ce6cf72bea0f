"""Weighted sums over whole datasets and over vertical strips."""

import numpy as np

from mcstudy.regression.datasets import (
    CONSTANT_X,
    CONSTANT_Y,
    NOT_FINITE,
    TOO_FEW_POINTS,
    Array,
    Indices,
)
from mcstudy.regression.kernels import kernel, summing_kernel

# A spread this small beside the mean is rounding error.
CONSTANT = 1e-15


@summing_kernel
def central_sums(
    x: Array, y: Array, shares: Array, centre_x: float, centre_y: float
) -> tuple[float, float, float, float, float]:
    sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0.0
    for i in range(x.size):
        dx, dy = x[i] - centre_x, y[i] - centre_y
        share_x, share_y = shares[i] * dx, shares[i] * dy
        sum_x += share_x
        sum_y += share_y
        sum_xx += share_x * dx
        sum_yy += share_y * dy
        sum_xy += share_x * dy
    return sum_x, sum_y, sum_xx, sum_yy, sum_xy


@kernel
def five_statistics(xs: Array, ys: Array, all_shares: Array, out: Array, codes: Indices) -> None:
    for dataset in range(ys.shape[0]):
        x, y = xs[dataset % xs.shape[0]], ys[dataset]
        shares = all_shares[dataset % all_shares.shape[0]]
        mean_x, mean_y, _, _, _ = central_sums(x, y, shares, 0.0, 0.0)
        dx, dy, xx, yy, xy = central_sums(x, y, shares, mean_x, mean_y)
        sd_x, sd_y = np.sqrt(max(xx - dx * dx, 0.0)), np.sqrt(max(yy - dy * dy, 0.0))
        out[0, dataset], out[1, dataset] = mean_x + dx, sd_x
        out[2, dataset], out[3, dataset] = mean_y + dy, sd_y
        out[4, dataset] = min(max((xy - dx * dy) / (sd_x * sd_y), -1.0), 1.0)
        if not np.isfinite(xx + yy):
            codes[dataset] = NOT_FINITE
        elif sd_x <= CONSTANT * abs(mean_x):
            points = 0
            for i in range(shares.size):
                points += shares[i] > 0
            codes[dataset] = TOO_FEW_POINTS if points < 2 else CONSTANT_X
        elif sd_y <= CONSTANT * abs(mean_y):
            codes[dataset] = CONSTANT_Y


@kernel
def strip_sums(
    xs: Array,
    ys: Array,
    all_residuals: Array,
    all_weights: Array,
    bands: Array,
    edges: Array,
    strip: Indices,
    out: Array,
) -> None:
    """Add up in `out[dataset, strip]` the weight outside the band and inside it.

    If `out` has room, the weighted x, y, residual and squared residual follow.
    """
    width = out.shape[2]
    for dataset in range(ys.shape[0]):
        x, y, residuals = xs[dataset % xs.shape[0]], ys[dataset], all_residuals[dataset]
        weights, sums = all_weights[dataset % all_weights.shape[0]], out[dataset]
        band = bands[dataset]
        for i in range(x.size):
            strip[i] = 0
        # Vector comparisons with every edge beat a binary search up to hundreds of strips.
        for edge in edges:
            for i in range(x.size):
                strip[i] += x[i] >= edge
        for i in range(x.size):
            sums[np.uint64(strip[i]), np.uint64(abs(residuals[i]) <= band)] += weights[i]
        for i in range(x.size if width > 2 else 0):
            row, weight, residual = np.uint64(strip[i]), weights[i], residuals[i]
            sums[row, 2] += weight * x[i]
            sums[row, 3] += weight * y[i]
            sums[row, 4] += weight * residual
            sums[row, 5] += weight * residual * residual
