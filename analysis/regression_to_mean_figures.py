"""Figures and findings for the study of regression to the mean."""

from typing import NamedTuple

import numpy as np
import reading
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from reading import add_legend, capital, figure_of, pick, rows_of, split, with_mcse, words

import mcstudy as mc
from mcstudy import regression as reg

SHARE = 0.1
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
    ability: reg.Array | None


def findings(results: mc.Results) -> str:
    sentences = []
    gains = pick(rows_of(results, "gain"), share=SHARE, noise_sd=5)
    for start, rows in list(reading.cases(gains, results))[:4]:
        parts = [
            f"{_group(row)} on the {row.get('test', 'pre')}-test change by {with_mcse(row)}"
            for row in rows.to_dict("records")
        ]
        sentences.append(f"{start} {', and the '.join(parts)}.")
    if sentences:
        sentences.append(
            "An extreme score is partly luck, which the other measurement does not share. So a "
            "group picked on a noisy score is less extreme on the other, though nothing was done."
        )
    for start, rows in list(reading.cases(rows_of(results, "won_back"), results))[:4]:
        parts = [
            f"{_group(row)} win back {with_mcse(row, percent=True)}"
            for row in rows.to_dict("records")
        ]
        sentences.append(f"{start} {', the '.join(parts)} of their distance from the mean.")
    tests = reading.first_of(pick(rows_of(results, "rejection"), model="ability"), results)
    if len(tests):
        parts = [
            f"{ANALYSES.get(row['method'], row['method'])} in {with_mcse(row, percent=True)}"
            for row in tests.to_dict("records")
        ]
        sentences.append(
            f"\n\nThe treatment does nothing, yet an effect is found by {', by '.join(parts)} of "
            "the classes. A control group regresses as much as the treated one, so it cancels out."
        )
    return " ".join(sentences)


def gain_by_share(results: mc.Results) -> Figure | None:
    """The average change of the most extreme scorers, with bands of ± 2 MCSE. The more extreme the
    group and the noisier the score that picked it, the further it moves."""
    if len(results.design.levels.get("share", [])) < 2 or (rows := rows_of(results, "gain")).empty:
        return None
    models = split(
        reading.first_of(rows, results, "model", "noise_sd", "share", "tail"), results, "model"
    )
    figure, panels = figure_of(len(models), sharey=True)
    for axes, (model, own) in zip(panels, models.items(), strict=True):
        for series, (noise_sd, noisy) in enumerate(split(own, results, "noise_sd").items()):
            label = f"Noise SD {noise_sd:g}" if "noise_sd" in rows else "Simulated"
            for tail in split(noisy, results, "tail").values():
                reading.draw_curve(axes, "share", tail, series, label)
        axes.set(xlabel="Share selected", title=_title(model))
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    if len(results.design.levels.get("tail", [])) > 1:
        for tail, height in (("Lowest", 0.95), ("Highest", 0.03)):
            panels[0].annotate(
                f"{tail} scorers", (0.98, height), xycoords="axes fraction", ha="right"
            )
    panels[0].set_ylabel("Average change")
    add_legend(figure)
    return figure


def scores(results: mc.Results) -> Figure:
    """The two scores in one sample. The averages of the vertical strips follow the regression line,
    which is flatter than the SD line."""
    examples = _examples(results)
    figure, panels = figure_of(len(examples))
    for axes, example in zip(panels, examples, strict=True):
        reg.plot_scatter(axes, reg.least_squares(example.pre, example.post))
        axes.set(xlabel=example.x_name, ylabel=example.y_name, title=example.title)
    add_legend(figure)
    return figure


def changes_of_the_lowest(results: mc.Results) -> Figure | None:
    """How the lowest 10% of one sample changed. The solid line marks their average change."""
    if not (examples := _examples(results, same_units=True)):
        return None
    figure, panels = figure_of(len(examples), height=2.4, sharex=True, sharey=True)
    changes = [(each.post - each.pre)[_lowest(each.pre)] for each in examples]
    bins = np.histogram_bin_edges(np.concatenate(changes), "sturges").tolist()
    for axes, example, own in zip(panels, examples, changes, strict=True):
        axes.hist(own, bins, color="C0", alpha=0.55, edgecolor="white")
        axes.axvline(0, color="0.3", linestyle=":", label="No change")
        axes.axvline(own.mean(), color="C1", label=f"Average {_signed(own.mean(), 1)}")
        axes.set(xlabel=_change_name(example), ylabel="Count", title=example.title)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.margins(y=0.25)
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
    lowest, area = _lowest(pre), 7 if pre.size < 2000 else 2
    axes.scatter(pre[lowest], ability[lowest], area, "C1", lw=0, label="Lowest 10% of scores")
    axes.axline((pre.mean(), pre.mean()), slope=1, color="0.2", ls=":", label="Ability = score")
    axes.set(xlabel="First score", ylabel="Ability")
    axes.legend(loc="upper left")
    return figure


def _examples(results: mc.Results, same_units: bool = False) -> list[Example]:
    """A sample from each of up to two populations, with a noise SD of 5 where the config has it."""
    examples: dict[str, Example] = {}
    for scenario in sorted(reading.scenarios_of(results), key=lambda each: each["noise_sd"] != 5):
        model = "table" if scenario["table"] else scenario["model"]
        title = f"r = {scenario['r']:g}" if model == "bivariate" else _title(model)
        if "ability" in results.design.parameters:
            title += f", {words(scenario['ability'])} abilities"
        if title in examples or (same_units and model in ("british_women", "table")):
            continue
        names = reading.AXIS_NAMES.get(model) or reading.AXIS_NAMES.get(results.design.title)
        x_name, y_name = names or ("First score", "Second score")
        examples[title] = Example(title, x_name, y_name, *reading.dataset(results, scenario))
        if len(examples) == 2:
            break
    return list(examples.values())


def _group(row: dict) -> str:
    return f"{row.get('tail', 'lowest')} {100 * row.get('share', SHARE):g}%"


def _title(model: str) -> str:
    return capital(words(model)) + (
        " model" if model in ("ability", "literal", "bivariate") else ""
    )


def _change_name(example: Example) -> str:
    subtracted = example.x_name if example.x_name[1].isupper() else example.x_name.lower()
    return f"{example.y_name} − {subtracted}"


def _signed(number: float, decimals: int) -> str:
    return f"{number:+.{decimals}f}".replace("-", "−")


def _lowest(pre: reg.Array) -> np.ndarray:
    return reg.lowest(pre, max(1, round(SHARE * pre.size)))
