"""A design in orthonormal form, which turns coordinates into predictions and coefficients."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mcstudy.errors import InputError
from mcstudy.regression.bases import Basis
from mcstudy.regression.datasets import TOO_FEW_POINTS, Array, Datasets, as_array


@dataclass(frozen=True)
class Design:
    data: Datasets
    basis: Basis | None
    # (datasets, coefficients, coefficients), filled by a kernel: see kernels/orthogonal.py.
    recurrences: Array

    @classmethod
    def of(cls, data: Datasets, basis: Basis | None) -> "Design":
        p = 1 + (data.x.shape[1] if basis is None else basis.degree)
        if p > data.y.shape[1] and data.single:  # Before an absurd degree can fill the memory.
            data.failure(np.array([TOO_FEW_POINTS]), p)
        return cls(data, basis, np.zeros((len(data.y), p, p)))

    @property
    def size(self) -> int:
        """The number of coefficients."""
        return self.recurrences.shape[1]

    @property
    def powers(self) -> bool:
        return self.basis is not None and self.basis.powers

    def terms(self, x: Array) -> Array:
        if x.shape[1] != self.data.x.shape[1]:
            raise InputError(f"The fit has {self.data.x.shape[1]} predictors, not {x.shape[1]}.")
        return x if self.basis is None else self.basis.terms(x)

    def new_points(self, x: ArrayLike) -> tuple[Array, tuple[int, ...]]:
        """Points as (datasets, predictors, points), and the shape of one dataset's predictions."""
        x, (datasets, predictors) = as_array(x, "x"), (len(self.data.y), self.data.x.shape[1])
        if predictors == 1:
            x = x[..., None]
        shape = x.shape[:-1]
        own_points = len(shape) == 2 and not self.data.single
        if x.shape[-1:] != (predictors,) or (own_points and len(x) != datasets):
            raise InputError(
                f"New points need {predictors} values each and, if they differ by dataset, "
                f"{datasets} rows. They have shape {x.shape}."
            )
        points = x.reshape(datasets if own_points else 1, -1, predictors).transpose(0, 2, 1)
        return np.ascontiguousarray(points), shape[1:] if own_points else shape

    def columns(self, x: Array) -> Array:
        """The orthonormal functions at these points, as (datasets, coefficients, points)."""
        from mcstudy.regression.kernels.orthogonal import rebuild_all

        values = np.empty((len(self.recurrences), self.size, x.shape[2]))
        rebuild_all(self.terms(x), self.powers, self.recurrences, values)
        return values

    def expansions(self) -> Array:
        """[dataset, j, k] is the coefficient of term k in orthonormal function j."""
        rows = np.zeros_like(self.recurrences)
        rows[:, 0, 0] = 1.0
        for j in range(1, self.size):
            row = rows[:, j]
            if self.powers and j > 1:
                row += rows[:, 1, :1] * rows[:, j - 1]
                row[:, 1:] += rows[:, 1, 1:2] * rows[:, j - 1, :-1]
            else:
                row[:, j] = 1.0
            row -= np.einsum("dk,dkt->dt", self.recurrences[:, j, :j], rows[:, :j])
            row /= self.recurrences[:, j, j, None]
        return rows
