"""Answers that owe nothing to the toolkit: exact rational arithmetic and a linear program."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog


def exact_least_squares(rows, y):
    """The normal equations, solved without rounding. `rows` has no column for the intercept."""
    design = [
        [Fraction(1), *map(Fraction, row), Fraction(b)] for row, b in zip(rows, y, strict=True)
    ]
    p = len(design[0]) - 1
    system = [[sum(row[j] * row[k] for row in design) for k in range(p + 1)] for j in range(p)]
    for j in range(p):
        system[j] = [value / system[j][j] for value in system[j]]
        for k in set(range(p)) - {j}:
            system[k] = [a - system[k][j] * b for a, b in zip(system[k], system[j], strict=True)]
    return [row[-1] for row in system]


def exact_powers(x, degree):
    return [[Fraction(value) ** power for power in range(1, degree + 1)] for value in x]


def least_absolute_loss(x, y, weights=None):
    """The least sum of absolute residuals, as the optimum of the dual linear program."""
    weights = np.ones(len(y)) if weights is None else weights
    design = np.column_stack([np.ones(len(y)), x])
    bounds = np.column_stack([-weights, weights])
    solved = linprog(-y, A_eq=design.T, b_eq=np.zeros(design.shape[1]), bounds=bounds)
    assert solved.success
    return -solved.fun


def shown(text):
    """Equal to any number that rounds to this text."""
    return pytest.approx(float(text), abs=0.5 * 10.0 ** -len(text.partition(".")[2]), rel=0)
