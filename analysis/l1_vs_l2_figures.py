"""Figures and findings for the study of least squares against least absolute deviations."""

import numpy as np
import pandas as pd
import reading
from drawing import add_legend, draw_curves, figure_of, plain_log_ticks, tick_levels
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from reading import capital, first_of, label, pick, rows_of, split, swept, with_mcse, words

import mcstudy as mc
from mcstudy import regression as reg

# The line that the study draws its points about.
TRUE_LINE = reg.Line(intercept=1.0, slope=2.0)


def findings(results: mc.Results) -> str:
    topics = _efficiency, _likelihood, _breakdown, _gaps
    return reading.paragraphs(*(topic(results) for topic in topics))


def fitted_lines(results: mc.Results) -> Figure | None:
    """The true, least-squares and LAD lines, on the dataset of the first ten where the fits differ
    most. Far points pull on least squares in proportion to their distance, and on LAD only by
    their side."""
    if not {"least_squares", "lad"} <= set(results.summary["method"]):
        return None
    long_tailed = [*_among(results, "errors", ["contaminated", "cauchy", "t"]), "laplace"][0]
    cases: list[dict] = [{"errors": "normal"}, {"errors": long_tailed}]
    if "outliers" in results.design.parameters:
        cases = [{"outliers": 0.2, "outliers_in": axis} for axis in "yx"]
    found = [reading.example(results, n=20, scale=1, **case) for case in cases]
    scenarios = {_title(scenario): scenario for scenario in found}
    figure, panels = figure_of(len(scenarios))
    for axes, (title, scenario) in zip(panels, scenarios.items(), strict=True):
        xs, ys = np.stack([reading.dataset(results, scenario, each) for each in range(10)], axis=1)
        gaps = np.abs(reg.least_squares(xs, ys).slope - reg.least_absolute(xs, ys).slope)
        x, y = xs[gaps.argmax()], ys[gaps.argmax()]
        ends = np.array([x.min(), x.max()])
        reg.plot_points(axes, x, y)
        axes.plot(ends, reg.least_squares(x, y).predict(ends), label="Least squares (L2)")
        axes.plot(ends, reg.least_absolute(x, y).predict(ends), "-.", label="LAD (L1)")
        axes.set(xlabel="x", ylabel="y", title=title, ylim=axes.get_ylim())
        axes.plot(ends, TRUE_LINE.predict(ends), ":", color="black", label="True line")
    add_legend(figure)
    return figure


def efficiency(results: mc.Results) -> Figure | None:
    """The variance of the least-squares slope over each method's own, with bands of ± 2 MCSE. Above
    1, the method is the more precise. Cauchy errors, where the ratio is infinite, are left out."""
    rows = rows_of(results, "efficiency")
    rows = first_of(rows[rows["method"].isin(["lad", "huber"])], results, "n", "errors")
    if not (swept(results, "n") and (methods := split(rows, results, "method"))):
        return None
    figure, panels = figure_of(len(methods), height=3.2, sharey=True)
    for axes, (method, own) in zip(panels, methods.items(), strict=True):
        axes.set(xscale="log", yscale="log", xlabel="Points", title=words(method))
        axes.axhline(1, color="0.5", lw=0.6)
        curves = split(own, results, "errors")
        curves.pop("cauchy", None)
        draw_curves(axes, "n", curves, "errors")
        tick_levels(axes, own["n"])
        plain_log_ticks(axes)
    panels[0].set_ylabel("Efficiency relative to least squares")
    add_legend(figure)
    return figure


def standard_error(results: mc.Results) -> Figure | None:
    """The SD of each method's slope as the sample grows, with bands of ± 2 MCSE."""
    kinds = _among(results, "errors", ["normal", "laplace", "contaminated"])
    if not (swept(results, "n") and kinds):
        return None
    figure, panels = figure_of(len(kinds), height=2.7, sharey=True)
    rows = first_of(rows_of(results, "empirical_se"), results, "n", "errors")
    for axes, errors in zip(panels, kinds, strict=True):
        axes.set(xscale="log", yscale="log", xlabel="Points", title=label("errors", errors))
        draw_curves(axes, "n", split(pick(rows, errors=errors), results, "method"), "method")
        tick_levels(axes, rows["n"])
        plain_log_ticks(axes)
    panels[0].set_ylabel("SD of the slope")
    add_legend(figure)
    return figure


def likelihood(results: mc.Results) -> Figure | None:
    """The efficiency of maximum likelihood under each assumption, with bars of ± 2 MCSE. To assume
    normal errors is to use least squares, and to assume Laplace errors is to use LAD."""
    n, kinds = _efficiency_by_errors(results, "maximum_likelihood")
    if not (kinds and swept(results, "assumed")):
        return None
    figure, panels = figure_of(len(kinds), height=2.0, sharex=True, sharey=True)
    for axes, (errors, rows) in zip(panels, kinds.items(), strict=True):
        names = [capital(words(name)) for name in rows["assumed"]]
        axes.axvline(1, color="0.5", lw=0.6)
        axes.errorbar(rows["value"], names, xerr=2 * rows["mcse"], fmt="o", label=f"n = {n:,}")
        axes.plot(rows["theory"], names, "|", color="black", ms=10, label="Theory (limit)")
        axes.set(xlabel="Efficiency", title=label("errors", errors), ylim=(len(names) - 0.5, -0.5))
    panels[0].set_ylabel("Assumed errors")
    add_legend(figure)
    return figure


def gap_to_least_squares(results: mc.Results) -> Figure | None:
    """How far a smooth discrepancy's slope lies from least squares, with bands of ± 2 MCSE. Where
    d″ is positive, the gap closes as the square of the errors' scale."""
    if not (gaps := _gaps_by_discrepancy(results)):
        return None
    figure, (axes,) = figure_of(1)
    axes.set(xscale="log", yscale="log", xlabel="Scale of the errors")
    axes.set_ylabel("Mean gap between slopes / scale")
    draw_curves(axes, "scale", gaps, "discrepancy")
    tick_levels(axes, results.design.levels["scale"])
    add_legend(figure)
    return figure


def slopes(results: mc.Results) -> Figure | None:
    """The slopes fitted to 100 points. Under Cauchy errors, least squares now and then misses by
    any amount, and leaves the panel."""
    errors = _among(results, "errors", ["normal", "contaminated", "cauchy"])
    if not (errors and _among(results, "n", [100])):
        return None
    return mc.plot(results, "distribution", where={"n": 100, "errors": errors})


def breakdown(results: mc.Results) -> Figure | None:
    """The error of the slope, whose true value is 2, as outliers multiply. LAD and Huber resist
    outliers in y, and none of the three resists outliers with high leverage. Bands are ± 2 MCSE."""
    if not (errors := _errors_by_outliers(results)):
        return None
    figure, panels = figure_of(len(errors), sharey=True)
    for axes, (axis, rows) in zip(panels, errors.items(), strict=True):
        axes.set(xlabel="Share of outliers", yscale="log", title=f"Outliers in {axis}")
        draw_curves(axes, "outliers", split(rows, results, "method"), "method")
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        plain_log_ticks(axes)
    panels[0].set_ylabel("RMSE of the slope")
    add_legend(figure)
    return figure


def _among(results: mc.Results, parameter: str, wanted: list) -> list:
    return [level for level in wanted if level in results.design.levels.get(parameter, [])]


def _efficiency(results: mc.Results) -> list[str]:
    n, rows = _efficiency_by_errors(results, "lad")
    parts = [
        f"{with_mcse(own.iloc[0])} under {reading.phrase('errors', errors)}"
        for errors, own in rows.items()
        if errors != "cauchy"
    ]
    sentences = []
    if parts:
        sentences.append(
            f"With {n:,} points, the variance of the least-squares slope over LAD's is "
            f"{', '.join(parts)}. LAD gives up some precision where the errors' tails are short, "
            "and wins where they are long."
        )
    if "cauchy" in rows:
        sentences.append(
            "Under Cauchy errors the least-squares slope has no variance, so its measures never "
            "settle, while LAD's do."
        )
    return sentences


def _likelihood(results: mc.Results) -> list[str]:
    if not swept(results, "assumed"):
        return []
    sentences = ["Efficiency is the variance of the least-squares slope over a method's own."]
    for errors, rows in _efficiency_by_errors(results, "maximum_likelihood")[1].items():
        best = rows.loc[rows["value"].idxmax()]
        sentences.append(
            f"Under {words(errors)} errors, maximum likelihood reaches its highest efficiency, "
            f"{with_mcse(best)}, by assuming {words(best['assumed'])} errors."
        )
    return sentences


def _breakdown(results: mc.Results) -> list[str]:
    sentences = []
    for axis, rows in _errors_by_outliers(results).items():
        broken = split(rows[rows["value"] > TRUE_LINE.slope / 4], results, "method")
        parts = [
            f"for {words(name)} at {own['outliers'].min():.0%}" for name, own in broken.items()
        ]
        sentences.append(
            f"As outliers in {axis} multiply, the slope's RMSE passes a quarter of the slope "
            f"{', '.join(parts) or 'for no method'}."
        )
    if sentences:
        sentences.append(
            "LAD and Huber limit the pull of a large residual. A point far out in x has the "
            "leverage to draw the line to itself, so its residual never looks large."
        )
    return sentences


def _gaps(results: mc.Results) -> list[str]:
    sentences = []
    for name, rows in _gaps_by_discrepancy(results).items():
        small, large = (rows.sort_values("scale").iloc[end] for end in (0, -1))
        sentences.append(
            f"Per unit of error scale, the {words(name)} slope lies {with_mcse(large)} from "
            f"least squares at a scale of {large['scale']:g}, and {with_mcse(small)} at "
            f"{small['scale']:g}."
        )
    if sentences:
        sentences.append(
            "Near a good fit, a smooth discrepancy is about ½·d″ times the squared residual, so it "
            "acts like least squares unless d″ is 0, as it is for a fourth power."
        )
    return sentences


def _gaps_by_discrepancy(results: mc.Results) -> dict[str, pd.DataFrame]:
    if not (swept(results, "scale") and "discrepancy" in results.design.options):
        return {}
    rows = first_of(rows_of(results, "gap"), results, "scale", "discrepancy")
    return split(rows, results, "discrepancy")


def _efficiency_by_errors(results: mc.Results, method: str) -> tuple[int, dict[str, pd.DataFrame]]:
    """The largest n, and the method's rows there."""
    n = reading.largest_n(results)
    rows = pick(rows_of(results, "efficiency"), n=n)
    rows = first_of(rows[rows["method"] == method], results, "errors", "assumed")
    return n, split(rows, results, "errors")


def _errors_by_outliers(results: mc.Results) -> dict[str, pd.DataFrame]:
    """The RMSE for outliers in y and in x, if the config sweeps their share."""
    if not swept(results, "outliers"):
        return {}
    rows = first_of(rows_of(results, "rmse"), results, "outliers", "outliers_in")
    return split(rows, results, "outliers_in")


def _title(scenario: dict) -> str:
    if scenario["outliers"]:
        return f"{scenario['outliers']:.0%} outliers in {scenario['outliers_in']}"
    return label("errors", scenario["errors"])
