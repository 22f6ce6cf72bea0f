"""One dataset or a batch: functions compute on a batch, and unwrap a single dataset at the end."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcstudy.errors import InputError

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
# A number for one dataset, and an array with a leading axis for a batch.
PerDataset = Any
# Each dataset's reason for failing, "" where it did not; None if none did.
Failure = NDArray[np.object_] | None

NOT_FINITE, TOO_FEW_POINTS, CONSTANT_X, CONSTANT_Y, COLLINEAR, DEGREE_TOO_HIGH = range(1, 7)
NOT_CONVERGED = 7
_REASONS = (
    "",
    "The data hold a value that is missing, infinite or too large to square.",
    "There are too few points: the fit needs at least {coefficients}.",
    "x is constant, so there is no slope to fit.",
    "y is constant, so the correlation is undefined.",
    "A predictor or basis function is constant or a combination of the others. Leave it out.",
    "The data can't support degree {degree}: it needs {coefficients} distinct values of x.",
    "The fit did not converge.",
)


def as_array(values: ArrayLike, name: str) -> Array:
    """The one kind of array that the kernels are compiled for."""
    try:
        array = np.asarray(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    return array if array.flags.writeable else array.copy()


@dataclass(frozen=True)
class Datasets:
    """Checked input. `x` and `weights` have one row if all the datasets share it."""

    x: Array  # (datasets, predictors, points)
    y: Array  # (datasets, points)
    weights: Array  # (datasets, points)
    single: bool

    @classmethod
    def of(cls, x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> "Datasets":
        x, y = as_array(x, "x"), as_array(y, "y")
        if y.ndim not in (1, 2):
            raise InputError(f"y must have shape (points,) or (datasets, points), not {y.shape}.")
        n = y.shape[-1]
        if n == 0:
            raise InputError("There are too few points: the data are empty.")
        if x.shape in (y.shape, (n,)):
            predictors = x.reshape(-1, 1, n)
        elif x.shape[:-1] == y.shape and x.shape[-1] > 0:
            predictors = np.ascontiguousarray(x.reshape(-1, n, x.shape[-1]).transpose(0, 2, 1))
        else:
            raise InputError(
                f"x has shape {x.shape} and y has {y.shape}. x must have y's shape, with a last "
                "axis added if there are several predictors."
            )
        return cls(predictors, y.reshape(-1, n), _checked_weights(weights, y), y.ndim == 1)

    @property
    def only_x(self) -> Array:
        if self.x.shape[1] != 1:
            raise InputError(f"This needs a single predictor, and x has {self.x.shape[1]}.")
        return self.x[:, 0]

    @property
    def shares(self) -> Array:
        """The weights, scaled to sum to 1 in each dataset that has any."""
        totals = self.weights.sum(axis=1, keepdims=True)
        return self.weights / np.where(totals > 0, totals, 1.0)

    def unwrap(self, values: Array) -> PerDataset:
        return values[0] if self.single else values

    def failure(self, codes: Indices, coefficients: int, *results: Array) -> Failure:
        """Raise for one degenerate dataset. In a batch, blank its results and give the reason."""
        if not codes.any():
            return None
        reasons = [
            text.format(coefficients=coefficients, degree=coefficients - 1) for text in _REASONS
        ]
        if self.single:
            raise InputError(reasons[codes[0]])
        for result in results:
            result[codes != 0] = np.nan
        return np.array(reasons, object)[codes]


def _checked_weights(weights: ArrayLike | None, y: Array) -> Array:
    n = y.shape[-1]
    if weights is None:
        return np.ones((1, n))
    weights = as_array(weights, "weights")
    if weights.shape not in (y.shape, (n,)):
        raise InputError(f"The weights have shape {weights.shape}, and y has {y.shape}.")
    if (wrong := weights[~np.isfinite(weights) | (weights < 0)]).size:
        raise InputError(
            f"Weights are frequencies, so they can't be negative or missing. One is {wrong[0]:g}."
        )
    return weights.reshape(-1, n)
