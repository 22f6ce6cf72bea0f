"""Performance measures for estimates that any other program made."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mcstudy.errors import InputError
from mcstudy.external.estimates import Estimates
from mcstudy.files import atomic, check_replaceable
from mcstudy.measures.definition import Measure
from mcstudy.measures.panel import Settings
from mcstudy.results.columns import as_frame
from mcstudy.results.manifest import base_manifest
from mcstudy.results.summary import Summary
from mcstudy.results.view import Design, Results
from mcstudy.study.definition import ESTIMATE_OUTPUTS, SUMMARY_COLUMNS, TABLE_COLUMNS
from mcstudy.table_reader import read_table, select_columns

_WRITERS = {".csv": Summary.write_csv, ".parquet": Summary.write_parquet}


def summarize(
    table: pd.DataFrame | str | Path,
    *,
    estimate: str = "estimate",
    se: str | None = None,
    df: str | float | None = None,
    lower: str | None = None,
    upper: str | None = None,
    p_value: str | None = None,
    truth: str | float | None = None,
    method: str | None = None,
    replication: str | None = None,
    by: str | Sequence[str] = (),
    reference: Any = None,
    level: float = 0.95,
    null_value: float = 0.0,
    mcse: str = "distribution-free",
    measures: Sequence[Measure] = (),
    out: str | Path | None = None,
    report: str | Path | None = None,
) -> Results:
    """Every measure that the named columns allow, each with its Monte Carlo standard error.

    `table` is a data frame or a file, with a row for each method and replication. `truth` and `df`
    may be numbers. `by` names the columns that tell scenarios apart. `out` is a .csv or .parquet
    file for the summary, and `report` a folder for figures, tables and report.html.
    """
    by = list(dict.fromkeys([by] if isinstance(by, str) else by))
    roles = {"estimate": estimate, "se": se, "df": df, "lower": lower, "upper": upper}
    roles |= {"p_value": p_value, "truth": truth}
    given = {role: value for role, value in roles.items() if value is not None}
    labels = [name for name in (method, replication, *by) if name is not None]
    _check(given, labels, by, level, null_value, mcse, out)
    if reference is not None and None in (method, replication):
        raise InputError("A reference needs the method and replication columns, to pair the rows.")
    numbers = [value for value in given.values() if isinstance(value, str)]
    if isinstance(table, pd.DataFrame):
        frame, title = select_columns(table, numbers=numbers, text=labels), "Simulation results"
    else:
        frame, title = read_table(table, numbers=numbers, text=labels), Path(table).name
    estimates = Estimates(frame, given, method, replication, by)
    position = None if reference is None else estimates.position_of(reference)
    settings = Settings(level, null_value, mcse == "normal")
    summary = Summary(estimates.cells, estimates.panels(position), measures, settings)
    summary.require(measures, list(given))
    levels = estimates.levels()
    compared = None if position is None else {"method": levels["method"][position]}
    design = Design(title, by, [], [], levels, level, null_value, compared, mcse)
    manifest = base_manifest(design, summary, estimates.counts.tolist())
    manifest["notes"] += estimates.notes()
    frames = {"summary": as_frame(summary.columns()), "replications": estimates.frame()}
    results = Results(manifest | {"failures": estimates.failures(), "warnings": []}, None, frames)
    if out is not None:
        with atomic(Path(out)) as temporary:
            _WRITERS[Path(out).suffix.lower()](summary, temporary)
    if report is not None:
        from mcstudy.report import write_report

        write_report(results, report)
    return results


def _check(
    given: dict[str, Any],
    labels: list[str],
    by: list[str],
    level: float,
    null_value: float,
    mcse: str,
    out: str | Path | None,
) -> None:
    taken = TABLE_COLUMNS | SUMMARY_COLUMNS | ESTIMATE_OUTPUTS - {"truth"}
    constants = [value for value in (*given.values(), null_value) if not isinstance(value, str)]
    mistakes = {
        f"The level is between 0 and 1, as 0.95, not {level}.": not 0 < level < 1,
        f"mcse is distribution-free or normal, not '{mcse}'.": mcse
        not in ("distribution-free", "normal"),
        "df belongs to se, which is not given.": "df" in given and "se" not in given,
        "truth, df and null_value must be numbers, not NaN.": any(map(math.isnan, constants)),
        "method, replication and by each need a column of their own.": len(set(labels))
        < len(labels),
        f"The summary is written as .csv or .parquet, not as '{out}'.": (
            out is not None and Path(out).suffix.lower() not in _WRITERS
        ),
        **{
            f"'{name}' names a column of the results. Rename it to use it in by.": name in taken
            for name in by
        },
    }
    if found := [text for text, is_made in mistakes.items() if is_made]:
        raise InputError("\n".join(found))
    if out is not None:
        check_replaceable(Path(out))
