"""Setting a study's theory beside the summary."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mcstudy.errors import InputError
from mcstudy.plan.model import Plan
from mcstudy.results.columns import lookups
from mcstudy.results.truth import as_known, call_for_each
from mcstudy.study.arguments import REQUIRED
from mcstudy.study.definition import THEORIES

if TYPE_CHECKING:
    import pandas as pd


def theory_rows(plan: Plan, summary: "pd.DataFrame") -> "pd.DataFrame":
    """The summary's rows that have theory. An exact value goes before a limit."""
    import pandas as pd

    names = [*plan.columns.parameters, "method", *plan.columns.options]
    known = _by_cell(plan, names)
    wanted = {name for claims in known.values() for name in claims}
    named = summary["measure"].where(summary["measure"] != "mean", summary["output"])
    rows = summary[named.isin(wanted)]
    axes = [axis for axis in plan.study.axes if axis in rows]
    plain = rows[[*names, *axes]].astype(object).where(rows[[*names, *axes]].notna(), None)
    found = []
    for name, cell in zip(named[rows.index], plain.itertuples(index=False), strict=True):
        label = next((label for label in cell[len(names) :] if label is not None), None)
        value, is_limit = math.nan, False
        for claim, is_limit in known.get(cell[: len(names)], {}).get(name, []):  # noqa: B007
            value = claim.get(label, math.nan) if isinstance(claim, dict) else claim
            if not math.isnan(value):
                break
        found.append((value, is_limit))
    added = pd.DataFrame(found, rows.index, ["theory", "is_limit"])
    rows = rows.join(added.astype({"theory": float, "is_limit": bool}))
    return rows.dropna(subset="theory").reset_index(drop=True)


def _by_cell(plan: Plan, names: list[str]) -> dict[tuple[Any, ...], dict[str, list[Any]]]:
    pairs = [(scenario, variant) for scenario in plan.scenarios for variant in plan.variants]
    known: dict[tuple[Any, ...], dict[str, list[Any]]] = {}
    if not plan.study.theories:
        return known
    rows = [plan.row(s) | {"method": v.method} | v.row for s, v in pairs]
    cells = list(zip(*(found.shown for found in lookups(rows, names).values()), strict=True))
    defaults = {v.method: plan.study.option_defaults(v.method) for v in plan.variants}
    for kind, function in plan.study.theories.items():
        # An option that this method lacks is None, unless the function has a default for it.
        unset = {n: None for n, p in function.parameters.items() if p.default is REQUIRED}
        unset = {name: None for name in unset if name not in plan.study.parameters}
        cases = [
            unset | s.given | defaults[v.method] | v.given | {"method": v.method} for s, v in pairs
        ]
        for cell, claims in zip(cells, call_for_each(plan, function, cases), strict=True):
            if not isinstance(claims, Mapping | None):
                raise InputError(f'{kind} must give a dict, as {{"bias": 0.0}}, or None.')
            for name, claim in (claims or {}).items():
                entry = as_known(claim, f"{kind}, for '{name}',"), THEORIES[kind]
                known.setdefault(cell, {}).setdefault(name, []).append(entry)
    return known
