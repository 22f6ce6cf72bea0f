"""What the studies' analysis files share: picking summary rows, and wording them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import mcstudy as mc

# What x and y are, by a population's name or a config's title.
AXIS_NAMES = {
    "galton": ("Mid-parent's height (in)", "Child's height (in)"),
    "british_women": ("Height (in)", "Weight (lb)"),
    "Fathers and sons": ("Father's height (in)", "Son's height (in)"),
    "The kindergarten IQ retest": ("IQ in autumn", "IQ in spring"),
}
WORDS = {
    "ancova": "ANCOVA",
    "british_women": "British women",
    "cauchy": "Cauchy",
    "fourth_power": "fourth-power",
    "galton": "Galton's families",
    "huber": "Huber",
    "lad": "LAD",
    "laplace": "Laplace",
    "log_cosh": "log-cosh",
    "small_effects": "small-effects",
    "t": "Student's t",
}
PHRASES = {
    "ability": "{} abilities",
    "errors": "{} errors",
    "model": "the {} model",
    "shape": "a {}",
}


def rows_of(results: mc.Results, name: str) -> pd.DataFrame:
    """The summary rows of a measure or of an output's mean, with `theory` where there is any."""
    summary, cell = results.summary, results.design.cell_columns
    is_mean = (summary["output"] == name) & (summary["measure"] == "mean")
    rows = summary[(is_mean | (summary["measure"] == name)) & summary["value"].notna()]
    keys = [*cell, "output", "measure"]
    rows = rows.merge(results.theory[[*keys, "theory", "is_limit"]], how="left", on=keys)
    places = [_places(results, row) for row in rows[cell].to_dict("records")]
    return rows.iloc[sorted(range(len(rows)), key=places.__getitem__)]


def scenarios_of(results: mc.Results) -> list[dict[str, Any]]:
    """In the order of the config's levels."""
    return sorted(results.scenarios, key=lambda scenario: _places(results, scenario))


def _places(results: mc.Results, cell: Mapping[str, Any]) -> list[int]:
    levels = [
        (results.design.levels.get(key, []), cell.get(key)) for key in results.design.cell_columns
    ]
    return [
        known.index(level) if pd.notna(level) and level in known else -1 for known, level in levels
    ]


def pick(rows: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """Keep one level of each of these columns: the one wanted or, failing that, the first."""
    for column, level in wanted.items():
        if column in rows and len(levels := rows[column].dropna()):
            rows = rows[rows[column] == (level if (levels == level).any() else levels.iloc[0])]
    return rows


def first_of(rows: pd.DataFrame, results: mc.Results, *but: str) -> pd.DataFrame:
    """Keep the first level of every parameter and option but these."""
    columns = [*results.design.parameters, *results.design.options]
    return pick(rows, **{column: None for column in columns if column not in but})


def split(rows: pd.DataFrame, results: mc.Results, column: str) -> dict[Any, pd.DataFrame]:
    """The rows by level. A parameter that the config leaves out has one level, its default."""
    if column not in rows:
        return {results.scenarios[0].get(column): rows} if len(rows) else {}
    return dict(list(rows.groupby(column, observed=True, sort=False)))


def cases(rows: pd.DataFrame, results: mc.Results) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each scenario's rows, with the start of a sentence that tells it from the others."""
    varied = [key for key in results.design.parameters if rows[key].nunique(dropna=False) > 1]
    for _, own in rows.groupby(varied or (lambda _: 0), observed=True, sort=False, dropna=False):
        levels = " and ".join(phrase(key, own[key].iloc[0]) for key in varied)
        yield f"With {levels}, the" if levels else "The", own


def example(results: mc.Results, **wanted: Any) -> dict[str, Any]:
    """The first scenario that has most of the wanted levels."""
    return max(scenarios_of(results), key=lambda each: sum(each[k] == wanted[k] for k in wanted))


def swept(results: mc.Results, column: str) -> bool:
    return len(results.design.levels.get(column, [])) > 1


def largest_n(results: mc.Results) -> int:
    return max(scenario["n"] for scenario in results.scenarios)


def uses_table(results: mc.Results) -> bool:
    return all(scenario["table"] for scenario in results.scenarios)


def dataset(results: mc.Results, scenario: Mapping[str, Any], replication: int = 0) -> Any:
    return results.dataset(replication, **{key: scenario[key] for key in results.design.parameters})


def table_axes(scenario: Mapping[str, Any]) -> tuple[str, str]:
    """The names of x and y in a user's table."""
    x_name, y_name, *_ = scenario["columns"].split(",")
    return x_name.strip(), y_name.strip()


def words(name: str) -> str:
    return WORDS.get(name, name.replace("_", " "))


def phrase(column: str, level: Any) -> str:
    """A level in words, such as "Laplace errors" or "n = 1,000"."""
    if column == "table" and pd.notna(level):
        return Path(level).name
    if not isinstance(level, str):
        return f"{column} = {level:,g}" if pd.notna(level) else f"no {column}"
    return words(level) if level in AXIS_NAMES else PHRASES.get(column, "{}").format(words(level))


def label(column: str, level: Any) -> str:
    """The same, for a legend or a title."""
    text = phrase(column, level).removeprefix("the ").removeprefix("a ")
    if column == "table":
        return text.replace("$", r"\$")
    return capital(text) if isinstance(level, str) else text


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def paragraphs(*sentences: list[str]) -> str:
    """A paragraph for each list that is not empty."""
    return "\n\n".join(" ".join(each) for each in sentences if each)


def with_mcse(row: Any, percent: bool = False) -> str:
    """Such as "4.64 (MCSE 0.01; theory 4.64)"."""
    factor, unit = (100, "%") if percent else (1, "")
    mcse = factor * row["mcse"]
    decimals = int(np.clip(-np.floor(np.log10(mcse)), 0, 9)) if mcse > 0 else 1

    def number(name: str) -> str:
        return f"{factor * row[name]:z.{decimals}f}{unit}"

    notes = [f"MCSE {number('mcse')}"] if pd.notna(mcse) else []
    if pd.notna(row["theory"]):
        notes.append(f"{'limit' if row['is_limit'] else 'theory'} {number('theory')}")
    return number("value") + (f" ({'; '.join(notes)})" if notes else "")
