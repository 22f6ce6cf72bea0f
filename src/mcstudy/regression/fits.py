"""Least squares, exact least absolute deviations and Huber's fit."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mcstudy.errors import InputError
from mcstudy.regression.bases import Basis
from mcstudy.regression.datasets import Array, Datasets, Failure, PerDataset
from mcstudy.regression.design import Design

Loss = Literal["squared", "absolute", "huber"]
HUBER_TUNING = 1.345


@dataclass(frozen=True, repr=False)
class Fit:
    """A fitted model. For a batch, every attribute has a leading axis of datasets."""

    design: Design
    # The fit in the design's orthonormal functions, and its residuals; always with a leading axis.
    coordinates: Array
    batch_residuals: Array
    failure: Failure
    is_least_squares: bool = field(default=False, kw_only=True)

    @cached_property
    def coefficients(self) -> Array:
        """The intercept, then one for each predictor or basis function."""
        return self._unwrap(np.einsum("dj,djt->dt", self.coordinates, self.design.expansions()))

    @property
    def intercept(self) -> PerDataset:
        return self.coefficients.T[0]

    @property
    def slope(self) -> PerDataset:
        """The coefficient of the first predictor or basis function."""
        return self.coefficients.T[1]

    @property
    def residuals(self) -> Array:
        return self._unwrap(self.batch_residuals)

    @cached_property
    def ser(self) -> PerDataset:
        """The root mean square of the residuals, with divisor n."""
        data, residuals = self.design.data, self.batch_residuals
        if (data.weights == 1).all():
            return self._unwrap(np.sqrt(np.vecdot(residuals, residuals) / residuals.shape[1]))
        return self._unwrap(np.sqrt(np.vecdot(residuals * data.shares, residuals)))

    @property
    def absolute_loss(self) -> PerDataset:
        """The sum of the absolute residuals."""
        return self._unwrap(np.vecdot(np.abs(self.batch_residuals), self.design.data.weights))

    @property
    def df(self) -> PerDataset:
        """The number of points less the number of coefficients."""
        points = self.design.data.weights.sum(axis=1)
        return self._unwrap(np.broadcast_to(points - self.design.size, len(self.coordinates)))

    @property
    def standard_errors(self) -> Array:
        """The classical standard errors of least-squares coefficients; NaN if `df` is 0."""
        if not self.is_least_squares:
            raise InputError("Only a least-squares fit has standard errors.")
        spreads = self._unwrap(np.linalg.norm(self.design.expansions(), axis=1))
        return (spreads.T * self.ser / np.sqrt(np.where(self.df > 0, self.df, np.nan))).T

    def predict(self, x: ArrayLike) -> PerDataset:
        """ŷ at new points, which a batch may share. This stays accurate where raw powers cancel."""
        points, shape = self.design.new_points(x)
        values = np.einsum("dj,djn->dn", self.coordinates, self.design.columns(points))
        return self._unwrap(values.reshape(len(values), *shape))

    def __repr__(self) -> str:
        return f"Fit(coefficients={self.coefficients}, ser={self.ser})"

    def _unwrap(self, values: Array) -> PerDataset:
        return self.design.data.unwrap(values)


def least_squares(
    x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None, *, basis: Basis | None = None
) -> Fit:
    """Minimise the sum of squared residuals."""
    return fit_datasets(Datasets.of(x, y, weights), basis, "squared")


def least_absolute(
    x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None, *, basis: Basis | None = None
) -> Fit:
    """Minimise the sum of absolute residuals exactly. If several fits do, give one of them."""
    return fit_datasets(Datasets.of(x, y, weights), basis, "absolute")


def huber(
    x: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    basis: Basis | None = None,
    tuning: float = HUBER_TUNING,
) -> Fit:
    """Huber's M-estimate: squared loss within `tuning` scales of the fit, absolute loss beyond.

    The scale is the median absolute residual over 0.6745, and is estimated along with the fit.
    """
    if not tuning > 0:
        raise InputError(f"Huber's tuning constant must be positive, not {tuning}.")
    return fit_datasets(Datasets.of(x, y, weights), basis, "huber", tuning)


def fit_datasets(
    data: Datasets, basis: Basis | None, loss: Loss, tuning: float = HUBER_TUNING
) -> Fit:
    design = Design.of(data, basis)
    from mcstudy.regression.kernels.fits import ABSOLUTE, HUBER, SQUARED, fit_all

    (datasets, n), p = data.y.shape, design.size
    solvers = {"squared": (SQUARED, 0), "absolute": (ABSOLUTE, 4), "huber": (HUBER, 2)}
    (code, work_rows), jitter = solvers[loss], _jitter(n if loss == "absolute" else 0)
    work = np.empty((p, n)), np.empty((work_rows, n)), np.empty((p + 1, p)), np.empty(p, np.int64)
    results = design.recurrences, np.zeros((datasets, p)), np.empty((datasets, n))
    codes = np.zeros(datasets, np.int64)
    problem = design.terms(data.x), design.powers, data.y, data.shares
    fit_all(*problem, code, float(tuning), jitter, *work, *results, codes)
    failure = data.failure(codes, p, *results)
    return Fit(design, *results[1:], failure, is_least_squares=loss == "squared")


@lru_cache(maxsize=2)
def _jitter(n: int) -> Array:
    """Fixed numbers that follow no pattern which a design could share."""
    return np.sin(np.arange(1.0, n + 1) ** 1.25)
