"""What `summarize` is asked for, checked before the table is read."""

import math
import shlex
from dataclasses import dataclass, fields
from numbers import Real
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mcstudy.errors import InputError
from mcstudy.files import check_replaceable, is_signed
from mcstudy.study.definition import ESTIMATE_OUTPUTS, SUMMARY_COLUMNS, TABLE_COLUMNS

_TAKEN = (TABLE_COLUMNS | SUMMARY_COLUMNS | ESTIMATE_OUTPUTS) - {"truth"}


@dataclass(frozen=True)
class Request:
    # None for a data frame.
    file: Path | None
    # A column's name, or for truth and df a number, by the output that it stands for.
    roles: dict[str, Any]
    method: str | None
    replication: str | None
    by: list[str]
    reference: Any
    level: float
    null_value: float
    mcse: str
    out: Path | None
    report: Path | None

    @property
    def numbers(self) -> list[str]:
        return [name for name in self.roles.values() if isinstance(name, str)]

    @property
    def labels(self) -> list[str]:
        return [name for name in (self.method, self.replication, *self.by) if name is not None]

    @property
    def command(self) -> str | None:
        """The command that does the same."""
        if self.file is None:
            return None
        options = self.roles | {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        words = [
            f"--{name.replace('_', '-')}={value}"
            for name, given in options.items()
            for value in (given if isinstance(given, list) else [given])
            if value is not None
        ]
        return shlex.join(["mcstudy", "summarize", str(self.file), *words])

    def check(self) -> None:
        if mistakes := [text for text, is_made in self._mistakes() if is_made]:
            raise InputError("\n".join(mistakes))
        if self.out:
            if (
                self.file
                and self.file.exists()
                and self.out.exists()
                and self.out.samefile(self.file)
            ):
                raise InputError(f"{self.out} is the table to read. Write somewhere else.")
            check_replaceable(self.out)
            if self.out.exists() and not _is_summary(self.out):
                raise InputError(f"{self.out} exists and is no summary. Write somewhere else.")
        if self.report:
            check_replaceable(self.report / "report.html")
        for folder in filter(None, [self.out and self.out.parent, self.report]):
            if not next(p for p in (folder, *folder.parents) if p.exists()).is_dir():
                raise InputError(f"{folder} is not a folder.")
        if self.report and is_signed(self.report / "manifest.json"):
            raise InputError(f"{self.report} holds a run's own report. Write somewhere else.")

    def _mistakes(self) -> list[tuple[str, bool]]:
        constants = {role: v for role, v in self.roles.items() if not isinstance(v, str)}
        return [
            (
                f"The level is between 0 and 1, as 0.95, not {self.level}.",
                not (_is_number(self.level) and 0 < self.level < 1),
            ),
            ("null_value must be a number.", not _is_number(self.null_value)),
            (
                f"mcse is distribution-free or normal, not '{self.mcse}'.",
                self.mcse not in ("distribution-free", "normal"),
            ),
            (
                "df belongs to se, which is not given.",
                "df" in self.roles and "se" not in self.roles,
            ),
            (
                "A reference needs the method and replication columns, to pair the rows.",
                self.reference is not None and None in (self.method, self.replication),
            ),
            (
                "method, replication and by each need a column of their own.",
                len(set(self.labels)) < len(self.labels),
            ),
            (
                f"The summary is written as .csv or .parquet, not as '{self.out}'.",
                self.out is not None and self.out.suffix.lower() not in (".csv", ".parquet"),
            ),
            *(
                (
                    f"{role} must be a number or a column's name, not {value!r:.60}.",
                    not _is_number(value),
                )
                if role in ("truth", "df")
                else (f"{role} must be a column's name, not {value!r:.60}.", True)
                for role, value in constants.items()
            ),
            *(
                (
                    f"'{name}' names a column of the results. Rename it to use it in by.",
                    name in _TAKEN or (name == "truth" and self.roles.get(name, name) != name),
                )
                for name in self.by
            ),
        ]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not math.isnan(value)


def _is_summary(path: Path) -> bool:
    """A run's replications.parquet is mcstudy's too, but must not give way to a summary."""
    if path.suffix.lower() != ".parquet":
        return True
    try:
        return SUMMARY_COLUMNS.issubset(pq.read_schema(path).names)
    except pa.ArrowInvalid:
        return False
