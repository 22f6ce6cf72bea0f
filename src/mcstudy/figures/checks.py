"""What can be said against a figure's spec before there are results."""

from mcstudy.config.figure_spec import FigureSpec
from mcstudy.errors import suggest
from mcstudy.figures.kinds import KINDS

ROLES = ("x", "y", "color", "row", "column")
_COMMON_KEYS = ("row", "column", "where", "title", "labels", "notes", "name", "width")


def check_spec(spec: FigureSpec, columns: list[str]) -> list[str]:
    """The spec's problems, a sentence each. `columns` are the cell columns, with "method"."""
    if spec.kind not in KINDS:
        return [f"There is no kind of figure '{spec.kind}'. {suggest(spec.kind, KINDS)}"]
    keys = (*KINDS[spec.kind].keys, *_COMMON_KEYS)
    given = spec.model_dump(exclude_none=True, exclude={"kind"})
    problems = [
        f"A {spec.kind} figure takes no '{key}'. It takes: {', '.join(keys)}."
        for key in given
        if key not in keys
    ]
    if spec.limits and spec.limits[0] >= spec.limits[1]:
        problems.append("limits: give the lower end first, then a higher one.")
    elif spec.limits and spec.limits[0] <= 0 and (spec.log_x if "y" in keys else spec.log_y):
        problems.append("limits: a logarithmic axis starts above 0.")
    mapped = [(role, given[role]) for role in ROLES if role in given and role in keys]
    return problems + [
        f"{key}: there is no column '{name}'. {suggest(name, columns)}"
        for key, name in [*mapped, *(("where", name) for name in spec.where)]
        if name not in columns
    ]
