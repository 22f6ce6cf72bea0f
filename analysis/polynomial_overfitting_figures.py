"""Findings and pictures of datasets for the study of overfitting."""

import numpy as np
import pictures
from matplotlib.figure import Figure

import mcstudy as mc
from mcstudy import regression as reg


def findings(results: mc.Results) -> str:
    found = [
        results.finding(subject, measure, over=over, say=say, n="median")
        for subject, measure, over, say in [
            ("The median test error", "median_test_mse", "degree", _lowest_and_last),
            ("The mean training error", "training_mse", "degree", _lowest_and_last),
            ("The average degree that each criterion picks", "chosen_degree", "criterion", None),
        ]
    ]
    found.append("A further term never raises the training error, even if it fits only noise.")
    if "random" in results.design.levels["design"]:
        found.append(
            "In the random design, a test point can fall beyond the training points. Where the "
            "mean test error is far above the median, a few wild fits carry it, and neither it nor "
            "its MCSE can be trusted."
        )
    return "\n\n".join(found)


def example_fits(results: mc.Results) -> Figure | None:
    """Polynomials of a low, a middling and a high degree, fitted to the dark points of one dataset
    in each row. The pale points are new."""
    levels = results.design.levels
    if "polynomial" not in levels.get("basis", ["polynomial"]):
        return None
    highest = max(levels.get("max_degree", [12]))
    examples = results.examples(2, n="min")
    figure, grid = pictures.panels(3 * len(examples), height=2.8, sharey="row")
    for row, example in enumerate(examples):
        x, y, test_x, test_y = results.dataset(0, **example.parameters)
        centre = example.parameters["centre"]
        degrees = [min(degree, highest, x.size - 1) for degree in (1, 3, highest)]
        u = np.linspace(-1, 1, 400)
        curves = reg.fit_by_degree(x, y, reg.polynomial(degrees[-1])).predict(centre + u)
        x_name = f"x − {centre:,.12g}" if centre else "x"
        for axes, degree in zip(grid[3 * row :], degrees, strict=False):
            axes.scatter(test_x - centre, test_y, 5, "0.8", lw=0, label="Test points")
            axes.scatter(x - centre, y, 12, "black", lw=0, zorder=3, label="Training points")
            axes.plot(u, curves[degree], label="Fit")
            axes.set_ylim(y.min() - 0.4 * np.ptp(y), y.max() + 0.4 * np.ptp(y))
            pictures.name_axes(axes, f"{example.title}\nDegree {degree}".strip(), x_name, "y")
            axes.label_outer()
    return pictures.with_legend(figure)


def _lowest_and_last(cells: list) -> str:
    best = min(cells, key=lambda cell: cell.value)
    text = f"{best.text} at degree {best.levels['degree']:g}, where it is lowest"
    if best is cells[-1]:
        return text
    return f"{text}, and {cells[-1].text} at degree {cells[-1].levels['degree']:g}"
