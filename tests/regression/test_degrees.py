import numpy as np
import pytest
import statsmodels.api as sm
from numpy.polynomial import Legendre
from numpy.testing import assert_allclose

from mcstudy import regression as reg


@pytest.fixture
def points():
    rng = np.random.default_rng(1)
    x = rng.uniform(1000, 1002, 60)
    y = np.sin(np.pi * x) + rng.normal(0, 0.3, 60)
    return x[:25], y[:25], x[25:], y[25:]


def test_every_degree_matches_a_fit_of_its_own(points):
    x, y, new_x, new_y = points
    fits = reg.fit_by_degree(x, y, reg.polynomial(12))
    curves = [Legendre.fit(x, y, degree) for degree in range(13)]
    assert_allclose(fits.predict(new_x), [curve(new_x) for curve in curves], rtol=1e-6)
    assert_allclose(fits.training_mse, [np.mean((curve(x) - y) ** 2) for curve in curves])
    test_mse = [np.mean((curve(new_x) - new_y) ** 2) for curve in curves]
    assert_allclose(fits.test_mse(new_x, new_y), test_mse, rtol=1e-6)


def test_leave_one_out_matches_refitting(points):
    x, y, *_ = points

    def miss(point, degree):
        return Legendre.fit(np.delete(x, point), np.delete(y, point), degree)(x[point]) - y[point]

    expected = [np.mean([miss(point, degree) ** 2 for point in range(25)]) for degree in range(8)]
    fits = reg.fit_by_degree(x, y, reg.polynomial(7))
    assert_allclose(fits.loocv, expected)
    assert fits.best_degree("loocv") == np.argmin(expected)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_a_criterion_matches_statsmodels_up_to_a_constant(points, criterion):
    x, y, *_ = points
    peers = [sm.OLS(y, np.vander(x - 1001, degree + 1)).fit() for degree in range(8)]
    expected = [getattr(peer, criterion) for peer in peers]
    fits = reg.fit_by_degree(x, y, reg.polynomial(7))
    assert_allclose(np.diff(getattr(fits, criterion)), np.diff(expected))
    assert fits.best_degree(criterion) == np.argmin(expected)


@pytest.mark.parametrize("criterion", ["loocv", "aic", "bic"])
def test_the_degree_that_interpolates_is_never_chosen(criterion):
    x, y = np.random.default_rng(2).normal(size=(2, 200, 6))
    assert reg.fit_by_degree(x, y, reg.polynomial(5)).best_degree(criterion).max() < 5
