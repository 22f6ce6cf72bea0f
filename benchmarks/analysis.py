"""Time the analysis stage beside plain pandas and NumPy, on one core.

python benchmarks/analysis.py [ROWS]
"""

import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import mcstudy as mc
from mcstudy.figures.kinds import KINDS
from mcstudy.figures.saving import freeze_layout, render
from mcstudy.measures.evaluation import measure_panel
from mcstudy.measures.panel import Member, Panel, Settings
from mcstudy.report import write_report

ROLES: dict[str, Any] = {name: name for name in ("estimate", "se", "method", "replication")}
ROLES |= {"truth": 1.0, "by": "n", "reference": "ols"}


def seconds(job: Callable[[], Any]) -> float:
    """The better of two CPU times, which other work on the machine disturbs less than the clock's."""
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=2))


def estimates(size: int) -> pd.DataFrame:
    levels = [[10, 30, 100, 300, 1000], range(size // 10), ["ols", "lad"]]
    rows = pd.MultiIndex.from_product(levels, names=["n", "replication", "method"]).to_frame(False)
    rng = np.random.default_rng(1)
    return rows.assign(estimate=rng.normal(1, 1, len(rows)), se=rng.uniform(0.9, 1.1, len(rows)))


def by_hand(rows: pd.DataFrame) -> pd.DataFrame:
    """Most of the measures, with the spreads for their MCSEs, as an analyst would write them."""
    is_reference = rows["method"] == "ols"
    reference = rows.loc[is_reference, ["n", "replication", "estimate"]]
    rows = rows.merge(reference, on=["n", "replication"], suffixes=("", "_reference"))
    error, margin = rows["estimate"] - 1, 1.96 * rows["se"]
    terms = pd.DataFrame(
        {
            "error": error,
            "square": error**2,
            "size": error.abs(),
            "variance": rows["se"] ** 2,
            "width": 2 * margin,
            "covers": error.abs() <= margin,
            "rejects": rows["estimate"].abs() > margin,
            "difference": rows["estimate"] - rows["estimate_reference"],
            "square_difference": error**2 - (rows["estimate_reference"] - 1) ** 2,
        }
    )
    cells = terms.groupby([rows["n"], rows["method"]])
    return pd.concat([cells.mean(), cells.std(), cells["error"].median()], axis=1)


def time_summarize(rows: pd.DataFrame, folder: Path) -> None:
    csv, parquet = folder / "rows.csv", folder / "rows.parquet"
    pyarrow.csv.write_csv(pa.Table.from_pandas(rows, preserve_index=False), csv)
    rows.to_parquet(parquet)
    sources = [("frame", rows, pd.DataFrame), ("CSV", csv, pd.read_csv)]
    for name, source, read in [*sources, ("parquet", parquet, pd.read_parquet)]:
        ours = seconds(partial(mc.summarize, source, **ROLES))
        theirs = seconds(lambda: by_hand(read(source)))  # noqa: B023
        print(f"summarize, {name:<8}{ours:6.2f} s, {theirs / ours:4.1f}x as fast as pandas")


def time_measures(size: int) -> None:
    rng = np.random.default_rng(1)
    shapes = {"estimate and se": (("estimate", "se"), 1), "one output, 13 labels": (("gain",), 13)}
    for name, (outputs, width) in shapes.items():
        values = rng.uniform(0.5, 1.5, (1, width, size // width))
        panel = Panel(
            [Member(outputs, None, tuple(range(width)), False)],
            1,
            size // width,
            lambda _, start, stop, o=outputs, v=values: dict.fromkeys(o, v[..., start:stop]),
            lambda _, start, stop: np.zeros((1, 1, stop - start)),
            lambda _: np.ones((1, 1, 1)),
            None,
        )
        ours, theirs = seconds(partial(measure_panel, panel, [], Settings())), seconds(values.std)
        print(f"measures, {name}: {1e9 * ours / size:.1f} ns a row, {ours / theirs:.1f}x np.std")


def time_figures(results: mc.Results, folder: Path) -> None:
    def draw(kind: str) -> None:
        figure = mc.plot(results, kind)
        freeze_layout(figure)
        render(figure, "png")

    draw("line")  # loads the fonts
    for kind in KINDS:
        print(f"figure, {kind:<13}{seconds(partial(draw, kind)):5.2f} s")
    print(f"report{seconds(partial(write_report, results, folder)):20.2f} s")


if __name__ == "__main__":
    size = int(float(sys.argv[1])) if len(sys.argv) > 1 else 10_000_000
    pa.set_cpu_count(1)
    mc.summarize(estimates(100), **ROLES)  # imports
    print(f"{size:,} rows")
    with tempfile.TemporaryDirectory() as folder:
        time_measures(size)
        time_summarize(estimates(size), Path(folder))
        time_figures(mc.summarize(estimates(size), **ROLES), Path(folder))
