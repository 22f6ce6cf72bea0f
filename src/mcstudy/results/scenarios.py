"""What is known of each cell's scenario: its count, its truth, and what it shares with others."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mcstudy.results.codes import ABSENT, groups, positions

if TYPE_CHECKING:
    from mcstudy.results.selection import Selector


class Scenarios:
    """Scenarios are numbered in the order of the design. `rows` are coded, as a selector's are."""

    def __init__(self, selector: "Selector") -> None:
        self._selector = selector
        self._record = selector.results.record
        self._parameters = selector.design.parameters
        rows = selector.rows
        is_failure_rate = rows["measure"] == "failure_rate"
        if is_failure_rate.any():
            rows = rows[is_failure_rate]
        keys, places = groups(rows, self._parameters)
        self.table = pd.DataFrame(keys, columns=self._parameters)
        # How many replications were run.
        self.run = np.zeros(len(keys), np.int64)
        np.maximum.at(self.run, places, rows["replications"].to_numpy())

    def __len__(self) -> int:
        return len(self.run)

    def of(self, rows: pd.DataFrame) -> np.ndarray:
        """The number of each row's scenario."""
        return positions(self.table, rows, self._parameters)

    def streams(self, also_shared: Iterable[str] = ()) -> np.ndarray:
        """A number for each scenario. Those with different numbers share no random draws."""
        if self._record.study is None:  # another program may have used one seed for all
            return np.zeros(len(self), int)
        shared = [*self._record.same_draws, *also_shared]
        if shared:
            # Where a parameter does not apply, the draws are those of its default.
            shared += [name for name in self._parameters if (self.table[name] == ABSENT).any()]
        return groups(self.table, [name for name in self._parameters if name not in shared])[1]

    @cached_property
    def is_null(self) -> np.ndarray:
        """Whether each scenario has the levels of the config's `null_scenario`."""
        wanted = self._record.settings.null_scenario
        found = np.full(len(self), bool(wanted))
        for name, level in (wanted or {}).items():
            if name in self._parameters:
                found &= self.table[name].isin(self._selector.codes_of(name, level)).to_numpy()
        return found

    def truth_rows(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's place in the manifest's `truth`, or -1."""
        known = self._truths
        columns = [name for name in known if name in self._selector.levels]
        return np.append(known["@place"], -1)[positions(known, rows, columns)]

    def truth(self, rows: pd.DataFrame) -> np.ndarray:
        values = (self._record.truth or {}).get("truth", [])
        return np.array([*values, np.nan], float)[self.truth_rows(rows)]

    def truth_mcse(self, rows: pd.DataFrame) -> np.ndarray:
        if not self._record.truth_mcse:
            return np.zeros(len(rows))
        return np.nan_to_num(np.array([*self._record.truth_mcse, 0], float))[self.truth_rows(rows)]

    def has_true_null(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether a test's null hypothesis is true in each row."""
        truth = self.truth(rows)
        is_true = truth == self._selector.design.null_value
        if not self.is_null.any():
            return is_true
        in_null = self.is_null[self.of(rows)]
        if not self._is_null_by_label:
            return in_null
        return np.where(np.isnan(truth), in_null, is_true)

    @cached_property
    def _is_null_by_label(self) -> bool:
        """Whether the truth tells the labels with an effect from those without."""
        known = self._truths
        if not any(axis in known for axis in self._selector.design.axes):
            return False
        return self._selector.design.null_value in (self._record.truth or {})["truth"]

    @cached_property
    def _truths(self) -> pd.DataFrame:
        """Coded, without the rows of levels that the summary lacks."""
        given = pd.DataFrame(self._record.truth or {"truth": []}, dtype=object)
        given = given.drop(columns="truth")
        known = self._selector.coded(given).assign(**{"@place": np.arange(len(given))})
        is_foreign = ((known[given.columns] == ABSENT) & given.notna()).any(axis=1)
        return known[~is_foreign]
