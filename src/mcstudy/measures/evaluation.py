"""Applying measures to a panel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcstudy.measures.definition import Measure
from mcstudy.measures.moments import Moments
from mcstudy.measures.panel import Panel, Settings
from mcstudy.measures.quantiles import quantile
from mcstudy.measures.rows import Series, Unavailable
from mcstudy.measures.standard import FAILURE_RATE, STANDARD, mean_of

COMPLETE_CASE = "_complete_case"
# Their means say nothing that the measures do not.
_NOT_AVERAGED = {"se", "df", "lower", "upper", "p_value", "truth"}


class Measured(NamedTuple):
    """One measure of one member. The arrays are by scenario and label."""

    member: int
    measure: Measure
    value: np.ndarray
    mcse: np.ndarray
    replications: np.ndarray
    is_dominated: np.ndarray


def measure_panel(panel: Panel, extra: Sequence[Measure], settings: Settings) -> list[Measured]:
    found: list[Measured] = []
    with np.errstate(all="ignore"):
        differs = _fail_differently(panel, settings)
        for at, member in enumerate(panel.members):
            means = [mean_of(name) for name in member.outputs if name not in _NOT_AVERAGED]
            measures = [*STANDARD, *means, *extra]
            found += _measure(Series(panel, at, settings), [*measures, FAILURE_RATE])
            if differs.any():
                complete = Series(panel, at, settings, complete_case=True)
                found += [
                    measured._replace(replications=measured.replications * differs[:, None])
                    for measured in _measure(complete, list(map(_on_complete_cases, measures)))
                ]
    return found


def _measure(series: Series, measures: list[Measure]) -> Iterator[Measured]:
    moments = {at: Moments() for at, measure in enumerate(measures) if measure.quantile is None}
    for rows in series.chunks():
        for at in list(moments):
            try:
                moments[at].add(*rows.evaluate(measures[at].terms))
            except Unavailable:
                del moments[at]
    for at, measure in enumerate(measures):
        if at in moments:
            value, mcse = moments[at].estimate(measure, series.settings.assume_normal)
            count, is_dominated = moments[at].count, moments[at].is_dominated()
            yield Measured(series.member, measure, value, mcse, count, is_dominated)
        elif measure.quantile is not None:
            yield from _quantile(series, measure, measure.quantile)


def _quantile(series: Series, measure: Measure, probability: float) -> Iterator[Measured]:
    def passes() -> Iterator[np.ndarray]:
        for rows in series.chunks():
            (term,), valid = rows.evaluate(measure.terms)
            yield (term if valid is None else np.where(valid, term, np.nan)).reshape(
                -1, term.shape[-1]
            )

    try:
        value, mcse, count = (
            a.reshape(series.panel.scenarios, -1) for a in quantile(passes, probability)
        )
    except Unavailable:
        return
    yield Measured(series.member, measure, value, mcse, count, np.zeros(count.shape, bool))


def _fail_differently(panel: Panel, settings: Settings) -> np.ndarray:
    """For each scenario, whether the methods fail on different replications."""
    differs = np.zeros(panel.scenarios, bool)
    if len(panel.members) > 1 and any(member.has_failures for member in panel.members):
        step = Series(panel, 0, settings).step
        for start in range(0, panel.replications, step):
            stop = min(start + step, panel.replications)
            first = panel.failures(0, start, stop) != 0
            for at in range(1, len(panel.members)):
                differs |= ((panel.failures(at, start, stop) != 0) != first).any((1, 2))
    return differs


def _on_complete_cases(measure: Measure) -> Measure:
    return replace(
        measure,
        name=measure.name + COMPLETE_CASE,
        label=f"{measure.label or measure.name}, complete cases",
        description=f"{measure.description} Only replications in which all methods succeeded.",
    )
