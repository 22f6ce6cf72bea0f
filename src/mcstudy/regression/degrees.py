"""Least-squares fits of every degree at once, and the criteria that choose among them."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from mcstudy.errors import InputError, suggest
from mcstudy.regression.bases import Basis
from mcstudy.regression.datasets import Array, Datasets, Failure, Indices, PerDataset
from mcstudy.regression.design import Design

Criterion = Literal["loocv", "aic", "bic"]


@dataclass(frozen=True, repr=False)
class FitsByDegree:
    """The fits on a basis's first 0, 1, 2, ... terms. Errors have a last axis of degrees."""

    design: Design
    coordinates: Array
    training_mse: Array
    # The mean squared error of predicting each point from the others.
    loocv: Array
    failure: Failure

    @property
    def degrees(self) -> Indices:
        return np.arange(self.design.size)

    @property
    def aic(self) -> Array:
        """n·log(training MSE) + 2·coefficients."""
        return self._penalised(2.0)

    @property
    def bic(self) -> Array:
        """n·log(training MSE) + log(n)·coefficients."""
        return self._penalised(np.log(self._points))

    def best_degree(self, criterion: Criterion) -> PerDataset:
        """The degree that minimises the criterion. One that interpolates is never chosen."""
        if criterion not in (known := get_args(Criterion)):
            raise InputError(f"There is no criterion '{criterion}'. {suggest(criterion, known)}")
        scores = getattr(self, criterion)
        best = np.where(np.isnan(scores), np.inf, scores).argmin(axis=-1)
        return best if self.failure is None else np.where(self.failure == "", best, np.nan)

    def test_mse(self, x: ArrayLike, y: ArrayLike) -> Array:
        """The mean squared error of each fit on new points."""
        from mcstudy.regression.kernels.orthogonal import errors_by_degree

        design, test = self.design, Datasets.of(x, y)
        datasets, n = test.y.shape
        if datasets != len(self.coordinates):
            raise InputError(f"There are {len(self.coordinates)} fits and {datasets} test sets.")
        errors = np.empty_like(self.coordinates)
        problem = design.terms(test.x), design.powers, test.y
        work = np.empty((design.size, n)), np.empty(n)
        errors_by_degree(*problem, design.recurrences, self.coordinates, *work, errors)
        return design.data.unwrap(errors)

    def predict(self, x: ArrayLike) -> Array:
        """ŷ at new points, as (degrees, points) for each dataset."""
        points, shape = self.design.new_points(x)
        values = self.design.columns(points)
        values *= self.coordinates[:, :, None]
        for degree in range(1, self.design.size):
            values[:, degree] += values[:, degree - 1]
        return self.design.data.unwrap(values.reshape(*self.coordinates.shape, *shape))

    @property
    def _points(self) -> int:
        return self.design.data.y.shape[1]

    def _penalised(self, penalty: float) -> Array:
        coefficients = self.degrees + 1
        with np.errstate(divide="ignore"):
            scores = self._points * np.log(self.training_mse) + penalty * coefficients
        return np.where(coefficients < self._points, scores, np.nan)


def fit_by_degree(x: ArrayLike, y: ArrayLike, basis: Basis) -> FitsByDegree:
    """Fit least squares at each degree up to the basis's, for the cost of the highest alone."""
    data = Datasets.of(x, y)
    design = Design.of(data, basis)
    from mcstudy.regression.kernels.orthogonal import fit_each_degree

    (datasets, n), p = data.y.shape, design.size
    out, codes = np.empty((3, datasets, p)), np.zeros(datasets, np.int64)
    problem = design.terms(data.x), design.powers, data.y, np.full(n, 1 / n)
    fit_each_degree(*problem, np.empty((p, n)), np.empty((2, n)), design.recurrences, out, codes)
    coordinates, training_mse, loocv = out
    loocv[:, n - 1 :] = np.nan  # The other n − 1 points don't determine n coefficients.
    failure = data.failure(codes, p, design.recurrences, coordinates, training_mse, loocv)
    return FitsByDegree(design, coordinates, data.unwrap(training_mse), data.unwrap(loocv), failure)
