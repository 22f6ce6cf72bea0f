"""Figures and findings for the study of SER coverage."""

import pandas as pd
import reading
from drawing import add_legend, draw_curves, figure_of, name_axes, tick_levels
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from reading import first_of, label, largest_n, pick, rows_of, split, swept, with_mcse

import mcstudy as mc
from mcstudy import regression as reg

PROFILES = {
    "sd_over_ser": "Strip's SD / SER",
    "regression_line_miss": "Regression line − strip's average",
    "sd_line_miss": "SD line − strip's average",
}


def findings(results: mc.Results) -> str:
    sentences, n = [], largest_n(results)
    coverage = pick(rows_of(results, "within_band"), n=n, k=1)
    for start, rows in list(reading.cases(coverage, results))[:6]:
        whole, strips = (rows[rows["method"] == method] for method in ("overall", "in_strips"))
        if len(whole) and len(strips):
            sentences.append(
                f"{start} band holds {with_mcse(whole.iloc[0], percent=True)} of all points, and "
                f"from {strips['value'].min():.1%} to {strips['value'].max():.1%} of a strip's."
            )
    if sentences:
        k = coverage["k"].iloc[0] if "k" in coverage else 1
        sentences = [
            f"The band reaches {k:g} SER to each side of the regression line, in samples of {n:,}.",
            *sentences,
            "The SER describes every strip only if the cloud is straight and evenly spread, and "
            "one SER holds 68% only if the errors are also normal.",
        ]
    new = pick(rows_of(results, "new_point_covered"), n=10, new_at=1, k=1)
    for row in new.head(1).to_dict("records"):
        case = results.scenarios[0] | row
        sentences.append(
            f"With {case['n']:,} points, the band holds a new point at x = {_new_x(case):g} in "
            f"{with_mcse(row, percent=True)} of the samples. The SER is measured on the points "
            "that the line was fitted to, so in a small sample it understates a new point's miss."
        )
    if swept(results, "sd_y"):
        sentences.append(
            "r measures clustering relative to the SDs, so of two clouds with the same r, the one "
            "with the smaller SDs looks the tighter."
        )
    return " ".join(sentences)


def clouds(results: mc.Results) -> Figure:
    """One sample from each population. The band is as wide everywhere, whether the cloud is or
    not."""
    column = _compared(results)
    levels = results.design.levels.get(column, [results.scenarios[0][column]])[:3]
    figure, panels = figure_of(len(levels), height=3.3 if len(levels) == 1 else 2.7)
    sizes = [scenario["n"] for scenario in results.scenarios]
    n = min(sizes, key=lambda size: abs(size - 1000))
    for axes, level in zip(panels, levels, strict=True):
        scenario = reading.example(results, n=n, **{column: level})
        cloud = reading.dataset(results, scenario)
        reg.plot_scatter(axes, reg.least_squares(cloud.x, cloud.y))
        if scenario["table"]:
            name_axes(axes, *reading.table_axes(scenario), "")
        else:
            name_axes(axes, *reading.AXIS_NAMES.get(level, ("x", "y")), label(column, level))
    add_legend(figure)
    return figure


def coverage_by_strip(results: mc.Results) -> Figure | None:
    """The share of each strip's points that lie within the band, in the largest samples, with bands
    of ± 2 MCSE. A strip that gets few points is slow to reach its limit."""
    rows, column = pick(rows_of(results, "within_band"), n=largest_n(results)), _compared(results)
    rows = first_of(rows[rows["method"] == "in_strips"], results, column, "k")
    if not (widths := split(rows, results, "k")):
        return None
    figure, panels = figure_of(len(widths), sharey=True)
    for axes, (k, own) in zip(panels, widths.items(), strict=True):
        _draw_by_strip(axes, split(own, results, column), column)
        axes.set_title(f"Within {k or 1:g} SER")
    panels[0].set(ylabel="Share of the strip's points", ylim=(min(0.4, rows["value"].min()), 1.02))
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure)
    return figure


def overall_coverage(results: mc.Results) -> Figure | None:
    """The share of all the points that lie within the band as the sample grows, with bands of ± 2
    MCSE. Each panel has its own scale."""
    rows, column = _overall(results), _compared(results)
    if rows.empty or not swept(results, "n"):
        return None
    widths = split(first_of(rows, results, column, "n", "k"), results, "k")
    figure, panels = figure_of(len(widths))
    for axes, (k, own) in zip(panels, widths.items(), strict=True):
        axes.set(xscale="log", xlabel="Points", title=f"Within {k or 1:g} SER")
        draw_curves(axes, "n", split(own, results, column), column)
        tick_levels(axes, own["n"])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    panels[0].set_ylabel("Share of all points")
    add_legend(figure)
    return figure


def coverage_by_width(results: mc.Results) -> Figure | None:
    """The share of all the points that lie within k SER of the line, with bands of ± 2 MCSE."""
    rows, column = pick(_overall(results), n=largest_n(results)), _compared(results)
    if "k" not in rows or rows["k"].nunique() < 3:
        return None
    figure, (axes,) = figure_of(1, height=3.4)
    draw_curves(axes, "k", split(first_of(rows, results, column, "k"), results, column), column)
    axes.set(xlabel="k, the band's half-width in SERs", ylabel="Share of all points")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure)
    return figure


def new_point(results: mc.Results) -> Figure | None:
    """How often a new point falls within the band, with bands of ± 2 MCSE. Evenly spaced points end
    at 1, and the line is least certain beyond them."""
    rows = first_of(rows_of(results, "new_point_covered"), results, "new_at", "n")
    if rows.empty or not swept(results, "new_at"):
        return None
    figure, (axes,) = figure_of(1, height=3.4)
    draw_curves(axes, "new_at", split(rows, results, "n"), "n")
    axes.set(xlabel="The new point's distance from the centre", ylabel="Chance within the band")
    tick_levels(axes, rows["new_at"])
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    add_legend(figure)
    return figure


def same_correlation(results: mc.Results) -> Figure | None:
    """Two populations with the same r, on the same axes. The one with the smaller SDs looks the
    more tightly clustered."""
    spreads = sorted({(scenario["sd_x"], scenario["sd_y"]) for scenario in results.scenarios})
    if len(spreads) < 2:
        return None
    figure, panels = figure_of(2, height=3.4, sharex=True, sharey=True)
    for axes, (sd_x, sd_y) in zip(panels, (spreads[0], spreads[-1]), strict=True):
        scenario = reading.example(results, sd_x=sd_x, sd_y=sd_y, r=0.7)
        x, y, *_ = reading.dataset(results, scenario)
        five, ends = reg.five_statistics(x, y), [x.min(), x.max()]
        reg.plot_points(axes, x, y)
        axes.plot(ends, five.sd_line.predict(ends), "--", color="C1", label="SD line")
        axes.set(xlabel="x", ylabel="y", title=f"r = {scenario['r']:g}, SDs {sd_x:g} and {sd_y:g}")
    add_legend(figure)
    return figure


def strip_profiles(results: mc.Results) -> Figure | None:
    """Each strip's SD over the SER, and how far the two lines pass above its average, in the
    largest samples. Distances are in the units of y, and bands are ± 2 MCSE."""
    if rows_of(results, "sd_over_ser").empty:
        return None
    column = _compared(results)
    figure, panels = figure_of(3, height=2.6)
    panels[1].sharey(panels[2])
    for axes, (output, name) in zip(panels, PROFILES.items(), strict=True):
        rows = pick(rows_of(results, output), n=largest_n(results))
        _draw_by_strip(axes, split(first_of(rows, results, column), results, column), column)
        axes.set_ylabel(name)
    panels[0].set_ylim(0, 1.1 * panels[0].get_ylim()[1])
    add_legend(figure)
    return figure


def _draw_by_strip(axes: Axes, populations: dict[str, pd.DataFrame], column: str) -> None:
    draw_curves(axes, "strip", populations, column)
    axes.set_xlabel("Strip, from left to right")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _overall(results: mc.Results) -> pd.DataFrame:
    rows = rows_of(results, "within_band")
    return rows[rows["method"] == "overall"]


def _compared(results: mc.Results) -> str:
    """The parameter that tells the config's populations apart."""
    if reading.uses_table(results):
        return "table"
    return "errors" if swept(results, "errors") else "shape"


def _new_x(scenario: dict) -> float:
    return scenario["mean_x"] + scenario["new_at"] * scenario["sd_x"]
