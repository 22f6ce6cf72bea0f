"""Polynomial overfitting.

A higher degree always fits the training points better. Where does it start to predict new points
worse, and can the training points alone tell?
"""

from typing import Literal, NamedTuple

import numpy as np

import mcstudy as mc
from mcstudy import regression as reg

Curve = Literal["sine", "runge", "cubic"]
Design = Literal["random", "fixed"]
Family = Literal["polynomial", "trigonometric", "exponential"]

CURVES = {
    "sine": lambda u: np.sin(np.pi * u),
    "runge": lambda u: 1 / (1 + 25 * u**2),
    "cubic": lambda u: u * (4 * u**2 - 3),
}


class Sample(NamedTuple):
    x: reg.Array
    y: reg.Array
    test_x: reg.Array
    test_y: reg.Array


@mc.batched(block=lambda n, test_points: max(1, 50_000 // (n + test_points)))
def generate(
    rng: np.random.Generator,
    size: int,
    n: int = 50,
    test_points: int = 200,
    curve: Curve = "sine",
    noise_sd: float = 0.3,
    errors: reg.DistributionName = "normal",
    design: Design = "random",
    centre: float = 0.0,
) -> Sample:
    """n training points scatter about a smooth curve, with x within 1 of the centre.

    In the `random` design x is uniform, and so are the test points. In the `fixed` design x is
    evenly spaced, and the test points are new responses at the same x.
    """

    def draw(points: int) -> tuple[reg.Array, reg.Array]:
        if design == "fixed":
            u = np.tile(np.linspace(-1, 1, n), (size, 1))
        else:
            u = reg.UNIFORM.between(rng, (size, points), -1.0, 1.0)
        y = reg.distribution(errors).draw(rng, u.shape, noise_sd)
        y += CURVES[curve](u)
        u += centre
        return u, y

    return Sample(*draw(n), *draw(test_points))


def fit(x: reg.Array, y: reg.Array, basis: Family, degree: int, centre: float) -> reg.FitsByDegree:
    """Least squares on the first 0, 1, 2, ... terms of the basis, and an intercept."""
    if basis == "trigonometric":
        # A period longer than the range of x leaves the two ends free to differ.
        return reg.fit_by_degree(x, y, reg.trigonometric(degree, period=3.0, origin=centre))
    if basis == "exponential":
        return reg.fit_by_degree(x, y, reg.exponential(degree, rate=0.5, origin=centre))
    return reg.fit_by_degree(x, y, reg.polynomial(degree))


@mc.method(by="degree")
@mc.batched
def training_error(
    sample: Sample, centre: float, basis: Family = "polynomial", max_degree: int = 12
) -> dict:
    """The mean squared error on the points that were fitted."""
    fits = fit(sample.x, sample.y, basis, max_degree, centre)
    return {"degree": fits.degrees, "training_mse": fits.training_mse, "failure": fits.failure}


@mc.method(by="degree")
@mc.batched
def test_error(
    sample: Sample, centre: float, basis: Family = "polynomial", max_degree: int = 12
) -> dict:
    """The mean squared error on the test points."""
    fits = fit(sample.x, sample.y, basis, max_degree, centre)
    test_mse = fits.test_mse(sample.test_x, sample.test_y)
    return {"degree": fits.degrees, "test_mse": test_mse, "failure": fits.failure}


@mc.method(by="degree")
@mc.batched
def bias_and_variance(
    sample: Sample, rng: np.random.Generator, n: int, curve: Curve, noise_sd: float,
    errors: reg.DistributionName, design: Design, centre: float,
    basis: Family = "polynomial", max_degree: int = 12,
) -> dict:  # fmt: skip
    """Squared bias and variance at the test points, from fits to two independent training sets.

    The product of the two fits' errors is unbiased for the squared bias, and half the square of
    their difference for the variance.
    """
    twin = generate(rng, len(sample.x), n, 1, curve, noise_sd, errors, design, centre)
    fits = [fit(each.x, each.y, basis, max_degree, centre) for each in (sample, twin)]
    true_y = CURVES[curve](sample.test_x - centre)[:, None]
    first, second = (each.predict(sample.test_x) - true_y for each in fits)
    product, points = np.vecdot(first, second), first.shape[-1]
    first -= second
    return {
        "degree": fits[0].degrees,
        "squared_bias": product / points,
        "fit_variance": np.vecdot(first, first) / (2 * points),
        "failure": fits[0].failure,
    }


@mc.method
@mc.batched
def choose_degree(
    sample: Sample, centre: float, criterion: reg.Criterion = "loocv",
    basis: Family = "polynomial", max_degree: int = 12,
) -> dict:  # fmt: skip
    """The degree that leave-one-out cross-validation, AIC or BIC picks, and its test error."""
    fits = fit(sample.x, sample.y, basis, max_degree, centre)
    degree, test_mse = fits.best_degree(criterion), fits.test_mse(sample.test_x, sample.test_y)
    chosen_mse = np.where(fits.degrees == degree[:, None], test_mse, 0.0).sum(axis=1)
    return {"chosen_degree": degree, "chosen_mse": chosen_mse, "failure": fits.failure}


def theory(
    n: int, curve: Curve, noise_sd: float, errors: reg.DistributionName, design: Design,
    basis: Family = "polynomial", max_degree: int = 12,
) -> dict | None:  # fmt: skip
    """With a fixed design, each of p coefficients adds σ²/n to the variance of the fit."""
    noise = noise_sd**2 * reg.distribution(errors).variance
    if design != "fixed" or max_degree >= n or not np.isfinite(noise):
        return None
    u = np.linspace(-1, 1, n)
    squared_bias = fit(u, CURVES[curve](u), basis, max_degree, 0.0).training_mse
    variance = noise * np.arange(1, max_degree + 2) / n
    expected = {
        "squared_bias": squared_bias,
        "fit_variance": variance,
        "training_mse": squared_bias + noise - variance,
        "test_mse": squared_bias + noise + variance,
    }
    return {name: dict(enumerate(values)) for name, values in expected.items()}
