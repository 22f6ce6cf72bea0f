"""What the studies' figures share: panels, curves with their theory, ticks and legends."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import reading
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator


def figure_of(panels: int, height: float = 3.0, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """A row of panels, one or two journal columns wide."""
    figure = Figure(figsize=(3.4 if panels == 1 else 7, height))
    return figure, list(figure.subplots(1, panels, squeeze=False, **sharing)[0])


def name_axes(axes: Axes, x_name: str, y_name: str, title: str) -> None:
    """For names from a user's table, where a $ is a dollar."""
    axes.set_xlabel(x_name, parse_math=False)
    axes.set_ylabel(y_name, parse_math=False)
    axes.set_title(title, parse_math=False)
    axes.locator_params("x", nbins=6)


def draw_curve(axes: Axes, x: str, rows: pd.DataFrame, series: int, label: str) -> None:
    """Values against a column, with a band of ± 2 MCSE and theory as a thin broken line."""
    rows = rows.assign(place=rows[x].astype(float)).sort_values("place")
    places, value, margin = rows["place"], rows["value"], 2 * rows["mcse"]
    if axes.get_yscale() == "log":
        margin = margin.where(margin < value)  # It would reach down for ever.
    color, marker = f"C{series}", "os^Dv"[series % 5]
    # Every other series is hollow, so that one curve shows through another that coincides with it.
    hollow: dict[str, Any] = {"mfc": "none", "ms": 5} if series % 2 else {}
    axes.plot(places, value, marker=marker, color=color, label=label, **hollow)
    axes.fill_between(places, value - margin, value + margin, color=color, alpha=0.2, lw=0)
    if rows["theory"].notna().any():
        dashes, name = (":", "Theory (limit)") if rows["is_limit"].any() else ("--", "Theory")
        darker = tuple(0.5 * part for part in to_rgb(color))
        axes.plot(places, rows["theory"], dashes, color=darker, lw=0.9, zorder=3)
        axes.plot([], [], dashes, color="black", lw=0.9, label=name)


def draw_curves(axes: Axes, x: str, groups: Mapping[Any, pd.DataFrame], column: str) -> None:
    """A curve for each level of a column."""
    for series, (level, rows) in enumerate(groups.items()):
        draw_curve(axes, x, rows, series, reading.label(column, level))


def tick_levels(axes: Axes, levels: Iterable[float], form: str = "{:,g}") -> None:
    """Mark the horizontal axis at the simulated levels alone."""
    places = sorted(set(levels))
    axes.set_xticks(places, [form.format(place) for place in places])
    axes.xaxis.minorticks_off()


def plain_log_ticks(axes: Axes, steps: tuple[int, ...] = (1, 2, 5)) -> None:
    """0.1, 0.2, 0.5, 1, ... up a logarithmic axis."""
    axes.yaxis.set_major_locator(LogLocator(subs=steps))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.minorticks_off()


def add_legend(figure: Figure) -> None:
    """One legend below the panels, with each label once and theory last."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    labels = sorted(entries, key=lambda label: label.startswith("Theory"))
    columns = 2 if figure.get_figwidth() < 4 else 6 if len("".join(labels)) < 70 else 3
    handles = [entries[label] for label in labels]
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
