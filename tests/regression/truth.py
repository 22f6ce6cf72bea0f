"""Answers that owe nothing to the toolkit: exact rational arithmetic and a linear program."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import block_diag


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


def least_absolute_losses(datasets):
    """Each (x, y, weights)'s least sum of absolute residuals, by the dual linear program.

    They share one program, in blocks of their own: a call costs more than a small solution.
    """
    _, ys, weights = zip(*datasets, strict=True)
    designs = block_diag([np.column_stack([np.ones(len(y)), x]).T for x, y, _ in datasets])
    costs, limits = np.concatenate(ys), np.concatenate(weights)
    zeros = np.zeros(designs.shape[0])
    solved = linprog(-costs, A_eq=designs, b_eq=zeros, bounds=np.c_[-limits, limits])
    assert solved.success
    return np.add.reduceat(costs * solved.x, np.cumsum([0, *map(len, ys[:-1])]))


def least_absolute_loss(x, y):
    return least_absolute_losses([(x, y, np.ones(len(y)))])[0]


def shown(text):
    """Equal to any number that rounds to this text."""
    return pytest.approx(float(text), abs=0.5 * 10.0 ** -len(text.partition(".")[2]), rel=0)
