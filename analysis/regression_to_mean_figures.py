"""Findings and pictures of datasets for the study of regression to the mean."""

import numpy as np
import pictures
from matplotlib.figure import Figure
from pictures import Pairs, name_axes, panels

import mcstudy as mc
from mcstudy import regression as reg

# One simulated class has too few low scorers for a steady histogram.
POOLED_STUDENTS = 20_000
PERCENTAGES = ["rejection", "won_back", "share"]
TRIALS = {"paired_test": "a paired test", "control_group": "a controlled trial", "ancova": "ANCOVA"}
RESAMPLES = (
    "The values for a table are averages over resamples: classes drawn from it with "
    "replacement. The pictures show the table itself."
)
REASONS = {
    "ability": "In the ability model, noise makes an extreme score partly luck, which the other "
    "test does not share. So a group that is picked on one tends to be less extreme on the other.",
    "literal": "In the literal model the first score has no luck in it, so a group that is picked "
    "on it has none to lose.",
    "bivariate": "In the bivariate model, a group that is picked on one score is expected to be "
    "r times as far from the average on the other.",
    "galton": RESAMPLES,
    "british_women": RESAMPLES,
    "table": RESAMPLES,
}


def findings(results: mc.Results) -> str:
    tests = "How often a treatment that does nothing is found to have an effect"
    gains = "The average change from the first score to the second"
    won = "How much of their distance from the mean the selected win back, in standard units"
    found = [
        results.finding(subject, measure, over=over, say=_by_group, percent=PERCENTAGES, **where)
        for subject, measure, over, where in [
            (tests, "rejection", ["method"], {"share": "median"}),
            (gains, "gain", ["tail", "test"], {"share": "median"}),
            (won, "won_back", ["share"], {}),
        ]
    ]
    reasons = dict.fromkeys(REASONS[each] for each in results.design.levels["model"])
    return "\n\n".join([" ".join(reasons), *found])


def scores(results: mc.Results) -> Figure:
    """The two scores in one class or table. Black dots are the averages of vertical strips. The
    regression line is |r| times as steep as the SD line."""
    return pictures.scatter_plots(_classes(results, []))


def changes_of_the_lowest(results: mc.Results) -> Figure | None:
    """How the lowest scorers on the first test changed, with any who tie at the cutoff, beside how
    everyone did. Simulated classes are pooled. The solid line marks the lowest scorers' average."""
    if not (classes := _classes(results, ["british_women"], is_pooled=True)):
        return None
    shares = sorted(results.design.levels.get("share", [0.1]))
    share = shares[(len(shares) - 1) // 2]
    figure, grid = panels(len(classes), sharex=True)
    for axes, each in zip(grid, classes, strict=True):
        change = np.round(each.y - each.x, 9)  # At r = 1, only rounding error varies.
        cutoff = np.quantile(each.x, share, weights=each.weights, method="inverted_cdf")
        chosen = each.weights * (each.x <= cutoff)
        count = chosen.sum()
        average = np.average(change, weights=chosen)
        bins = np.histogram_bin_edges(change, min(24, 2 * int(len(change) ** 0.5))).tolist()
        everyone = 100 * each.weights / each.weights.sum()
        axes.hist(change, bins, weights=everyone, histtype="step", color="0.4", label="Everyone")
        lowest = f"The lowest {count:,g} of {each.weights.sum():,g}"
        axes.hist(change, bins, weights=100 * chosen / count, color="C0", alpha=0.55, label=lowest)
        label = f"Their average, {_signed(average)}"
        if count > 1:
            variance = np.average((change - average) ** 2, weights=chosen)
            label += f" (SE {np.sqrt(variance / (count - 1)):.2f})"
        axes.axvline(average, ymax=0.72, color="C1", label=label)
        axes.axvline(0, ymax=0.72, color="0.3", linestyle=":")
        name_axes(axes, each.title, _change_name(each), "Share of the group (%)")
        axes.margins(y=0.45)
        axes.legend(loc="upper left", handlelength=1)
    return figure


def change_against_first_score(results: mc.Results) -> Figure | None:
    """Everyone's change in one class or table. Where the line falls, regression to the mean
    touches all scores, not only the lowest."""
    if not (classes := _classes(results, ["british_women"])):
        return None
    figure, grid = panels(len(classes), sharey=True)
    for axes, each in zip(grid, classes, strict=True):
        fit = reg.least_squares(each.x, each.y - each.x, each.weights)
        ends = np.array([each.x.min(), each.x.max()])
        reg.plot_points(axes, each.x, each.y - each.x, each.weights)
        axes.axhline(0, color="0.3", linestyle=":")
        axes.plot(ends, fit.predict(ends), label=f"Regression line, slope {_signed(fit.slope)}")
        name_axes(axes, each.title, each.x_name, _change_name(each))
        axes.label_outer()
        axes.margins(y=0.12)
        axes.legend(loc="upper right")
    return figure


def ability_against_score(results: mc.Results) -> Figure | None:
    """Ability against the first score, in one simulated class. A student above the diagonal was
    unlucky, and that luck does not carry over to the second test."""
    if not (examples := results.examples(model="ability", noise_sd="median", n="max")):
        return None
    figure, grid = panels(len(examples))
    for axes, example in zip(grid, examples, strict=True):
        pre, _, ability = results.dataset(0, **example.parameters)
        low = pre <= np.quantile(pre, 0.1)
        reg.plot_points(axes, pre, ability)
        area = 7 if pre.size < 2000 else 2
        axes.scatter(pre[low], ability[low], area, "C1", lw=0, label=f"The {low.sum():,} lowest")
        axes.axline((pre.mean(),) * 2, slope=1, color="0.2", ls=":", label="Ability = score")
        name_axes(axes, example.title, "First score", "Ability")
        axes.legend(loc="upper left")
    return figure


def _classes(results: mc.Results, left_out: list[str], is_pooled: bool = False) -> list[Pairs]:
    found = []
    for example in results.examples(model={"except": left_out}, noise_sd="median", n="max"):
        scenario = example.parameters
        count = min(40, max(1, POOLED_STUDENTS // scenario["n"])) if is_pooled else 1
        names = "First score", "Second score"
        found.append(pictures.pairs(results, example, scenario["model"], names, count))
    return found


def _by_group(cells: list) -> str:
    parts = []
    for cell in cells:
        share, n, method = (cell.levels[name] for name in ("share", "n", "method"))
        group = f"the {cell.levels.get('tail') or 'lowest'} {100 * share:g}%"
        if cell.levels.get("test") == "post":
            group += " on the second test"
        if method in TRIALS:
            group = f"{TRIALS[method]} on {group}"
        parts.append(f"{cell.text} for {group} ({reg.group_size(share, n):,} of {n:,})")
    return "; ".join(parts)


def _change_name(pairs: Pairs) -> str:
    return f"{pairs.y_name} − {pairs.x_name}"


def _signed(number: float) -> str:
    return f"{number:+.2f}".replace("-", "−")
