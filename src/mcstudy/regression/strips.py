"""Vertical strips of a scatter plot: the graph of averages, and how well the SER describes each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mcstudy.errors import InputError
from mcstudy.regression.datasets import Array, as_array
from mcstudy.regression.fits import Fit

# What the kernel sums in each strip. Counts alone are quicker, so they come first.
_MISSES, _HITS, _X, _Y, _RESIDUAL, _SQUARED_RESIDUAL = range(6)


@dataclass(frozen=True)
class Strips:
    """Each attribute has a last axis of strips. An empty strip has 0 points and NaN averages."""

    fit: Fit
    edges: Array
    k: float

    @property
    def numbers(self) -> range:
        """1, 2, ... from left to right."""
        return range(1, self.edges.size + 2)

    @property
    def points(self) -> Array:
        return self._counts[..., _MISSES] + self.hits

    @property
    def hits(self) -> Array:
        """The number of points within k SER of the fit."""
        return self._counts[..., _HITS]

    @property
    def coverage(self) -> Array:
        return self._per_point(self.hits)

    @property
    def mean_x(self) -> Array:
        return self._average(_X)

    @property
    def mean_y(self) -> Array:
        """Against `mean_x`, this is the graph of averages."""
        return self._average(_Y)

    @property
    def mean_residual(self) -> Array:
        return self._average(_RESIDUAL)

    @property
    def sd(self) -> Array:
        """The SD of the residuals, which is that of y where a strip has a single x."""
        return np.sqrt(np.maximum(self._average(_SQUARED_RESIDUAL) - self.mean_residual**2, 0.0))

    def _average(self, column: int) -> Array:
        return self._per_point(self._moments[..., column])

    def _per_point(self, totals: Array) -> Array:
        return totals / np.where(self.points > 0, self.points, np.nan)

    @cached_property
    def _counts(self) -> Array:
        return self._sums(_HITS + 1)

    @cached_property
    def _moments(self) -> Array:
        return self._sums(_SQUARED_RESIDUAL + 1)

    def _sums(self, columns: int) -> Array:
        from mcstudy.regression.kernels.moments import strip_sums

        fit, data = self.fit, self.fit.design.data
        datasets, n = data.y.shape
        # The allowance keeps points that lie on the band's edge inside it, whatever the rounding.
        bands = self.k * (1 + 1e-12) * fit.ser + 1e-15 * np.abs(fit.coordinates).sum(axis=1)
        sums = np.zeros((datasets, self.edges.size + 1, columns))
        points = data.only_x, data.y, fit.batch_residuals, data.weights
        strip_sums(*points, bands, self.edges, np.empty(n, np.int64), sums)
        if fit.failure is not None:
            sums[fit.failure != ""] = np.nan
        return data.unwrap(sums)


def strips(fit: Fit, edges: ArrayLike, k: float = 1.0) -> Strips:
    """Cut a fit's data at the edges. The outer strips are open; a point on an edge goes right."""
    edges = as_array(edges, "edges")
    if edges.ndim != 1 or not (edges[1:] > edges[:-1]).all() or np.isnan(edges).any():
        raise InputError("The strips' edges must be a list of increasing numbers.")
    if not k > 0:
        raise InputError(f"k, the half-width of the band in SERs, must be positive, not {k}.")
    return Strips(fit, edges, k)


def strip_edges(x: ArrayLike, count: int = 10, weights: ArrayLike | None = None) -> Array:
    """Edges for up to `count` strips with about equal numbers of points, never splitting a tie.

    If x has no more than `count` distinct values, each gets a strip.
    """
    if count < 1:
        raise InputError(f"There must be at least one strip, not {count}.")
    values, positions = np.unique(as_array(x, "x"), return_inverse=True)
    totals = np.bincount(positions, None if weights is None else as_array(weights, "weights"))
    values, totals = values[totals > 0], totals[totals > 0]
    gaps = (values[1:] + values[:-1]) / 2
    if values.size <= count:
        return gaps
    share_below_gap = np.cumsum(totals)[:-1] / totals.sum()
    nearest = np.interp(np.arange(1, count) / count, share_below_gap, np.arange(gaps.size))
    return gaps[np.unique(np.rint(nearest).astype(int))]
