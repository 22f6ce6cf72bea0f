"""Tables of real data, as populations to resample."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from mcstudy.errors import InputError, suggest
from mcstudy.regression.datasets import Array, Indices, as_array
from mcstudy.regression.summary import FiveStatistics, five_statistics

if TYPE_CHECKING:
    import pandas as pd

_FILES = {"galton": "galton_1886.csv", "british_women": "british_women_1951.csv"}


@dataclass(frozen=True, eq=False)
class Population:
    """Pairs of x and y, with their frequencies."""

    x: Array
    y: Array
    weights: Array
    # The table's rows that were left out for missing values.
    dropped: int = 0

    @classmethod
    def from_table(
        cls, table: "pd.DataFrame", x: str = "x", y: str = "y", weight: str | None = None
    ) -> "Population":
        """The named columns' complete rows. `dropped` counts the others."""
        values, dropped = complete_rows(table, [x, y] if weight is None else [x, y, weight])
        weights = np.ones(values.shape[1]) if weight is None else values[2]
        five_statistics(values[0], values[1], weights)  # Refuses what can't be a population.
        return cls(values[0], values[1], weights, dropped)

    @cached_property
    def statistics(self) -> FiveStatistics:
        return five_statistics(self.x, self.y, self.weights)

    def share_won_back(self, share: float) -> float:
        """How much nearer the mean the lowest `share` in x are in y, in standard units."""
        five, (_, level) = self.statistics, np.unique(self.x, return_inverse=True)
        ends = np.r_[0, np.bincount(level, self.weights).cumsum()] / self.weights.sum()
        # Of those tied at the cutoff, each is taken with the same chance.
        chances = np.clip((share - ends[:-1]) / np.maximum(np.diff(ends), 1e-300), 0, 1)
        taken = self.weights * chances[level]
        before, after = taken @ (self.x - five.mean_x), taken @ (self.y - five.mean_y)
        return float(1 - (after / five.sd_y) / (before / five.sd_x))

    def draw(self, rng: Generator, shape: int | tuple[int, ...]) -> tuple[Array, Array]:
        """x and y of rows drawn with replacement, in proportion to their weights."""
        # At every draw, or a run would record it only where a worker happened to read the table.
        if self.dropped:
            warnings.warn(f"Rows dropped for missing values: {self.dropped:,}.", stacklevel=2)
        if self._individuals is None:
            rows = rng.choice(self.x.size, shape, p=self.weights / self.weights.sum())
        else:
            rows = self._individuals[rng.integers(self._individuals.size, size=shape)]
        return self.x[rows], self.y[rows]

    @cached_property
    def _individuals(self) -> Indices | None:
        """Each individual's row, if the weights are modest counts: it spares a search a draw."""
        if (self.weights % 1).any() or self.weights.sum() > max(1e6, self.x.size):
            return None
        return np.repeat(np.arange(self.x.size), self.weights.astype(int))


@cache
def population(name: str) -> Population:
    """A table that ships with mcstudy.

    "galton": the heights in inches of 928 adult children (y) and their mid-parents (x), from
    Galton (1886), Table I. "british_women": the heights in inches (x) and weights in pounds (y) of
    4,995 women in Great Britain in 1951, from Kendall and Stuart.
    """
    if name not in _FILES:
        raise InputError(f"There is no table '{name}'. {suggest(name, _FILES)}")
    _, *rows = (files(__package__) / "data" / _FILES[name]).read_text("utf-8").splitlines()
    x, y, counts = np.loadtxt(rows, delimiter=",").T.copy()
    return Population(x, y, counts)


def read_population(path: str | Path, columns: str = "x, y") -> Population:
    """A table on disk. `columns` names x, y and, optionally, frequencies, with commas between."""
    from mcstudy.table_reader import read_table

    names = [name.strip() for name in columns.split(",")]
    if len(names) not in (2, 3):
        raise InputError(
            f"columns must name x, y and, optionally, frequencies, as in 'height, weight'. "
            f"It is '{columns}'."
        )
    return Population.from_table(read_table(path, numbers=names), *names)


def real_population(name: str, table: Path | None, columns: str) -> Population | None:
    """The shipped table of this name, else the user's `table`, else None: data are simulated."""
    if name not in _FILES:
        return read_population(table, columns) if table else None
    if table:
        raise InputError(f"'{name}' is a table already. Give either it or table, not both.")
    return population(name)


def complete_rows(table: "pd.DataFrame", names: Sequence[str]) -> tuple[Array, int]:
    """The named columns as the rows of an array, and how many incomplete rows were dropped."""
    for name in names:
        if name not in table.columns:
            raise InputError(f"There is no column '{name}'. {suggest(name, table.columns)}")
    values = np.array([as_array(table[name], f"Column '{name}'") for name in names])
    for name, column in zip(names, values, strict=True):
        if np.isinf(column).any():
            raise InputError(f"Column '{name}' holds an infinite value.")
        if np.isnan(column).all():
            raise InputError(f"Column '{name}' is empty.")
    complete = ~np.isnan(values).any(axis=0)
    return values[:, complete], int((~complete).sum())
