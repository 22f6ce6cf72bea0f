"""The columns that a measure's terms are computed from, one chunk of replications at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from mcstudy.measures.intervals import interval
from mcstudy.measures.panel import Panel, Settings, chunk_length


class Unavailable(LookupError):
    """A method lacks something that a measure reads."""


class Series:
    """All replications of one member of a panel."""

    def __init__(
        self, panel: Panel, member: int, settings: Settings, complete_case: bool = False
    ) -> None:
        self.panel, self.member, self.settings = panel, member, settings
        self.complete_case = complete_case
        self.outputs, self.axis, self.labels, _ = panel.members[member]
        self.truth = panel.truth(member)
        self.step = chunk_length(panel.members[member])
        self._means: dict[Any, tuple[np.ndarray, np.ndarray]] = {}
        self._only_chunk: Rows | None = None

    def chunks(self) -> Iterator["Rows"]:
        total = self.panel.replications
        if total <= self.step:
            self._only_chunk = self._only_chunk or Rows(self, 0, total)
            yield self._only_chunk
        else:
            yield from (
                Rows(self, at, min(at + self.step, total)) for at in range(0, total, self.step)
            )

    @cached_property
    def reference(self) -> "Series":
        position = self.panel.reference
        if position is None or self.panel.members[position].axis != self.axis:
            raise Unavailable("reference")
        return (
            self
            if position == self.member
            else Series(self.panel, position, self.settings, self.complete_case)
        )

    def mean_and_count(self, term: Callable[["Rows"], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """A pass of its own over all chunks, made once for each term."""
        key = term.__code__, *(cell.cell_contents for cell in term.__closure__ or ())
        if key not in self._means:
            total: Any = 0.0
            count: Any = 0
            for rows in self.chunks():
                (values,), valid = rows.evaluate(term)
                total = total + (values if valid is None else np.where(valid, values, 0)).sum(-1)
                count = count + (values.shape[-1] if valid is None else valid.sum(-1))
            self._means[key] = (
                (total / count)[..., None],
                np.broadcast_to(count, total.shape)[..., None],
            )
        return self._means[key]


class Rows:
    """Arrays by scenario, label and replication. It notes which replications lack what is read."""

    def __init__(
        self, series: Series, start: int, stop: int, paired_with: "Rows | None" = None
    ) -> None:
        self._series, self._start, self._stop = series, start, stop
        self._paired_with = paired_with
        self._columns: dict[str, tuple[np.ndarray, np.ndarray | None]] = {}
        self._gaps: list[np.ndarray] = []
        self.level, self.null_value, _ = series.settings

    def evaluate(
        self, terms: Callable[["Rows"], Any]
    ) -> tuple[list[np.ndarray], np.ndarray | None]:
        """The terms, and which replications had all their inputs. None if all did."""
        outer, self._gaps = self._gaps, []
        try:
            result = terms(self)
            gaps = self._gaps + ([self._others_failed] if self._series.complete_case else [])
        finally:
            self._gaps = outer
        found = [
            np.asarray(term, float)
            for term in (result if isinstance(result, list | tuple) else [result])
        ]
        shape = np.broadcast_shapes(
            (self._series.panel.scenarios, 1, self._stop - self._start), *(t.shape for t in found)
        )
        valid = np.ones(shape, bool) if gaps else None
        for gap in {id(gap): gap for gap in gaps}.values():
            valid &= ~gap
        return [np.broadcast_to(term, shape) for term in found], valid

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._columns:
            column = self._derive(name)
            gap = np.isnan(column)
            self._columns[name] = column, gap if gap.any() else None
        column, missing = self._columns[name]
        if missing is not None:
            (self._paired_with or self)._gaps.append(missing)
        return column

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __contains__(self, name: str) -> bool:
        return name in self._series.outputs or (name == "truth" and self._series.truth is not None)

    @cached_property
    def reference(self) -> "Rows":
        """The reference method on the same replications."""
        return Rows(self._series.reference, self._start, self._stop, paired_with=self)

    def mean(self, term: Callable[["Rows"], np.ndarray]) -> np.ndarray:
        """The mean of a term over all replications, for centring."""
        return self._aligned(self._series.mean_and_count(term)[0])

    def count(self, term: Callable[["Rows"], np.ndarray]) -> np.ndarray:
        return self._aligned(self._series.mean_and_count(term)[1])

    def _derive(self, name: str) -> np.ndarray:
        series = self._series
        if name == "failure":
            return series.panel.failures(series.member, self._start, self._stop)
        if name == "truth" and series.truth is not None:
            own, fixed = self._output("truth"), self._aligned(series.truth)
            return fixed if own is None else np.where(np.isnan(own), fixed, own)
        if name in ("lower", "upper"):
            return self._limits[name == "upper"]
        if (output := self._output(name)) is not None:
            return output
        if name == "error":
            return self["estimate"] - self["truth"]
        if name == "nonzero_truth":
            return np.where(self["truth"] == 0, np.nan, self["truth"])
        raise Unavailable(name)

    @cached_property
    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        estimate, se, df, lower, upper = map(
            self._output, ("estimate", "se", "df", "lower", "upper")
        )
        try:
            return interval(estimate, se, df, lower, upper, self.level)
        except LookupError:
            raise Unavailable("se") from None

    @cached_property
    def _outputs(self) -> dict[str, np.ndarray]:
        return self._series.panel.read(self._series.member, self._start, self._stop)

    def _output(self, name: str) -> np.ndarray | None:
        return self._aligned(self._outputs[name]) if name in self._series.outputs else None

    def _aligned(self, column: np.ndarray) -> np.ndarray:
        """The reference's column in the labels of the method that it is paired with."""
        labels = self._series.labels
        if self._paired_with is None or self._paired_with._series.labels == labels or not labels:
            return column
        position = {label: at for at, label in enumerate(labels)}
        wanted = np.array(
            [position.get(label, -1) for label in self._paired_with._series.labels], int
        )
        column = np.broadcast_to(column, (len(column), len(labels), column.shape[-1]))
        return np.where(wanted[:, None] < 0, np.nan, column[:, wanted])

    @cached_property
    def _others_failed(self) -> np.ndarray:
        panel = self._series.panel
        failing = [at for at, member in enumerate(panel.members) if member.has_failures]
        return np.any([panel.failures(at, self._start, self._stop) != 0 for at in failing], axis=0)
