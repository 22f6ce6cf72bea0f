"""From a config to a plan, with every check that can be made before anything is computed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mcstudy.config.loading import load_config
from mcstudy.config.problems import Problems
from mcstudy.errors import suggest
from mcstudy.figures.checks import check_spec
from mcstudy.measures.declared import declared_measures
from mcstudy.measures.definition import Measure
from mcstudy.plan.model import Plan
from mcstudy.plan.planner import Planner


def make_plan(source: Path | Mapping[str, Any], overrides: Mapping[str, Any], name: str) -> Plan:
    loaded = load_config(source, overrides)
    plan = Planner(loaded).plan(name.replace("_", " ").capitalize())
    declared_measures(plan.config.measures, loaded.problems)
    columns = [*plan.columns.parameters, "method", *plan.columns.options, *plan.study.axes]
    for position, spec in enumerate(plan.config.figures or ()):
        for problem in check_spec(spec, columns):
            loaded.problems.add(("figures", position), problem)
    # Outputs and the labels of an axis are known only after the run, so the report checks the rest.
    options = (name for method in plan.study.methods for name in plan.study.option_defaults(method))
    named = [*columns, *plan.defaults, *options]
    for key in plan.config.labels:
        name, sign, _ = map(str.strip, key.partition("="))
        if sign and name not in named:
            loaded.problems.add(
                ("labels", key), f"There is no column '{name}'. {suggest(name, named)}"
            )
    loaded.problems.raise_any()
    return plan


def extra_measures(plan: Plan, given: Sequence[Measure] = ()) -> list[Measure]:
    """Those of the config, of the study file, and of the caller."""
    declared = declared_measures(plan.config.measures, Problems("config"))
    return [*declared, *(m for m in plan.study.names.values() if isinstance(m, Measure)), *given]
