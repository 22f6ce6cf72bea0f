"""A block of datasets, which plain methods see one by one and batched methods whole."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcstudy.errors import StudyRefused
from mcstudy.execution import datasets

# The data, the failure of `generate` if any, and its warnings. A tuple, as one is made very often.
Drawn = tuple[Any, str | None, Sequence[str]]
# Of each member of a block. None for one that has no shape.
Shapes = list[tuple[int, ...] | None]


def shapes_of(block: Any) -> Shapes:
    return [getattr(leaf, "shape", None) for leaf in datasets.leaves(block)]


class DrawnTogether:
    """From a batched `generate`."""

    drawn = None

    def __init__(self, first: int, size: int, whole: Drawn, probed: Shapes | None) -> None:
        """`probed` is from a block of another size."""
        self.first, self.size, self._whole = first, size, whole
        self._probed = probed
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
        """A member is shared by all replications if its shape does not follow the block's size."""
        leads = [
            isinstance(leaf, np.ndarray) and leaf.shape[:1] == (self.size,)
            for leaf in datasets.leaves(data)
        ]
        probed = self._probed
        axes = list(map(operator.ne, shapes_of(data), probed)) if probed else leads
        is_misshapen = any(axis and not lead for axis, lead in zip(axes, leads, strict=False))
        if is_misshapen or not any(axes) or len(leads) != len(probed or leads):
            raise StudyRefused(
                "A batched generate returns NumPy arrays whose first axis has one entry for each "
                "of the `size` replications: one array, or a tuple or dict of them."
            )
        return axes


class DrawnApart:
    """From a plain `generate`, for a study that has a batched method."""

    def __init__(self, first: int, drawn: list[Drawn]) -> None:
        self.first, self.size, self.drawn = first, len(drawn), drawn

    def stacked(self) -> Drawn:
        good = [data for data, failure, _ in self.drawn if not failure]
        return (datasets.stack(good), None, ()) if good else self.drawn[0]

    def one(self, replication: int) -> Drawn:
        return self.drawn[replication - self.first]
