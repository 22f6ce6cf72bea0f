"""Findings and pictures of datasets for the study of SER coverage."""

import pictures
from matplotlib.figure import Figure

import mcstudy as mc
from mcstudy import regression as reg


def findings(results: mc.Results) -> str:
    within = "within k SER of the regression line"
    held = {"n": "max", "k": 1 if 1 in results.design.levels.get("k", [1]) else "min"}
    found = [
        results.finding(
            f"The share of the points that lie {within}",
            "within_band",
            over=["method", "strip"],
            say=_overall_and_by_strip,
            percent=True,
            **held,
        ),
        results.finding(
            f"How often a new point, which the fit has not seen, lies {within}",
            "new_point_covered",
            over=["new_at", "k"],
            percent=True,
            new_at="median",
        ),
        "The SER describes every strip if the cloud is straight and evenly spread. One SER then "
        "holds 68% if the errors are normal and the sample is large.",
    ]
    if {*results.design.levels["shape"]} & {*pictures.TABLES, "table"}:
        found.append(
            "The values for a table are averages over resamples: n points drawn from it with "
            "replacement. The picture shows the table itself."
        )
    return "\n\n".join(found)


def clouds(results: mc.Results) -> Figure:
    """One dataset or table in each panel. The band has one width, whatever the cloud does."""
    return pictures.scatter_plots(_clouds(results))


def same_correlation(results: mc.Results) -> Figure | None:
    """Simulated clouds on the same axes. r measures clustering relative to the SDs, so at the same
    r, the cloud with the smaller SDs looks the tighter."""
    if all(len(results.design.levels.get(name, [])) < 2 for name in ("sd_x", "sd_y")):
        return None
    samples = _clouds(results, shape=["line", "fan", "curve"], r="max")
    figure, grid = pictures.panels(len(samples), height=3.4, sharex=True, sharey=True)
    for axes, each in zip(grid, samples, strict=True):
        five = reg.five_statistics(each.x, each.y)
        ends = [each.x.min(), each.x.max()]
        reg.plot_points(axes, each.x, each.y)
        axes.plot(ends, five.sd_line.predict(ends), "--", color="C1", label="SD line")
        axes.text(0.04, 0.92, f"This sample's r = {five.r:.2f}", transform=axes.transAxes)
        pictures.name_axes(axes, each.title, each.x_name, each.y_name)
    return pictures.with_legend(figure)


def _clouds(results: mc.Results, **where: object) -> list[pictures.Pairs]:
    n = min(results.design.levels.get("n", [1000]), key=lambda size: abs(size - 1000))
    return [
        pictures.pairs(results, example, example.parameters["shape"], ("x", "y"))
        for example in results.examples(6, n=n, new_at="min", **where)
    ]


def _overall_and_by_strip(cells: list) -> str:
    parts = [f"{cell.text} overall" for cell in cells if cell.levels.get("strip") is None]
    if strips := [cell.value for cell in cells if cell.levels.get("strip") is not None]:
        parts.append(f"from {min(strips):.1%} to {max(strips):.1%} in the {len(strips)} strips")
    return ", and ".join(parts)
