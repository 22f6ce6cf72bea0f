"""A block of datasets, which plain methods see one by one and batched methods whole."""

from collections.abc import Sequence
from typing import Any

from mcstudy.errors import StudyRefused
from mcstudy.execution import datasets

# The data, the failure of `generate` if any, and its warnings. A tuple, as one is made very often.
Drawn = tuple[Any, str | None, Sequence[str]]


class DrawnTogether:
    """From a batched `generate`."""

    drawn = None

    def __init__(self, first: int, size: int, whole: Drawn, probe_axes: list[bool] | None) -> None:
        self.first, self.size, self._whole = first, size, whole
        self._probe_axes = probe_axes
        self._axes: list[bool] = []

    def stacked(self) -> Drawn:
        return self._whole

    def one(self, replication: int) -> Drawn:
        data, failure, warnings = self._whole
        if failure:
            return self._whole
        if not self._axes:
            self._axes = self._find_axes(data)
        return datasets.take(data, replication - self.first, self._axes), None, warnings

    def _find_axes(self, data: Any) -> list[bool]:
        axes = datasets.leading_axes(data, self.size)
        probed = self._probe_axes or axes
        if len(probed) != len(axes) or not any(axes):
            raise StudyRefused(
                "A batched generate returns NumPy arrays whose first axis has one entry for each "
                "of the `size` replications: one array, or a tuple or dict of them."
            )
        return [here and there for here, there in zip(axes, probed, strict=True)]


class DrawnApart:
    """From a plain `generate`, for a study that has a batched method."""

    def __init__(self, first: int, drawn: list[Drawn]) -> None:
        self.first, self.size, self.drawn = first, len(drawn), drawn

    def stacked(self) -> Drawn:
        good = [data for data, failure, _ in self.drawn if not failure]
        return (datasets.stack(good), None, ()) if good else self.drawn[0]

    def one(self, replication: int) -> Drawn:
        return self.drawn[replication - self.first]
