"""Least squares against least absolute deviations.

Squared error (L2) is the best way to fit a line when the errors are normal. What does absolute
error (L1) cost then, and what does it save when the errors have long tails or the data have
outliers?
"""

from typing import Literal, NamedTuple

import numpy as np

import mcstudy as mc
from mcstudy import regression as reg

INTERCEPT, SLOPE, X_RANGE = 1.0, 2.0, 10.0
DISCREPANCIES = {"log_cosh": reg.log_cosh, "fourth_power": lambda fit, y: np.square((fit - y) ** 2)}


class Points(NamedTuple):
    x: reg.Array
    y: reg.Array


@mc.batched(block=lambda n: max(1, 50_000 // n))
def generate(
    rng: np.random.Generator,
    size: int,
    n: int = 100,
    errors: reg.DistributionName = "normal",
    scale: float = 1.0,
    error_df: float = 3.0,
    contamination: float = 0.1,
    inflation: float = 10.0,
    effects: int = 4,
    outliers: float = 0.0,
    outliers_in: Literal["y", "x"] = "y",
    outlier_shift: float = 50.0,
) -> Points:
    """y = 1 + 2x + error at n points, with x uniform from 0 to 10.

    A share `outliers` of the points is then recorded wrongly, with `outlier_shift` added to y, or
    to x, which gives them high leverage.
    """
    if not 0 <= outliers <= 1:
        raise mc.InputError(f"outliers is a share of the points, from 0 to 1, not {outliers}.")
    x = reg.UNIFORM.between(rng, (size, n), 0.0, X_RANGE)
    noise = reg.distribution(errors, error_df, contamination, inflation, effects)
    y = noise.draw(rng, (size, n), scale, INTERCEPT)
    y += SLOPE * x
    (y if outliers_in == "y" else x)[:, : round(outliers * n)] += outlier_shift
    return Points(x, y)


def truth() -> float:
    """The slope, 2."""
    return SLOPE


@mc.method
@mc.batched
def least_squares(points: Points) -> dict:
    """The slope that minimises the sum of squared residuals."""
    fit = reg.least_squares(*points)
    return {"estimate": fit.slope, "failure": fit.failure}


@mc.method
@mc.batched
def lad(points: Points) -> dict:
    """The slope that minimises the sum of absolute residuals, found exactly."""
    fit = reg.least_absolute(*points)
    return {"estimate": fit.slope, "failure": fit.failure}


@mc.method
@mc.batched
def huber(points: Points, tuning: float = 1.345) -> dict:
    """Squared loss within `tuning` scales of the line, and absolute loss beyond.

    The scale is the normalised median absolute residual.
    """
    fit = reg.huber(*points, tuning=tuning)
    return {"estimate": fit.slope, "failure": fit.failure}


@mc.method
@mc.batched
def maximum_likelihood(
    points: Points, error_df: float, assumed: Literal["normal", "laplace", "t", "cauchy"] = "t"
) -> dict:
    """The slope that makes the data most probable if the errors have the assumed distribution."""
    fit = reg.maximum_likelihood(*points, reg.distribution(assumed, error_df))
    return {"estimate": fit.slope, "failure": fit.failure}


@mc.method
@mc.batched
def smooth_fit(
    points: Points, scale: float, discrepancy: Literal["log_cosh", "fourth_power"] = "log_cosh"
) -> dict:
    """The slope that minimises a smooth discrepancy, and its gap to least squares per scale."""
    fit = reg.least_discrepancy(*points, DISCREPANCIES[discrepancy])
    gap = np.abs(fit.slope - reg.least_squares(*points).slope) / scale
    return {"estimate": fit.slope, "gap": gap, "failure": fit.failure}


def theory(errors: str, error_df: float, outliers: float) -> dict | None:
    """Symmetric errors that have a mean leave every one of the methods unbiased."""
    has_mean = errors != "cauchy" and (errors != "t" or error_df > 1)
    return {"bias": 0.0} if has_mean and not outliers else None


def asymptotic_theory(
    method: str, n: int, errors: reg.DistributionName, scale: float, error_df: float,
    contamination: float, inflation: float, effects: int, outliers: float,
    tuning: float = 1.345, assumed: str = "t",
) -> dict | None:  # fmt: skip
    """The slope's standard error, and least squares' variance over this method's."""
    if method == "maximum_likelihood":
        method = {"normal": "least_squares", "laplace": "lad"}.get(assumed, method)
    losses: dict[str, reg.Loss] = {"least_squares": "squared", "lad": "absolute", "huber": "huber"}
    if outliers or method not in losses:
        return None
    noise = reg.distribution(errors, error_df, contamination, inflation, effects)
    variance = reg.theory.slope_variance(noise, losses[method], tuning)
    limits = {
        "empirical_se": scale * np.sqrt(variance / (n * X_RANGE**2 / 12)),
        "efficiency": noise.variance / variance,
    }
    return {name: limit for name, limit in limits.items() if np.isfinite(limit)}
