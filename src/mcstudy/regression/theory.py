"""What theory says about the quantities that the regression studies simulate."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from mcstudy.errors import InputError
from mcstudy.regression.datasets import Array
from mcstudy.regression.distributions import NORMAL, Distribution
from mcstudy.regression.fits import HUBER_TUNING, Loss


def expected_lowest(count: int, n: int) -> float:
    """The expected average of the `count` lowest of n standard normal scores."""
    from scipy.special import bdtr, ndtr

    if count == n:
        return 0.0
    # A score z is among them if fewer than `count` of the others are below it.
    z = np.linspace(-9, 9, 2001 + 40 * math.isqrt(n))
    chosen = bdtr(count - 1, n - 1, ndtr(z))
    return float(n / count * np.trapezoid(z * NORMAL.density(z) * chosen, z))


def share_won_back(ability: Distribution, noise_sd: float, share: float) -> float:
    """The part of their distance from the mean that the lowest scorers win back, as n grows.

    A score is an ability of scale 1 plus normal noise, and `share` of the scorers are selected.
    """
    from scipy.integrate import quad

    z = np.linspace(-8, 8, 801)
    chances = NORMAL.density(z) * (z[1] - z[0])

    def cdf(score: float) -> float:
        return float(ability.cdf(score - noise_sd * z) @ chances)

    cutoff = _root(lambda score: cdf(score) - share)
    # The noise among those selected, which a retest does not repeat, and their distance.
    bad_luck = -noise_sd * float(ability.cdf(cutoff - noise_sd * z) @ (z * chances))
    distance = quad(cdf, -np.inf, cutoff, epsabs=0, epsrel=1e-5)[0] - cutoff * share
    return bad_luck / distance


def new_point_coverage(x: Array, x0: float, k: float = 1.0) -> float:
    """The chance that a new point at x0 is within k SER of the line fitted at x (normal errors)."""
    from scipy.special import stdtr

    n, mean = len(x), np.mean(x)
    spread = math.sqrt(1 + 1 / n + (x0 - mean) ** 2 / (n * np.var(x)))
    return float(2 * stdtr(n - 2, k * math.sqrt((n - 2) / n) / spread) - 1)


def slope_variance(errors: Distribution, loss: Loss, tuning: float = HUBER_TUNING) -> float:
    """The limit of n · Var(x) · Var(slope) for errors of scale 1."""
    if loss == "squared":
        return errors.variance
    if loss == "absolute":
        return float(1 / (2 * errors.density(0.0)) ** 2)
    quartile = _root(lambda x: errors.cdf(x) - 0.75)
    corner = tuning * quartile / NormalDist().inv_cdf(0.75)
    # The mean square of the error clipped at the corner, integrated by parts.
    x = np.linspace(0, corner, 2001)
    clipped_square = np.trapezoid(4 * x * (1 - errors.cdf(x)), x)
    return float(clipped_square / (2 * errors.cdf(corner) - 1) ** 2)


def normal_quantiles(strips: int) -> Array:
    """The edges that cut a standard normal x into strips of equal probability."""
    if strips < 1:
        raise InputError(f"There must be at least one strip, not {strips}.")
    return np.array([NormalDist().inv_cdf(edge / strips) for edge in range(1, strips)])


def normal_strips(strips: int) -> tuple[Array, Array]:
    """Values and chances that stand for a standard normal x in each of those strips, by row."""
    edges = np.array([-8.0, *normal_quantiles(strips), 8.0])
    middles = (np.arange(2000) + 0.5) / 2000
    z = edges[:-1, None] + np.diff(edges)[:, None] * middles
    density = NORMAL.density(z)
    return z, density / density.sum(axis=1, keepdims=True)


def _root(increasing: Callable[[float], float]) -> float:
    low, high = -1e9, 1e9
    for _ in range(70):
        middle = (low + high) / 2
        low, high = (middle, high) if increasing(middle) < 0 else (low, middle)
    return middle
