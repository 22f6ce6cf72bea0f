"""Picking, ordering and naming the summary's cells, for figures and tables alike."""

import json
import re
import textwrap
from collections import Counter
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
# Outputs that a figure may show though the summary has no mean of them.
_UNAVERAGED = ("se", "lower", "upper", "p_value")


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
    """A summary whose cell columns hold each level's position in the order of the design.

    `labels` add to those of the config, and `order` replaces the design's for some columns.
    """

    def __init__(
        self,
        results: Results,
        labels: Mapping[str, str] | None = None,
        order: Mapping[str, list[Any]] | None = None,
    ) -> None:
        self.results, self.design = results, results.design
        self.labels = results.manifest.get("config", {}).get("labels", {}) | dict(labels or {})
        designed = self.design.levels | dict(order or {})
        self.levels = {
            name: _in_order(results.summary[name], designed.get(name, []))
            for name in self.design.cell_columns
        }
        self.texts = {name: self.texts_of(name, levels) for name, levels in self.levels.items()}
        self._indexes = {name: pd.Index(found, dtype=object) for name, found in self.levels.items()}
        self.rows = self.coded(results.summary)
        self._positions = self.rows.groupby(["output", "measure"], sort=False).indices

    def adapted(self, labels: Mapping[str, str], where: Mapping[str, Any]) -> "Selector":
        """For one figure or table: with its own labels, and levels in the order `where` lists."""
        if problems := self.unknown_labels(labels):
            raise InputError("\n".join(problems))
        order = {}
        for name, wanted in where.items():
            codes = [code for code in self.codes_of(name, wanted) if code != ABSENT]
            if codes != sorted(codes):
                order[name] = [self.levels[name][code] for code in codes]
        return Selector(self.results, labels, order) if labels or order else self

    @cached_property
    def method_places(self) -> list[int]:
        """Each method's place in the design, whatever its code here."""
        usual = _in_order(self.results.summary["method"], self.design.levels.get("method", []))
        return [usual.index(method) for method in self.levels["method"]]

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Every quantity, in the order of the summary."""
        found = []
        for output, measure in sorted(self._positions, key=lambda key: self._positions[key][0]):
            about = self.results.manifest["measures"][measure]
            plain = measure.removesuffix(COMPLETE_CASE)
            if plain != "mean":
                label = self.measure_label(measure)
            else:
                own = output != "estimate" and self._label_unless_level(output)
                label = own or f"Mean {self.name(output)}"
                label += " (complete cases)" * (measure != plain)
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
        typed = level_texts(self.levels[name])
        known = {_key(text): code for code, text in enumerate(typed)}
        known |= {_key(level): code for code, level in enumerate(self.levels[name])}
        known.setdefault(_key(None), ABSENT)
        is_several = isinstance(wanted, list | tuple) and _key(wanted) not in known
        levels = wanted if is_several else [wanted]
        for level in levels:
            if _key(level) not in known:
                raise InputError(f"'{name}' has no level {level!r}. {suggest(level, typed)}")
        return [known[_key(level)] for level in levels]

    def name(self, name: str) -> str:
        """What readers see for a column or an output."""
        return one_line(self.labels.get(name, "")) or name

    def measure_label(self, measure: str) -> str:
        plain = measure.removesuffix(COMPLETE_CASE)
        own = self._label_unless_level(plain)
        usual: str = self.results.manifest["measures"][measure]["label"]
        return own + ", complete cases" * (measure != plain) if own else usual

    def texts_of(self, name: str, levels: Sequence[Any]) -> list[str]:
        """What readers see for a column's levels. Those labelled alike keep their own names too."""
        typed = level_texts(levels)
        if not self.labels:
            return typed
        settings = {_setting(key): label for key, label in self.labels.items()}
        shown = []
        for level, text in zip(levels, typed, strict=True):
            label = settings.get((name, _key(level))) or settings.get((name, _key(text)))
            shown.append(
                one_line(label or self.labels.get(level if type(level) is str else None, ""))
                or text
            )
        uses = Counter(shown)
        return [
            label if uses[label] == 1 or label == text else f"{label} ({text})"
            for label, text in zip(shown, typed, strict=True)
        ]

    def unknown_labels(self, labels: Mapping[str, str]) -> list[str]:
        """A sentence for each label that names nothing in these results."""
        if not labels:
            return []
        levels = self._named_levels
        names = [
            *levels,
            *self._text_levels,
            *_UNAVERAGED,
            *(n for k in self._positions for n in k),
        ]
        problems = []
        for key in [key for key in labels if key not in names]:
            name, level = _setting(key)
            if name not in levels:
                problems.append(f"labels: nothing is named '{key}'. {suggest(key, names)}")
            elif level not in map(_key, [*levels[name], *(typed := level_texts(levels[name]))]):
                hint = suggest(key, [f"{name}={text}" for text in typed])
                problems.append(f"labels: there is no level '{key}'. {hint}")
        return problems

    @cached_property
    def _named_levels(self) -> dict[str, list[Any]]:
        """The columns' levels, and the defaults that the report lists."""
        manifest, found = self.results.manifest, {n: [*kept] for n, kept in self.levels.items()}
        methods = (manifest.get("study") or {}).get("methods", {}).values()
        for defaults in [manifest.get("defaults") or {}, *(m.get("defaults", {}) for m in methods)]:
            for name, value in defaults.items():
                found.setdefault(name, []).append(value)
        return found

    @cached_property
    def _text_levels(self) -> list[str]:
        return [v for levels in self._named_levels.values() for v in levels if type(v) is str]

    def _label_unless_level(self, name: str) -> str:
        """A method named `mean` does not lend its label to the measure."""
        label = self.labels.get(name, "")
        return one_line(label) if label and name not in self._text_levels else ""

    def text(self, name: str, code: int) -> str:
        return "" if code == ABSENT else self.texts[name][code]

    def label(self, columns: Sequence[str], codes: Sequence[int]) -> str:
        """Such as "trimmed_mean, share = 0.1"."""
        parts = [
            f"{self.name(name)} = " * (name != "method") + self.text(name, code)
            for name, code in zip(columns, codes, strict=True)
            if code != ABSENT
        ]
        return ", ".join(parts) or f"no {' or '.join(map(self.name, columns))}"

    def varying(self, rows: pd.DataFrame, columns: Sequence[str]) -> list[str]:
        return [name for name in columns if rows[name].nunique() > 1]

    def note_fixed(self, rows: pd.DataFrame, shown: Sequence[str]) -> str:
        """A sentence on the columns, other than `shown`, that the rows hold at one level."""
        fixed = [
            name
            for name, levels in self.levels.items()
            if name not in shown and len(levels) > 1 and rows[name].max() != ABSENT
        ]
        return f"Shown for {self.label(fixed, rows[fixed].max().tolist())}." if fixed else ""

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
    """Lines of a label. They end at commas if they can, within a name or "n = 10" if they must."""
    if len(text) <= width:
        return [text]
    filled = _filled(text, width)
    by_comma = [line for part in re.split("(?<=,) ", text) for line in _filled(part, width)]
    return by_comma if len(by_comma) <= len(filled) else filled


def _filled(text: str, width: int) -> list[str]:
    def breakable(word: re.Match[str]) -> str:
        return word[0].replace("_", "_\v") if len(word[0]) > width else word[0]

    def joined(setting: re.Match[str]) -> str:
        return setting[0].replace(" ", "\u00a0", 2 if len(setting[0]) <= width else 1)

    marked = re.sub(r"\S+ = \S+", joined, re.sub(r"\S+( =)?", breakable, text))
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


def _setting(key: str) -> tuple[str, str]:
    """The column and the level of a label's key such as "sd=2"."""
    name, _, level = key.partition("=")
    return name.strip(), _key(level.strip())


def _exact_number(digits: str) -> int | float:
    return float(digits) if len(digits) < 16 else int(digits)


def _in_order(column: pd.Series, designed: Sequence[Any]) -> list[Any]:
    places = {_key(level): place for place, level in enumerate(designed)}
    present = column.dropna().drop_duplicates().tolist()
    return sorted(present, key=lambda level: places.get(_key(level), len(places)))
