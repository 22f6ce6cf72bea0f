"""The measures that a config declares, as NAME: {KIND: OUTPUT}."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mcstudy.config.problems import Problems
from mcstudy.errors import suggest
from mcstudy.measures.definition import Measure
from mcstudy.measures.standard import (
    FAILURE_RATE,
    STANDARD,
    mean_of,
    spread,
    variance,
    variance_ratio,
)

AUTOMATIC = [measure.name for measure in (*STANDARD, FAILURE_RATE, mean_of(""))]


def _quantile(output: str, probability: float) -> Measure:
    if not 0 < probability < 1:
        raise TypeError
    description = f"The {probability:g} quantile of {output}."
    return Measure("", lambda rows: rows[output], quantile=probability, description=description)


def _ratio(top: str, bottom: str) -> Measure:
    description = f"The sum of {top} over the sum of {bottom}, with the replication as the unit."
    return Measure("", lambda rows: [rows[top], rows[bottom]], np.divide, description=description)


# For each kind: how it is written, and how it is made.
KINDS: dict[str, tuple[str, Callable[..., Measure]]] = {
    "mean": (
        "OUTPUT",
        lambda output: replace(mean_of(output), description=f"The mean of {output}."),
    ),
    "median": (
        "OUTPUT",
        lambda output: replace(_quantile(output, 0.5), description=f"The median of {output}."),
    ),
    "quantile": ("[OUTPUT, 0.9]", _quantile),
    "ratio": ("[OUTPUT, OUTPUT]", _ratio),
    "sd": (
        "OUTPUT",
        lambda output: Measure(
            "",
            lambda rows: spread(rows, output),
            lambda first, second, n: np.sqrt(variance(first, second, n)),
            description=f"The standard deviation of {output}.",
        ),
    ),
    "variance": (
        "OUTPUT",
        lambda output: Measure(
            "",
            lambda rows: spread(rows, output),
            variance,
            description=f"The variance of {output}.",
        ),
    ),
    "variance_ratio": (
        "OUTPUT",
        lambda output: Measure(
            "",
            lambda rows: [*spread(rows, output), *spread(rows.reference, output)],
            variance_ratio,
            description=f"The reference method's variance of {output} over this method's.",
            ideal=1,
        ),
    ),
}


def declared_measures(specs: Mapping[str, dict[str, Any]], problems: Problems) -> list[Measure]:
    measures = []
    for name, spec in specs.items():
        key = ("measures", name)
        if name in AUTOMATIC:
            problems.add(key, "An automatic measure has this name. Choose another.")
        elif len(spec) != 1:
            problems.add(key, f"Give one kind of measure, from: {', '.join(KINDS)}.")
        elif (kind := next(iter(spec))) not in KINDS:
            problems.add(key, f"There is no kind '{kind}'. {suggest(kind, KINDS)}")
        else:
            arguments = spec[kind] if isinstance(spec[kind], list) else [spec[kind]]
            usage, make = KINDS[kind]
            outputs = arguments[: usage.count("OUTPUT")]
            try:
                measure = make(*arguments)
                label = name.replace("_", " ")
                measures.append(
                    replace(
                        measure,
                        name=name,
                        output="/".join(outputs),
                        label=label[:1].upper() + label[1:],
                    )
                )
            except TypeError:
                problems.add(key, f"Write this as {{{kind}: {usage}}}.")
    return measures
