"""Huber's fit, discrepancy functions and maximum likelihood."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from regression.truth import least_absolute_loss
from scipy import optimize, stats

from mcstudy import regression as reg


def points(seed, n=60):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, n)
    return x, 1 + 2 * x + rng.standard_t(3, n)


def minimiser(objective, start):
    options = {"xatol": 1e-9, "fatol": 1e-12, "maxiter": 5000}
    return optimize.minimize(objective, start, method="Nelder-Mead", options=options)


@pytest.mark.parametrize("tuning", [0.8, 1.345, 2])
@pytest.mark.parametrize(("n", "predictors"), [(20, 1), (61, 1), (100, 4)])
def test_huber_matches_statsmodels(n, predictors, tuning):
    rng = np.random.default_rng(1)
    for _ in range(5):
        x, y = rng.normal(size=(n, predictors)), rng.standard_t(2, n)
        model = sm.RLM(y, sm.add_constant(x), sm.robust.norms.HuberT(tuning))
        peer = model.fit(conv="coefs", tol=1e-12, maxiter=2000)
        assert_allclose(reg.huber(x, y, tuning=tuning).coefficients, peer.params, atol=1e-6)


def test_huber_counts_weights_as_repeated_points():
    (x, y), weights = points(2), np.random.default_rng(2).integers(0, 4, 60)
    repeated = reg.huber(x.repeat(weights), y.repeat(weights))
    assert_allclose(reg.huber(x, y, weights).coefficients, repeated.coefficients, rtol=1e-7)


def test_huber_converges_in_small_samples_with_wild_errors():
    rng = np.random.default_rng(3)
    assert reg.huber(rng.random((5000, 10)), rng.standard_cauchy((5000, 10))).failure is None


def test_huber_follows_a_line_that_holds_most_of_the_points():
    x = np.arange(20.0)
    y = 1 + 2 * x + 30 * np.isin(x, [5, 12])
    assert_allclose(reg.huber(x, y).coefficients, [1, 2], atol=1e-7)


@pytest.mark.parametrize(
    "discrepancy",
    [
        reg.log_cosh,
        lambda fit, y: (fit - y) ** 4,
        lambda fit, y: (fit - y) ** 2 / (1 + y**2),
        lambda fit, y: np.where(fit > y, 1, 3) * (fit - y) ** 2,
    ],
)
def test_a_discrepancy_is_minimised(discrepancy):
    x, y = points(4)
    best = minimiser(lambda line: discrepancy(line[0] + line[1] * x, y).sum(), [1, 2])
    assert_allclose(reg.least_discrepancy(x, y, discrepancy).coefficients, best.x, atol=1e-5)


def test_a_discrepancy_with_a_kink_is_minimised():
    x, y = points(5)
    fit = reg.least_discrepancy(x, y, lambda fit, y: np.abs(fit - y))
    assert fit.absolute_loss == pytest.approx(least_absolute_loss(x, y), rel=1e-7)


def test_log_cosh_neither_overflows_nor_loses_small_residuals():
    values = reg.log_cosh(np.array([1e-9, 1.0, -1e6]), 0.0)
    assert_allclose(values, [0.5e-18, np.log(np.cosh(1)), 1e6 - np.log(2)], rtol=1e-12)


@pytest.mark.parametrize(
    ("errors", "peer"),
    [
        ("normal", stats.norm()),
        ("laplace", stats.laplace(scale=0.5**0.5)),
        ("t", stats.t(3, scale=3**-0.5)),
        ("cauchy", stats.cauchy()),
        (stats.logistic.logpdf, stats.logistic()),
    ],
)
def test_the_likelihood_is_maximised(errors, peer):
    x, y = points(6)

    def cost(guess):
        intercept, slope, scale = guess
        return -(peer.logpdf((y - intercept - slope * x) / scale) - np.log(scale)).sum()

    fit, best = reg.maximum_likelihood(x, y, errors), minimiser(cost, [1, 2, 1])
    assert fit.log_likelihood == pytest.approx(-cost([*fit.coefficients, fit.scale]))
    assert fit.log_likelihood >= -best.fun - 1e-7


@pytest.mark.parametrize(
    ("log_density", "fitter"),
    [(stats.norm.logpdf, reg.least_squares), (lambda u: -np.abs(u), reg.least_absolute)],
)
def test_a_search_of_the_likelihood_arrives_at_the_familiar_fit(log_density, fitter):
    x, y = points(7)
    searched = reg.maximum_likelihood(x, y, log_density)
    assert_allclose(searched.coefficients, fitter(x, y).coefficients, atol=1e-4)
