"""Figures and findings for the study of overfitting."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import reading
from drawing import add_legend, draw_curve, draw_curves, figure_of, plain_log_ticks
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from reading import capital, first_of, pick, rows_of, split, swept, with_mcse

import mcstudy as mc
from mcstudy import regression as reg

USUAL = {"n": 50, "design": "random", "curve": "sine"}
CRITERIA = {"loocv": "Leave-one-out", "aic": "AIC", "bic": "BIC"}


def findings(results: mc.Results) -> str:
    sentences = []
    training, mean, median = (
        first_of(pick(rows_of(results, name), **USUAL), results)
        for name in ("training_mse", "test_mse", "median_test_mse")
    )
    if len(training):
        first, last = training.iloc[0], training.iloc[-1]
        sentences.append(
            f"With the {_case(first, results)}, training error goes from {with_mcse(first)} at "
            f"degree 0 to {with_mcse(last)} at degree {last['degree']:g}: a further term can only "
            "lower it, also where all that is left to fit is noise."
        )
    if len(median) and len(mean):
        best, last = median.loc[median["value"].idxmin()], median.iloc[-1]
        sentences.append(
            f"The median test error is lowest at degree {best['degree']:g}, {with_mcse(best)}, and "
            f"is {with_mcse(last)} at degree {last['degree']:g}."
        )
        if (ratio := mean["value"].iloc[-1] / last["value"]) > 10:
            sentences.append(
                f"The mean there is {ratio:,.0f} times the median. A few wild fits carry it, so "
                "neither it nor its MCSE can be trusted."
            )
    chosen = first_of(pick(rows_of(results, "chosen_degree"), **USUAL), results, "criterion")
    for row in chosen.to_dict("records"):
        name = CRITERIA[row.get("criterion", "loocv")]
        sentences.append(f"{name} picks an average degree of {with_mcse(row)}.")
    return " ".join(sentences)


def example_fits(results: mc.Results) -> Figure:
    """Polynomials of too low, about the right and too high a degree, fitted to the dark points. The
    pale ones are new."""
    scenario = reading.example(results, n=20, design="random")
    x, y, test_x, test_y = reading.dataset(results, scenario)
    centre = scenario["centre"]
    degrees = [min(degree, x.size - 1) for degree in (1, 3, 12)]
    grid = np.linspace(-1, 1, 400)
    curves = reg.fit_by_degree(x, y, reg.polynomial(degrees[-1])).predict(centre + grid)
    figure, panels = figure_of(3, height=2.6, sharey=True)
    margin = 0.4 * np.ptp(y)
    for axes, degree in zip(panels, degrees, strict=True):
        axes.scatter(test_x - centre, test_y, 5, "0.8", lw=0, label="Test points")
        axes.scatter(x - centre, y, 12, "black", lw=0, zorder=3, label="Training points")
        axes.plot(grid, curves[degree], label="Fit")
        axes.set(xlabel=f"x − {centre:,.12g}" if centre else "x", title=f"Degree {degree}")
    panels[0].set(ylabel="y", ylim=(y.min() - margin, y.max() + margin))
    add_legend(figure)
    return figure


def errors_by_degree(results: mc.Results) -> Figure | None:
    """Training error falls with the degree while test error turns up. The shaded range holds the
    middle 80% of the test errors; a mean far above it is carried by a few wild fits, and may leave
    the panel. The lines' own bands are ± 2 MCSE, where that stays above 0."""

    def draw(axes: Axes, rows: Callable[[str], pd.DataFrame]) -> None:
        low, high = rows("low_test_mse"), rows("high_test_mse")
        if len(low) and len(high):
            band: dict = {"color": "C2", "alpha": 0.12, "lw": 0, "label": "Test, middle 80%"}
            axes.fill_between(low["degree"].to_numpy(float), low["value"], high["value"], **band)
        curves = {"training_mse": "Training", "test_mse": "Test, mean"}
        _draw_curves(axes, rows, curves | {"median_test_mse": "Test, median"})
        floor = rows("test_mse")["value"].min()
        axes.set_ylim(floor / 2.5, floor * 12)
        plain_log_ticks(axes)

    return _panels(results, "test_mse", "Mean squared error", draw)


def bias_and_variance(results: mc.Results) -> Figure | None:
    """Squared bias falls with the degree and variance rises. With the noise, they add up to the
    test error. Squared bias is shown until it is lost in its Monte Carlo error."""

    def draw(axes: Axes, rows: Callable[[str], pd.DataFrame]) -> None:
        def resolved(name: str) -> pd.DataFrame:
            found = rows(name)
            clear = found["value"] > 2.5 * found["mcse"]
            return found[clear.cummin()] if name == "squared_bias" else found

        _draw_curves(axes, resolved, {"squared_bias": "Squared bias", "fit_variance": "Variance"})
        floor = rows("fit_variance")["value"].min()
        axes.set_ylim(floor / 20, floor * 400)
        plain_log_ticks(axes, (1,))

    return _panels(results, "squared_bias", "Contribution to test error", draw)


def test_error_by_size(results: mc.Results) -> Figure | None:
    """The median test error, with bands of ± 2 MCSE. The fewer the training points, the sooner and
    the more steeply it turns up."""
    rows = first_of(pick(rows_of(results, "median_test_mse"), design="random"), results, "n")
    if rows.empty or not swept(results, "n"):
        return None
    figure, (axes,) = figure_of(1)
    axes.set(xlabel="Degree", ylabel="Median test MSE", yscale="log")
    axes.set_title(capital(f"{next(iter(split(rows, results, 'design')))} design"))
    draw_curves(axes, "degree", split(rows, results, "n"), "n")
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend()
    return figure


def chosen_degrees(results: mc.Results) -> Figure | None:
    """How often each criterion picks each degree, with bars of ± 2 MCSE."""
    cells = first_of(pick(rows_of(results, "chosen_degree"), **USUAL), results, "criterion")
    if cells.empty:
        return None
    figure, (axes,) = figure_of(1, height=2.8)
    for index, cell in enumerate(cells.to_dict("records")):
        where = {key: cell[key] for key in results.design.cell_columns if pd.notna(cell[key])}
        degrees = results.sample(20_000, where)["chosen_degree"].dropna().astype(int)
        shares = np.bincount(degrees) / len(degrees)
        places = np.arange(shares.size) + 0.27 * (index - (len(cells) - 1) / 2)
        margins = 200 * np.sqrt(shares * (1 - shares) / len(degrees))
        name = CRITERIA[cell.get("criterion", "loocv")]
        axes.bar(places, 100 * shares, 0.27, yerr=margins, error_kw={"lw": 0.6}, label=name)
    axes.set(
        xlabel="Degree chosen",
        ylabel="Replications (%)",
        title=capital(_case(cell, results)),
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_ylim(bottom=0)
    axes.legend()
    return figure


def _panels(results: mc.Results, needed: str, y_name: str, draw: Callable) -> Figure | None:
    """A panel for each basis if the config compares bases, and otherwise for each design."""
    if rows_of(results, needed).empty:
        return None
    column = "basis" if swept(results, "basis") else "design"
    levels = [level for level in results.design.levels.get(column, []) if level] or [None]
    figure, panels = figure_of(len(levels), sharey=True)
    for axes, level in zip(panels, levels, strict=True):
        wanted = {column: level} | {key: USUAL[key] for key in USUAL if key != column}

        def rows(name: str, wanted: dict = wanted) -> pd.DataFrame:
            return first_of(pick(rows_of(results, name), **wanted), results).sort_values("degree")

        title = capital(_case(rows(needed).iloc[0], results))
        axes.set(xlabel="Degree", yscale="log", title=title.replace(" basis, ", " basis\n"))
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
        draw(axes, rows)
    panels[0].set_ylabel(y_name)
    add_legend(figure)
    return figure


def _draw_curves(axes: Axes, rows: Callable[[str], pd.DataFrame], labels: dict[str, str]) -> None:
    for index, (name, text) in enumerate(labels.items()):
        if len(own := rows(name)):
            draw_curve(axes, "degree", own, index, text)


def _case(row: pd.Series | dict, results: mc.Results) -> str:
    cell = results.scenarios[0] | dict(row)
    basis = f"{cell['basis']} basis, " if pd.notna(cell.get("basis")) else ""
    return f"{basis}{cell['design']} design, n = {cell['n']:,}"
