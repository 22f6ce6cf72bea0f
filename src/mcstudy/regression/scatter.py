"""The scatter plot with its SD line, regression line, graph of averages and SER band."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mcstudy.regression.datasets import Array
from mcstudy.regression.fits import Fit
from mcstudy.regression.strips import strip_edges, strips
from mcstudy.regression.summary import FiveStatistics, five_statistics

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 20_000


def plot_scatter(
    axes: "Axes", fit: Fit | FiveStatistics, strip_count: int = 12, label: str = "Regression line"
) -> None:
    """Draw one dataset's fit, or only the lines if given five statistics. The parts have labels.

    A marker's area shows how many points coincide in it.
    """
    if isinstance(fit, FiveStatistics):
        five, ends = fit, fit.mean_x + fit.sd_x * np.array([-3, 3])
    else:
        data = fit.design.data
        x, y, weights = data.only_x[0], data.y[0], data.weights[0]
        five, ends = five_statistics(x, y, weights), x[weights > 0]
        plot_points(axes, x, y, weights)
    grid = np.linspace(ends.min(), ends.max(), 200)
    fitted = fit.predict(grid)
    band: dict[str, Any] = {"color": "C0", "alpha": 0.15, "lw": 0, "zorder": 0}
    axes.plot(grid, five.sd_line.predict(grid), "--", color="C1", label="SD line")
    axes.plot(grid, fitted, color="C0", label=label)
    axes.fill_between(grid, fitted - fit.ser, fitted + fit.ser, label="± 1 SER", **band)
    if isinstance(fit, Fit):
        cut = strips(fit, strip_edges(x, strip_count, weights))
        dots: dict[str, Any] = {"color": "black", "mec": "white", "mew": 0.5, "ms": 4.5}
        axes.plot(cut.mean_x, cut.mean_y, "o", label="Graph of averages", **dots)


def plot_points(axes: "Axes", x: Array, y: Array, weights: Array | None = None) -> None:
    """Grey dots, whose area shows how many points coincide. A huge cloud is thinned evenly."""
    spots, spot = np.unique(x + 1j * y, return_inverse=True)
    totals = np.bincount(spot, weights)
    shown = np.flatnonzero(totals)
    shown = shown[:: -(-shown.size // _MOST_POINTS)]
    spots, totals = spots[shown], totals[shown]
    usual_area = np.clip(2500 / spots.size, 3, 12)
    areas = np.maximum(min(usual_area / totals.mean(), 80 / totals.max()) * totals, 1.0)
    axes.scatter(
        spots.real, spots.imag, areas, "0.55", alpha=0.6, lw=0, rasterized=shown.size > 2000
    )
