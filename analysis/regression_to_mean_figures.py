"""Figures and findings for the study of regression to the mean."""

from typing import NamedTuple

import numpy as np
import reading
from drawing import add_legend, draw_curve, draw_curves, figure_of, name_axes, tick_levels
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from reading import first_of, label, pick, rows_of, split, swept, with_mcse

import mcstudy as mc
from mcstudy import regression as reg

SHARE = 0.1
# One class has too few low scorers for a steady histogram.
POOLED_STUDENTS = 20_000
ANALYSES = {
    "paired_test": "a paired test",
    "control_group": "a comparison with a randomised control group",
    "ancova": "ANCOVA on the same trial",
}


class Example(NamedTuple):
    title: str
    x_name: str
    y_name: str
    pre: reg.Array
    post: reg.Array
    scenario: dict


def findings(results: mc.Results) -> str:
    return reading.paragraphs(_gains(results), _won_back(results), _fallacy(results))


def gain_by_share(results: mc.Results) -> Figure | None:
    """The average change of the most extreme scorers, with bands of ± 2 MCSE. The more extreme the
    group and the noisier the score that picked it, the further it moves."""
    if not swept(results, "share") or (rows := rows_of(results, "gain")).empty:
        return None
    models = split(first_of(rows, results, "model", "noise_sd", "share", "tail"), results, "model")
    figure, panels = figure_of(len(models), sharey=True)
    for axes, (model, own) in zip(panels, models.items(), strict=True):
        for series, (noise_sd, noisy) in enumerate(split(own, results, "noise_sd").items()):
            name = f"Noise SD {noise_sd:g}" if "noise_sd" in rows else "Simulated"
            for tail in split(noisy, results, "tail").values():
                draw_curve(axes, "share", tail, series, name)
        axes.set(
            xlabel="Share selected",
            title="" if reading.uses_table(results) else label("model", model),
        )
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    if swept(results, "tail"):
        for tail, height in (("Lowest", 0.95), ("Highest", 0.03)):
            panels[0].annotate(
                f"{tail} scorers", (0.98, height), xycoords="axes fraction", ha="right"
            )
    panels[0].set_ylabel("Average change")
    add_legend(figure)
    return figure


def won_back(results: mc.Results) -> Figure | None:
    """How much of their distance from the mean the lowest scorers recover, in standard units and
    with bands of ± 2 MCSE."""
    column = "ability" if swept(results, "ability") else "model"
    column = "table" if reading.uses_table(results) else column
    rows = first_of(rows_of(results, "won_back"), results, "share", column)
    if rows.empty or not swept(results, "share"):
        return None
    figure, (axes,) = figure_of(1)
    axes.set(xscale="log", xlabel="Lowest share selected", ylabel="Distance won back")
    draw_curves(axes, "share", split(rows, results, column), column)
    tick_levels(axes, rows["share"])
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.set_ylim(min(0, rows["value"].min()), 1.1 * rows["value"].max())
    add_legend(figure)
    return figure


def correlation(results: mc.Results) -> Figure | None:
    """The correlation between the two tests, with bands of ± 2 MCSE. Noise lowers it under both
    models, so it alone does not tell whether the lowest scorers will gain."""
    rows = first_of(rows_of(results, "correlation"), results, "noise_sd", "model")
    if rows.empty or not swept(results, "noise_sd"):
        return None
    figure, (axes,) = figure_of(1)
    draw_curves(axes, "noise_sd", split(rows, results, "model"), "model")
    axes.set(xlabel="Noise SD", ylabel="Correlation, r")
    tick_levels(axes, rows["noise_sd"])
    add_legend(figure)
    return figure


def scores(results: mc.Results) -> Figure:
    """The two scores in one sample. The averages of the vertical strips follow the regression line,
    which is flatter than the SD line."""
    examples = _examples(results)
    figure, panels = figure_of(len(examples))
    for axes, example in zip(panels, examples, strict=True):
        reg.plot_scatter(axes, reg.least_squares(example.pre, example.post))
        name_axes(axes, example.x_name, example.y_name, example.title)
    add_legend(figure)
    return figure


def changes_of_the_lowest(results: mc.Results) -> Figure | None:
    """How the lowest 10% changed, pooled over the first few samples. The solid line marks their
    average change."""
    if not (examples := _examples(results, same_units=True)):
        return None
    figure, panels = figure_of(len(examples), height=2.4, sharex=True, sharey=True)
    changes = [_pooled_changes(results, each.scenario) for each in examples]
    bins = np.histogram_bin_edges(np.concatenate(changes, axis=None), 24).tolist()
    for axes, example, own in zip(panels, examples, changes, strict=True):
        axes.hist(own.ravel(), bins, color="C0", alpha=0.55, edgecolor="white")
        axes.axvline(0, color="0.3", linestyle=":", label="No change")
        mcse = own.mean(axis=1).std(ddof=1) / np.sqrt(len(own))
        average = f"Average {_signed(own.mean(), 2)}\n(MCSE {mcse:.2f})"
        axes.axvline(own.mean(), color="C1", label=average)
        axes.set(xlabel=_change_name(example), ylabel="Count", title=example.title)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.margins(y=0.35)
        axes.legend(loc="upper right")
    return figure


def change_against_first_score(results: mc.Results) -> Figure | None:
    """Everyone's change in one sample. Where the line slopes, regression to the mean touches all
    scores, not only the lowest."""
    if not (examples := _examples(results, same_units=True)):
        return None
    figure, panels = figure_of(len(examples), sharey=True)
    for axes, example in zip(panels, examples, strict=True):
        pre, change = example.pre, example.post - example.pre
        fit, ends = reg.least_squares(pre, change), np.array([pre.min(), pre.max()])
        reg.plot_points(axes, pre, change)
        axes.axhline(0, color="0.3", linestyle=":")
        axes.plot(ends, fit.predict(ends), label=f"Regression line, slope {_signed(fit.slope, 2)}")
        axes.set(xlabel=example.x_name, title=example.title)
        axes.margins(y=0.12)
        axes.legend(loc="upper right")
    panels[0].set_ylabel(_change_name(examples[0]))
    return figure


def ability_against_score(results: mc.Results) -> Figure | None:
    """The cause. Most of the lowest scorers lie above the diagonal: they were unlucky, and their
    luck does not carry over to the second test."""
    if (scenario := reading.example(results, model="ability", noise_sd=5))["model"] != "ability":
        return None
    pre, _, ability = reading.dataset(results, scenario)
    if ability is None:
        return None
    figure, (axes,) = figure_of(1)
    reg.plot_points(axes, pre, ability)
    x, y = reg.among_lowest(pre, SHARE, pre, ability)
    axes.scatter(x, y, 7 if pre.size < 2000 else 2, "C1", lw=0, label="Lowest 10% of scores")
    axes.axline((pre.mean(), pre.mean()), slope=1, color="0.2", ls=":", label="Ability = score")
    axes.set(xlabel="First score", ylabel="Ability")
    axes.legend(loc="upper left")
    return figure


def _gains(results: mc.Results) -> list[str]:
    sentences = []
    gains = pick(rows_of(results, "gain"), share=SHARE, noise_sd=5)
    names = reading.AXIS_NAMES.get(results.design.title)
    change = f"{_uncapital(names[1])} less {_uncapital(names[0])}" if names else "change"
    for start, rows in list(reading.cases(gains, results))[:4]:
        parts = [f"{with_mcse(row)} for the {_group(row)}" for row in rows.to_dict("records")]
        sentences.append(f"{start} average {change} is {', and '.join(parts)}.")
    if sentences:
        sentences.append(
            "An extreme score is partly luck, which the other measurement does not share. So a "
            "group picked on a noisy score is less extreme on the other, though nothing was done."
        )
    if sentences and "literal" in split(gains, results, "model"):
        sentences.append(
            "The literal model's pre-test has no luck in it, so there is none to lose."
        )
    return sentences


def _won_back(results: mc.Results) -> list[str]:
    sentences = []
    for start, rows in list(reading.cases(rows_of(results, "won_back"), results))[:4]:
        parts = [
            f"{_group(row)} win back {with_mcse(row, percent=True)}"
            for row in rows.to_dict("records")
        ]
        sentences.append(f"{start} {', the '.join(parts)} of their distance from the mean.")
    if sentences:
        sentences.append(
            "If the graph of averages is straight, every group wins back the share 1 − r. Long "
            "tails bend it: there, a very extreme score is mostly real."
        )
    return sentences


def _fallacy(results: mc.Results) -> list[str]:
    tests = first_of(pick(rows_of(results, "rejection"), model="ability"), results)
    parts = [
        f"{ANALYSES.get(row['method'], row['method'])} in {with_mcse(row, percent=True)}"
        for row in tests.to_dict("records")
    ]
    if not parts:
        return []
    return [
        f"The treatment does nothing, yet an effect is found by {', by '.join(parts)} of the "
        "classes. A control group regresses as much as the treated one, so it cancels out."
    ]


def _pooled_changes(results: mc.Results, scenario: dict) -> reg.Array:
    """The lowest scorers' changes, with a row for each class."""
    samples = range(np.clip(POOLED_STUDENTS // scenario["n"], 10, 40))
    classes = (reading.dataset(results, scenario, replication) for replication in samples)
    return np.array([reg.among_lowest(pre, SHARE, post - pre)[0] for pre, post, _ in classes])


def _examples(results: mc.Results, same_units: bool = False) -> list[Example]:
    """A sample from each of up to two populations, with a noise SD of 5 where the config has it."""
    examples: dict[str, Example] = {}
    for scenario in sorted(reading.scenarios_of(results), key=lambda each: each["noise_sd"] != 5):
        model = "table" if scenario["table"] else scenario["model"]
        title = f"r = {scenario['r']:g}" if model == "bivariate" else label("model", model)
        if model == "table":
            title = reading.phrase("table", scenario["table"])
        elif swept(results, "ability"):
            title = label("ability", scenario["ability"])
        if title in examples or (same_units and model in ("british_women", "table")):
            continue
        names = reading.AXIS_NAMES.get(model) or reading.AXIS_NAMES.get(results.design.title)
        if model == "table":
            names = reading.table_axes(scenario)
        x_name, y_name = names or ("First score", "Second score")
        pre, post, _ = reading.dataset(results, scenario)
        examples[title] = Example(title, x_name, y_name, pre, post, scenario)
        if len(examples) == 2:
            break
    return list(examples.values())


def _group(row: dict) -> str:
    test = f" on the {row['test']}-test" if "test" in row else ""
    return f"{row.get('tail', 'lowest')} {100 * row.get('share', SHARE):g}%{test}"


def _change_name(example: Example) -> str:
    return f"{example.y_name} − {_uncapital(example.x_name)}"


def _uncapital(name: str) -> str:
    return name if name[1:2].isupper() else name[0].lower() + name[1:]


def _signed(number: float, decimals: int) -> str:
    return f"{number:+.{decimals}f}".replace("-", "−")
