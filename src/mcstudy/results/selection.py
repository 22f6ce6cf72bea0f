"""Picking, ordering and naming the summary's cells, for figures and tables alike."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mcstudy.errors import InputError, suggest
from mcstudy.measures.definition import COMPLETE_CASE
from mcstudy.results.view import Results

# The code of an option or axis that a method doesn't have.
ABSENT = -1
PARTIAL = "Partial results: some replications are missing."


@dataclass(frozen=True)
class Quantity:
    """One measure of one output."""

    output: str
    measure: str
    label: str
    is_share: bool
    ideal: float | None

    @property
    def name(self) -> str:
        """What users call it: an output's name stands for its mean."""
        if self.output != "estimate" and self.measure.removesuffix(COMPLETE_CASE) == "mean":
            return self.output + self.measure.removeprefix("mean")
        return self.measure


class Selector:
    """A summary whose cell columns hold each level's position in the order of the design."""

    def __init__(self, results: Results) -> None:
        self.results, self.design = results, results.design
        self.levels = {
            name: _in_order(results.summary[name], self.design.levels.get(name, []))
            for name in self.design.cell_columns
        }
        self.texts = {name: level_texts(levels) for name, levels in self.levels.items()}
        self._indexes = {name: pd.Index(found, dtype=object) for name, found in self.levels.items()}
        self.rows = self.coded(results.summary)
        self._positions = self.rows.groupby(["output", "measure"], sort=False).indices

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Every quantity, in the order of the summary."""
        found = []
        for output, measure in sorted(self._positions, key=lambda key: self._positions[key][0]):
            about = self.results.manifest["measures"][measure]
            label = about["label"]
            if measure.removesuffix(COMPLETE_CASE) == "mean":
                label = f"Mean {output}" + (" (complete cases)" if measure != "mean" else "")
            found.append(Quantity(output, measure, label, about["is_share"], about["ideal"]))
        return found

    def quantity(self, name: str, output: str | None = None) -> Quantity:
        among = [q for q in self.quantities if output in (None, q.output)]
        if not among:
            outputs = [q.output for q in self.quantities]
            raise InputError(f"There is no output '{output}'. {suggest(output, outputs)}")
        matches = [q for q in among if q.measure == name] or [q for q in among if q.name == name]
        if not matches:
            names = [q.name for q in among]
            raise InputError(f"There is no measure '{name}'. {suggest(name, names)}")
        chosen = [q for q in matches if q.name == name] or matches
        if len(chosen) > 1:
            outputs = [q.output for q in chosen]
            raise InputError(f"Say which output's '{name}' you mean: {', '.join(outputs)}.")
        return chosen[0]

    def select(self, quantity: Quantity, where: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """The quantity's coded rows, in the order of the design. `where` keeps some levels.

        A condition on an option or axis leaves in the methods that don't have it.
        """
        rows = self.rows.iloc[self._positions[quantity.output, quantity.measure]]
        for name, wanted in (where or {}).items():
            codes = self.codes_of(name, wanted)
            rows = rows[
                rows[name].isin(codes if name in self.design.parameters else [*codes, ABSENT])
            ]
        order = np.lexsort([rows[name] for name in reversed(self.levels)])
        return rows.iloc[order].reset_index(drop=True)

    def with_theory(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Coded rows, with `theory` and `is_limit`."""
        on = [*self.design.cell_columns, "output", "measure"]
        rows = rows.merge(self.coded(self.results.theory)[[*on, "theory", "is_limit"]], "left", on)
        return rows.assign(is_limit=rows["is_limit"].eq(True))

    def coded(self, frame: pd.DataFrame) -> pd.DataFrame:
        columns = {}
        for name, index in self._indexes.items():
            found, distinct = pd.factorize(frame[name])
            codes = index.get_indexer(pd.Index(distinct, dtype=object))
            columns[name] = np.append(codes, ABSENT)[found]
        return frame.assign(**columns)

    def codes_of(self, name: str, wanted: Any) -> list[int]:
        """The codes of a level, or of a list of levels, as a user types them."""
        if name not in self.levels:
            raise InputError(f"There is no column '{name}'. {suggest(name, self.levels)}")
        known = {_key(text): code for code, text in enumerate(self.texts[name])}
        known |= {_key(level): code for code, level in enumerate(self.levels[name])}
        known.setdefault(_key(None), ABSENT)
        is_several = isinstance(wanted, list | tuple) and _key(wanted) not in known
        levels = wanted if is_several else [wanted]
        for level in levels:
            if _key(level) not in known:
                hint = suggest(level, self.texts[name])
                raise InputError(f"'{name}' has no level {level!r}. {hint}")
        return [known[_key(level)] for level in levels]

    def text(self, name: str, code: int) -> str:
        return "" if code == ABSENT else self.texts[name][code]

    def label(self, columns: Sequence[str], codes: Sequence[int]) -> str:
        """Such as "trimmed_mean, share = 0.1"."""
        parts = [
            self.text(name, code) if name == "method" else f"{name} = {self.text(name, code)}"
            for name, code in zip(columns, codes, strict=True)
            if code != ABSENT
        ]
        return ", ".join(parts) or f"no {' or '.join(columns)}"

    def varying(self, rows: pd.DataFrame, columns: Sequence[str]) -> list[str]:
        return [name for name in columns if rows[name].nunique() > 1]

    def note_fixed(self, rows: pd.DataFrame, shown: Sequence[str]) -> str:
        """A sentence on the columns, other than `shown`, that the rows hold at one level."""
        fixed = [
            name
            for name, levels in self.levels.items()
            if name not in shown and len(levels) > 1 and rows[name].iloc[0] != ABSENT
        ]
        return f"Shown for {self.label(fixed, rows[fixed].iloc[0].tolist())}." if fixed else ""

    def numbers(self, name: str) -> np.ndarray | None:
        """A column's levels as numbers, if they all are."""
        levels = self.levels[name]
        is_numeric = all(type(level) in (int, float) and np.isfinite(level) for level in levels)
        return np.array(levels, float) if levels and is_numeric else None


def groups(rows: pd.DataFrame, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct combinations of coded columns, in order, and each row's place among them."""
    if not columns:
        return np.zeros((1, 0), int), np.zeros(len(rows), int)
    codes, places = [rows[name].to_numpy() for name in columns], np.zeros(len(rows), int)
    for column in codes:
        keys = places * (column.max(initial=0) + 2) + column
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return np.stack(codes, -1)[first], places


def one_line(text: object) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


def wrapped(text: str, width: int) -> list[str]:
    """Lines of a label. One may end after an underscore, and within "n = 10" only if it must."""
    if len(text) <= width:
        return [text]

    def joined(setting: re.Match[str]) -> str:
        return setting[0].replace(" ", "\u00a0", 2 if len(setting[0]) <= width else 1)

    marked = re.sub(r"\S+ = \S+", joined, text.replace("_", "_\v"))
    lines = textwrap.wrap(marked, width, replace_whitespace=False)
    return [line.replace("\v", "").replace("\u00a0", " ") for line in lines]


def level_texts(levels: Sequence[Any]) -> list[str]:
    """Short texts that tell the levels apart. A whole number has no decimal point."""

    def text(level: Any, digits: int) -> str:
        if not isinstance(level, float):
            return one_line(level)
        return (
            str(int(level)) if level.is_integer() and abs(level) < 1e15 else f"{level:.{digits}g}"
        )

    short = [text(level, 5) for level in levels]
    return short if len(set(short)) == len(short) else [text(level, 15) for level in levels]


def _key(level: Any) -> str:
    """One spelling of a level, whether it comes from a config or from a table's text."""
    if isinstance(level, np.generic):
        level = level.item()
    if type(level) in (int, float) and abs(level) < 1e15:
        return repr(float(level))
    text = level if isinstance(level, str) else json.dumps(level, default=str)
    with suppress(ValueError):
        return repr(json.loads(text, parse_int=_exact_number))
    return text if text in ("True", "False") else repr(text)


def _exact_number(digits: str) -> int | float:
    return float(digits) if len(digits) < 16 else int(digits)


def _in_order(column: pd.Series, designed: Sequence[Any]) -> list[Any]:
    places = {_key(level): place for place, level in enumerate(designed)}
    present = column.dropna().drop_duplicates().tolist()
    return sorted(present, key=lambda level: places.get(_key(level), len(places)))
