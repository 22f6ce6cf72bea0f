"""Computing what no replication owns: a set-up's one value, or draws of a simulated truth."""

from time import perf_counter
from typing import Any

import numpy as np

from mcstudy.execution import packing
from mcstudy.execution.binding import Binder
from mcstudy.execution.calling import Caller
from mcstudy.execution.segment import Outcome, Segment, join
from mcstudy.execution.trace import CALL, SLOT_BITS, SPAN
from mcstudy.plan.work import Piece
from mcstudy.study.arguments import Known, as_known, at_label


def prepare(
    binder: Binder, caller: Caller, piece: Piece, values: dict[str, Any], deadline: float
) -> Segment:
    (position,) = piece.variants
    variant = binder.job.variants[position]
    call = binder.preparation(piece.scenario, values, binder.study.functions[variant.method])
    caller.trace[SPAN] = 1
    segments = []
    for number in range(piece.start, piece.stop):
        caller.trace[CALL] = number << SLOT_BITS | position
        segment = Segment.empty(piece.scenario.key, variant.key, number, number + 1, Outcome())
        try:
            if variant.kind == "setup":
                segment.packed = packing.pack(call(number, None))
            else:
                _record_truth(segment, as_known(call(number, None), "truth"))
        except (Exception, SystemExit) as error:
            segment.outcomes = [Outcome(failure=caller.failure(position, error).message)]
        segments.append(segment)
        if perf_counter() > deadline:
            break
    return join(segments)


def _record_truth(segment: Segment, known: Known) -> None:
    labels = tuple(known) if isinstance(known, dict) else ()
    segment.outcomes = [Outcome(("truth",), labels)]
    segment.values = np.array([[[at_label(known, label) for label in labels or [None]]]])
