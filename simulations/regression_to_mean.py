"""Regression to the mean.

A class takes a test twice, and nothing is done in between. Do the students who scored lowest the
first time improve, and would a study of them wrongly find an effect?
"""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

import mcstudy as mc
from mcstudy import regression as reg

Model = Literal["ability", "literal", "bivariate", "galton", "british_women"]
Tail = Literal["lowest", "highest"]
Test = Literal["pre", "post"]

real_population = cache(reg.real_population)


class Scores(NamedTuple):
    pre: reg.Array
    post: reg.Array
    true_ability: reg.Array | None = None


@mc.batched(block=lambda n: max(1, 100_000 // n))
def generate(
    rng: np.random.Generator,
    size: int,
    n: int = 500,
    model: Model = "ability",
    average: float = 70.0,
    sd: float = 8.0,
    noise_sd: float = 5.0,
    ability: reg.DistributionName = "normal",
    ability_df: float = 3.0,
    r: float = 0.5,
    shift: float = 0.0,
    table: Path | None = None,
    columns: str = "x, y",
) -> Scores:
    """Each of n students has an ability with the given average and SD.

    In the `ability` model, both tests measure it with independent normal noise. In the `literal`
    model, the pre-test is the ability itself and only the post-test has noise. In the `bivariate`
    model, the scores are jointly normal with correlation r, and their average rises by `shift`.
    The other models, and any `table` that is given, resample pairs of real data.
    """
    if real := real_population(model, table, columns):
        return Scores(*real.draw(rng, (size, n)))
    if model == "bivariate":
        pre = reg.NORMAL.draw(rng, (size, n), sd, average)
        five = reg.FiveStatistics(average, sd, average + shift, sd, r)
        return Scores(pre, five.predict(pre) + reg.NORMAL.draw(rng, (size, n), five.ser))
    abilities = reg.distribution(ability, ability_df).draw(rng, (size, n), sd, average)
    pre, post = reg.NORMAL.draw(rng, (2, size, n), noise_sd)
    pre += abilities
    post += abilities
    return Scores(abilities if model == "literal" else pre, post, abilities)


def lowest_scorers(scores: Scores, share: float) -> list[reg.Array]:
    return reg.among_lowest(scores.pre, share, scores.pre, scores.post)


def truth() -> float:
    """The treatment does nothing, so its true effect is 0."""
    return 0.0


@mc.method
@mc.batched
def selected_group(
    scores: Scores, share: float = 0.1, tail: Tail = "lowest", test: Test = "pre"
) -> dict:
    """The average gain of the lowest or highest scorers on a test, and the class's correlation."""
    ranked = getattr(scores, test) if tail == "lowest" else -getattr(scores, test)
    pre, post = reg.among_lowest(ranked, share, scores.pre, scores.post)
    five = reg.five_statistics(scores.pre, scores.post)
    return {"gain": (post - pre).mean(axis=1), "correlation": five.r, "failure": five.failure}


@mc.method
@mc.batched
def standard_units(scores: Scores, share: float = 0.1) -> dict:
    """How many SDs below average the lowest scorers start, and how many of those they recover."""
    pre, post = lowest_scorers(scores, share)
    five = reg.five_statistics(scores.pre, scores.post)
    before = (five.mean_x - pre.mean(axis=1)) / five.sd_x
    after = (five.mean_y - post.mean(axis=1)) / five.sd_y
    return {"distance": before, "recovered": before - after, "failure": five.failure}


@mc.method
@mc.batched
def change_line(scores: Scores) -> dict:
    """The regression of every student's change on the pre-test score."""
    fit = reg.least_squares(scores.pre, scores.post - scores.pre)
    return {"change_intercept": fit.intercept, "change_slope": fit.slope, "failure": fit.failure}


@mc.method
@mc.batched
def paired_test(scores: Scores, share: float = 0.1) -> dict:
    """The regression fallacy: treat all the lowest scorers, and t-test their gains."""
    pre, post = lowest_scorers(scores, share)
    return effect(reg.least_squares(pre, post - pre, basis=reg.polynomial(0)))


@mc.method
@mc.batched
def control_group(scores: Scores, share: float = 0.1) -> dict:
    """Treat a random half of the lowest scorers, and compare their gains with the other half's."""
    pre, post = lowest_scorers(scores, share)
    return effect(reg.least_squares(treated(pre), post - pre))


@mc.method
@mc.batched
def ancova(scores: Scores, share: float = 0.1) -> dict:
    """The same trial, analysed by regressing the post-test on the pre-test and the treatment."""
    pre, post = lowest_scorers(scores, share)
    return effect(reg.least_squares(np.stack([pre, treated(pre)], axis=-1), post))


def treated(pre: reg.Array) -> reg.Array:
    """Every other student: a randomisation, as they come in random order unless scores tie."""
    return np.broadcast_to(np.arange(pre.shape[1]) % 2.0, pre.shape)


def effect(fit: reg.Fit) -> dict:
    estimate, se = fit.coefficients[:, -1], fit.standard_errors[:, -1]
    return {"estimate": estimate, "se": se, "df": fit.df, "failure": fit.failure}


def score_statistics(
    model: Model, average: float, sd: float, noise_sd: float, r: float, shift: float
) -> reg.FiveStatistics:
    if model == "bivariate":
        return reg.FiveStatistics(average, sd, average + shift, sd, r)
    noise_sds = (0.0 if model == "literal" else noise_sd, noise_sd)
    return reg.theory.retest_statistics(average, sd, noise_sds)


def theory(
    method: str, n: int, model: Model, average: float, sd: float, noise_sd: float,
    ability: str, r: float, shift: float, table: Path | None, columns: str,
    share: float = 0.1, tail: Tail = "lowest", test: Test = "pre",
) -> dict | None:  # fmt: skip
    """With normal scores, the expected change is linear in the score that is selected on."""
    if real_population(model, table, columns):
        return None
    if method in ("control_group", "ancova"):
        return {"bias": 0.0}
    if ability != "normal":
        return None
    five = score_statistics(model, average, sd, noise_sd, r, shift)
    gain = reg.theory.expected_gain(five, n, share, tail, on_y=test == "post")
    intercept, slope = five.regression_line
    return {"gain": gain, "bias": gain, "change_intercept": intercept, "change_slope": slope - 1}


def asymptotic_theory(
    method: str, model: Model, average: float, sd: float, noise_sd: float,
    ability: reg.DistributionName, ability_df: float, r: float, shift: float,
    table: Path | None, columns: str, share: float = 0.1,
) -> dict | None:  # fmt: skip
    """The population's correlation, and the share of their distance that the lowest win back."""
    if method in ("control_group", "ancova"):
        return {"rejection": 0.05}
    if real := real_population(model, table, columns):
        return {"correlation": real.statistics.r, "won_back": real.share_won_back(share)}
    abilities = reg.distribution("normal" if model == "bivariate" else ability, ability_df)
    if abilities.variance == np.inf:
        return None
    five = score_statistics(model, average, sd * abilities.variance**0.5, noise_sd, r, shift)
    if method == "standard_units" and model == "ability" and ability != "normal":
        return {"won_back": reg.theory.share_won_back(abilities, noise_sd / sd, share)}
    return {"correlation": five.r, "won_back": 1 - five.r}
