"""manifest.json: all that is known about some results, beside their tables."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from mcstudy.config.model import Precision
from mcstudy.execution.versions import versions
from mcstudy.files import SIGNATURE
from mcstudy.plan.model import Plan
from mcstudy.results.inventory import Inventory
from mcstudy.results.overview import overview
from mcstudy.results.summary import Summary
from mcstudy.results.view import FORMAT, Design

_MOST_MESSAGES = 200


def base_manifest(
    design: Design, summary: Summary, counts: Sequence[int], used: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The part that estimates from another program have too. `used` are the study's versions."""
    software = versions(["pyarrow"]) | dict(used or {})
    return {
        "written_by": SIGNATURE,
        "format": FORMAT,
        "design": asdict(design),
        "measures": summary.described(),
        "notes": summary.notes(),
        "replications": {"min": min(counts), "max": max(counts), "total": sum(counts)},
        "provenance": {
            "python": software.pop("python"),
            "versions": software,
            "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
            "written_at": datetime.now(UTC).isoformat(timespec="seconds"),
        },
    }


def run_manifest(inventory: Inventory, summary: Summary) -> dict[str, Any]:
    plan, config = inventory.plan, inventory.plan.config
    manifest = base_manifest(_design(inventory), summary, inventory.counts, inventory.versions)
    manifest["provenance"]["git_commit"] = plan.git_commit
    manifest["replications"]["missing"] = inventory.missing
    if isinstance(config.replications, Precision):
        manifest["replications"]["targets"] = config.replications.mcse
    resolved = plan.resolved_config()
    return manifest | {
        "description": config.description,
        "overview": overview(summary),
        "truth": inventory.truths.table(inventory.cells),
        "seed": config.seed,
        "same_draws": config.same_draws,
        "defaults": plan.defaults,
        "failures": _capped(inventory.listed(inventory.failures)),
        "warnings": _capped(inventory.listed(inventory.warnings)),
        "figures": resolved.get("figures"),
        "formats": config.formats,
        "config": resolved,
        "study": _study(plan),
    }


def _design(inventory: Inventory) -> Design:
    plan, cells = inventory.plan, inventory.cells
    axes = {
        axis: [label for label in found.shown if label is not None]
        for axis, found in cells.by_label.items()
    }
    methods = list(dict.fromkeys(variant.method for variant in plan.variants))
    typed = [name for name in plan.config.methods or () if name in methods]
    levels = {"method": list(dict.fromkeys([*typed, *methods])), **axes}
    reference = None if plan.reference is None else plan.variants[plan.reference]
    return Design(
        title=plan.title,
        parameters=list(cells.by_scenario),
        options=list(plan.columns.options),
        axes=list(axes),
        levels=plan.columns.parameters | plan.columns.options | levels,
        level=plan.config.level,
        null_value=plan.config.null_value,
        reference=reference and {"method": reference.method, **reference.row},
        mcse=plan.config.mcse,
        partial=bool(inventory.missing),
    )


def _study(plan: Plan) -> dict[str, Any]:
    study = plan.study
    return {
        "name": plan.source.name,
        "doc": study.doc,
        "generate_doc": study.generate.doc,
        "truth_doc": study.truth and study.truth.doc,
        "methods": {
            v.method: {
                "doc": study.methods[v.method].doc,
                "defaults": study.option_defaults(v.method),
            }
            for v in plan.variants
        },
        "sources": plan.source.texts(),
    }


def _capped(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A message that holds a number may differ in every replication."""
    kept, rest = messages[:_MOST_MESSAGES], messages[_MOST_MESSAGES:]
    if rest:
        methods = ", ".join(dict.fromkeys(entry["method"] for entry in rest))
        total = sum(entry["count"] for entry in rest)
        other = f"{len(rest):,} other messages, which are in replications.parquet"
        kept.append(rest[0] | {"method": methods, "message": other, "count": total})
    return kept
