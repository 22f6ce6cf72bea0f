"""Collecting a batched method's results into a segment. They arrive a block at a time."""

from typing import Any

import numpy as np

from mcstudy.execution.blocks import Events
from mcstudy.execution.outputs import (
    Labels,
    as_array,
    fitted,
    named,
    refuse_varying_labels,
)
from mcstudy.execution.recording import (
    BaseRecorder,
    failed_outcome,
    flag_text,
    joined_warnings,
    without_failed,
)
from mcstudy.execution.segment import Outcome, Segment, Shape, join, realign, renumber


class BlockRecorder(BaseRecorder):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.nbytes = 0
        self.calls = 0
        self._segments: list[Segment] = []

    def add(self, segment: Segment) -> None:
        self._segments.append(segment)
        self.nbytes += segment.nbytes

    def finish(self) -> Segment:
        shapes = {segment.shape for segment in self._segments}
        if len(shapes) > 1:
            labels = {label for shape in shapes for label in shape.labels}
            refuse_varying_labels(self.method, labels, max(shape.width for shape in shapes))
        segment = join(self._segments)
        segment.timings = {"": (self.seconds, self.calls)}
        return segment

    def failed(self, events: Events, first: int, size: int) -> Segment:
        """A block in which every replication is among the failures of `events`."""
        return self._segment(events, first, size, np.empty((0, 0, 1)), Shape((), ()), {})

    def parse(self, result: Any, events: Events, first: int, size: int) -> Segment:
        """A whole block. The method saw only the replications that had not failed before."""
        rows = size - len(events.failures)
        outputs = named(result, self.axis)
        flags = {name: outputs.pop(name, None) for name in ("failure", "warning")}
        labels = self._labels.take(outputs, lead=1) if self.axis else ()
        self._check_names(tuple(outputs))
        _require_replications(outputs, rows)
        arrays = {
            name: fitted(name, as_array(name, v), (rows,), labels) for name, v in outputs.items()
        }
        texts = {name: arrays.pop(name) for name in outputs if arrays[name].dtype.hasobject}
        for name, default in (("failure", "failed"), ("warning", "warned")):
            if (messages := _texts(name, flags[name], rows, labels, default)) is not None:
                texts[name] = messages
        values = np.empty((len(arrays), rows, len(labels) or 1))
        for column, numbers in zip(values, arrays.values(), strict=True):
            column[...] = numbers
        return self._segment(events, first, size, values, Shape(tuple(arrays), labels), texts)

    def _segment(
        self,
        events: Events,
        first: int,
        size: int,
        values: np.ndarray,
        shape: Shape,
        texts: dict[str, np.ndarray],
    ) -> Segment:
        usual = Outcome(*shape, None, joined_warnings(events.common))
        if not (texts or events.failures or events.warnings):
            return Segment(self.scenario, self.variant, first, [usual], None, values)
        good = events.good(size)
        whole = np.full((len(values), size, shape.width), np.nan)
        whole[:, good] = values
        position = {usual: 0}
        codes = np.zeros(size, np.uint32)
        special = {*events.failures, *events.warnings}
        for column in texts.values():
            special.update(good[int(row)] for row in np.flatnonzero(column.astype(bool).any(1)))
        row_of = dict(zip(good, range(len(good)), strict=True))
        for place in special:
            warnings = [*events.warnings.get(place, ()), *events.common]
            if place in events.failures:
                outcome = failed_outcome(events.failures[place], warnings)
            else:
                own = {name: tuple(column[row_of[place]]) for name, column in texts.items()}
                outcome = _of_row(shape, own, warnings)
                failed = np.array(own.get("failure", [None]), bool)
                whole[:, place] = np.where(failed, np.nan, whole[:, place])
            codes[place] = position.setdefault(outcome, len(position))
        outcomes, kept = renumber(list(position), codes)
        aligned = realign(whole, shape, Shape.of(outcomes))
        return Segment(self.scenario, self.variant, first, outcomes, kept, aligned)


def _of_row(shape: Shape, texts: dict[str, tuple[Any, ...]], warnings: list[str]) -> Outcome:
    texts = dict(texts)
    warning = joined_warnings([*warnings, *texts.pop("warning", ())])
    failures = texts.pop("failure", ())
    if not any(failures):
        return Outcome(*shape, None, warning, texts=tuple(texts.items()))
    if len(failures) == 1:
        return Outcome(failure=failures[0], warning=warning)
    return Outcome(*shape, None, warning, texts=without_failed(tuple(texts.items()), failures))


def _require_replications(outputs: dict[str, Any], rows: int) -> None:
    """A forgotten axis=1 would repeat one number through the block, with a far too small MCSE."""
    varying = [outputs["estimate"]] if "estimate" in outputs else outputs.values()
    if rows > 1 and not any(map(np.ndim, varying)):
        raise ValueError(
            f"A batched method returns a value for each of the block's {rows} replications, not "
            "one for all. Is axis=1 missing?"
        )


def _texts(name: str, given: Any, rows: int, labels: Labels, default: str) -> np.ndarray | None:
    """By replication and, if they differ by label, by that too. None if there is none at all."""
    flags = np.asarray(given)
    flags = fitted(name, flags, (rows,), labels if flags.ndim > 1 else ())
    if not np.count_nonzero(flags):
        return None
    texts = np.full(flags.shape, None)
    is_set = flags.astype(object).astype(bool)
    texts[is_set] = [flag_text(flag, default) for flag in flags[is_set].tolist()]
    return texts
