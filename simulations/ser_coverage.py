"""SER coverage in vertical strips.

The rule of thumb says that about 68% of the points lie within one SER of the regression line, in
every vertical strip of a scatter plot. When does it hold?
"""

from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

import mcstudy as mc
from mcstudy import regression as reg

Shape = Literal["line", "fan", "curve", "galton", "british_women"]
Design = Literal["random", "even"]

real_population = cache(reg.real_population)


class Cloud(NamedTuple):
    x: reg.Array
    y: reg.Array
    new_x: reg.Array
    new_y: reg.Array


@mc.batched(block=lambda n: max(1, 100_000 // n))
def generate(
    rng: np.random.Generator,
    size: int,
    n: int = 1000,
    shape: Shape = "line",
    mean_x: float = 0.0,
    sd_x: float = 1.0,
    mean_y: float = 0.0,
    sd_y: float = 1.0,
    r: float = 0.5,
    errors: reg.DistributionName = "normal",
    error_df: float = 3.0,
    design: Design = "random",
    new_at: float = 0.0,
    table: Path | None = None,
    columns: str = "x, y",
) -> Cloud:
    """n points, and one new point `new_at` SDs from the mean of x, from a population with the
    given five statistics.

    x is normal or, in the `even` design, evenly spaced over its mean ± 1 SD. The points scatter
    evenly about a `line`, spread out in a `fan`, or follow a `curve`. The other shapes, and any
    `table` that is given, resample real data, the new point included.
    """
    count = size * (n + 1)  # The new points come first, and then the clouds.
    if real := real_population(shape, table, columns):
        x, y = real.draw(rng, count)
    else:
        five = reg.FiveStatistics(mean_x, sd_x, mean_y, sd_y, r)
        x = reg.NORMAL.draw(rng, count, sd_x, mean_x)
        if design == "even":
            x[size:] = np.tile(mean_x + sd_x * np.linspace(-1, 1, n), size)
        x[:size] = mean_x + sd_x * new_at
        y = reg.distribution(errors, error_df).draw(rng, count, five.ser)
        if shape != "line":
            bend, spread = bend_and_spread(shape, (x - mean_x) / sd_x)
            y = five.ser * bend + spread * y
        y += five.predict(x)
    return Cloud(x[size:].reshape(size, n), y[size:].reshape(size, n), x[:size], y[:size])


def bend_and_spread(shape: Shape, z: reg.Array) -> tuple[reg.Array | float, reg.Array | float]:
    """The mean and SD of the residuals at z, in SERs. Every shape keeps the five statistics."""
    if shape == "fan":
        return 0.0, np.exp(0.4 * z - 0.4**2)
    return ((z**2 - 1) / 2, np.sqrt(0.5)) if shape == "curve" else (0.0, 1.0)


@cache
def edges(real: reg.Population | None, mean_x: float, sd_x: float, strips: int) -> reg.Array:
    """The strips hold equal shares of the population, as nearly as its ties allow."""
    if real:
        return reg.strip_edges(real.x, strips, real.weights)
    return mean_x + sd_x * reg.theory.normal_quantiles(strips)


@mc.method
@mc.batched
def overall(cloud: Cloud, k: float = 1.0) -> dict:
    """The points within k SER of the regression line, in the whole cloud."""
    fit = reg.least_squares(cloud.x, cloud.y)
    whole = reg.strips(fit, [], k)
    return {"hits": whole.hits[:, 0], "points": whole.points[:, 0], "failure": fit.failure}


@mc.method(by="strip")
@mc.batched
def in_strips(
    cloud: Cloud, shape: Shape, mean_x: float, sd_x: float, table: Path | None, columns: str,
    k: float = 1.0, strips: int = 10,
) -> dict:  # fmt: skip
    """The points within k SER of the regression line, in each strip from left to right."""
    fit = reg.least_squares(cloud.x, cloud.y)
    cut = reg.strips(fit, edges(real_population(shape, table, columns), mean_x, sd_x, strips), k)
    return {"strip": cut.numbers, "hits": cut.hits, "points": cut.points, "failure": fit.failure}


@mc.method(by="strip")
@mc.batched
def strip_profile(
    cloud: Cloud, shape: Shape, mean_x: float, sd_x: float, table: Path | None, columns: str,
    strips: int = 10,
) -> dict:  # fmt: skip
    """Each strip's averages, its SD over the SER, and how far each line passes above it."""
    fit, five = reg.least_squares(cloud.x, cloud.y), reg.five_statistics(cloud.x, cloud.y)
    cut = reg.strips(fit, edges(real_population(shape, table, columns), mean_x, sd_x, strips))
    return {
        "strip": cut.numbers,
        "average_x": cut.mean_x,
        "average_y": cut.mean_y,
        "sd_over_ser": cut.sd / fit.ser[:, None],
        "regression_line_miss": -cut.mean_residual,
        "sd_line_miss": five.sd_line.predict(cut.mean_x) - cut.mean_y,
        "failure": five.failure,
    }


@mc.method
@mc.batched
def new_point(cloud: Cloud, k: float = 1.0) -> dict:
    """Whether the new point, which the fit has not seen, falls within k SER of the line."""
    fit = reg.least_squares(cloud.x, cloud.y)
    miss = cloud.new_y - fit.predict(cloud.new_x[:, None])[:, 0]
    return {"new_point_covered": np.abs(miss) <= k * fit.ser, "failure": fit.failure}


def theory(
    n: int, shape: Shape, errors: str, design: Design, new_at: float, table: Path | None,
    k: float = 1.0,
) -> dict | None:  # fmt: skip
    """With a fixed design and normal errors, the new point's miss over the SER is a scaled t."""
    if table or (shape, errors, design) != ("line", "normal", "even") or n < 3:
        return None
    return {"new_point_covered": reg.theory.new_point_coverage(np.linspace(-1, 1, n), new_at, k)}


def asymptotic_theory(
    method: str, shape: Shape, sd_y: float, r: float, errors: reg.DistributionName,
    error_df: float, design: Design, table: Path | None, columns: str,
    k: float = 1.0, strips: int = 10,
) -> dict | None:  # fmt: skip
    """The same quantities in the population."""
    strips = 1 if method == "overall" else strips
    noise = reg.distribution(errors, error_df)
    if real := real_population(shape, table, columns):
        limits = reg.theory.population_strips(real, strips, k)
    elif design == "random" and noise.variance == 1 and abs(r) < 1:
        residuals = partial(bend_and_spread, shape)
        limits = reg.theory.normal_strips(sd_y, r, noise, residuals, strips, k)
    else:
        return None
    if method == "overall":
        return {"within_band": limits.within_band[0]}
    return {name: dict(enumerate(values, 1)) for name, values in limits._asdict().items()}
