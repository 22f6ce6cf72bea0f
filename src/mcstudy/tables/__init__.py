"""Tables for papers: methods side by side, each value with its Monte Carlo standard error."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mcstudy.errors import InputError, suggest
from mcstudy.results.selection import Selector
from mcstudy.results.view import Results
from mcstudy.tables.contents import Table, comparison
from mcstudy.tables.latex import latex
from mcstudy.tables.plain import markdown, spreadsheet

__all__ = ["table"]

FORMATS: dict[str, Callable[[Table], str]] = {
    "markdown": markdown,
    "latex": latex,
    "csv": spreadsheet,
}


def table(
    results: Results,
    measures: str | Sequence[str] | None = None,
    *,
    format: str = "markdown",
    where: Mapping[str, Any] | None = None,
) -> str:
    """A table of "value (MCSE)" as "markdown", "latex" or "csv".

    `measures` names measures, or outputs for their means; by default, all of them. `where` maps
    columns to the level or levels to keep.
    """
    if format not in FORMATS:
        raise InputError(f"There is no table format '{format}'. {suggest(format, FORMATS)}")
    selector = Selector(results)
    names = [measures] if isinstance(measures, str) else measures
    quantities = [selector.quantity(name) for name in names] if names else selector.quantities
    return FORMATS[format](comparison(selector, quantities, where))
