"""The store as panels, which is how the measures read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mcstudy.execution.segment import Layout, Segment
from mcstudy.measures.definition import Measure
from mcstudy.measures.panel import Member, Panel, Settings, scenarios_per_panel
from mcstudy.results.inventory import Inventory
from mcstudy.results.summary import Summary


def summarize_store(inventory: Inventory, extra: Sequence[Measure]) -> Summary:
    config = inventory.plan.config
    settings = Settings(config.level, config.null_value, config.mcse == "normal")
    with inventory.plan.source.importable():  # for the measures that the study file defines
        summary = Summary(inventory.cells, _panels(inventory), extra, settings)
    if not inventory.missing:
        summary.require(extra, inventory.outputs)
    return summary


def _panels(inventory: Inventory) -> Iterator[tuple[Sequence[int], Panel]]:
    """Each panel, with the positions of its scenarios in the plan."""
    for (count, members), scenarios in inventory.shapes.items():
        step = scenarios_per_panel(members, count)
        for at in range(0, len(scenarios), step):
            some = scenarios[at : at + step]
            reader = _Reader(inventory, members, some)
            sources = reader.outputs, reader.failures, reader.truth
            yield some, Panel(members, len(some), count, *sources, inventory.plan.reference)


@dataclass
class _Reader:
    inventory: Inventory
    members: Sequence[Member]
    scenarios: Sequence[int]

    def outputs(self, member: int, start: int, stop: int) -> dict[str, np.ndarray]:
        layout = Layout(self.members[member].outputs, self.members[member].labels)
        shape = len(layout.outputs), len(self.scenarios), layout.width, stop - start
        values = np.full(shape, np.nan)
        for at, span, segment in self._segments(member, start, stop):
            values[:, at, :, span] = segment.aligned(layout).swapaxes(1, 2)
        return dict(zip(layout.outputs, values, strict=True))

    def failures(self, member: int, start: int, stop: int) -> np.ndarray:
        shape = len(self.scenarios), 1, stop - start
        if not (self.members[member].has_failures or self.inventory.missing):
            return np.zeros(shape)
        failed = np.full(shape, np.nan)
        for at, span, segment in self._segments(member, start, stop):
            failed[at, 0, span] = segment.failures()
        return failed

    def truth(self, member: int) -> np.ndarray | None:
        labels = self.members[member].labels
        known = np.array([self.inventory.truths.at(at, labels) for at in self.scenarios])
        return None if np.isnan(known).all() else known[..., None]

    def _segments(self, member: int, start: int, stop: int) -> Iterator[tuple[int, slice, Segment]]:
        plan, store = self.inventory.plan, self.inventory.store
        variant = plan.variants[member].key
        for at, scenario in enumerate(self.scenarios):
            for segment in store.read(plan.scenarios[scenario].key, variant, start, stop):
                yield at, slice(segment.start - start, segment.stop - start), segment
