from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from regression.truth import exact_least_squares, exact_powers

from mcstudy import regression as reg

SEVEN_DIGITS = 1e-7


def test_longley_keeps_its_digits():
    data = sm.datasets.longley.load_pandas()
    x, y = data.exog.to_numpy(), data.endog.to_numpy()
    exact = np.array(exact_least_squares(x, y), float)
    assert_allclose(reg.least_squares(x, y).coefficients, exact, rtol=1e-11)


@pytest.mark.parametrize(
    ("low", "high"), [(-9, -3), (0, 20), (1000, 1010), (1950, 2030), (1e6, 1e6 + 1)]
)
def test_a_tenth_degree_polynomial_far_from_zero_keeps_seven_digits(low, high):
    rng = np.random.default_rng(1)
    x = rng.uniform(low, high, 82)
    y = np.sin(6 * (x - low) / (high - low)) + rng.normal(0, 0.01, 82)
    powers = exact_powers(x, 10)
    exact = exact_least_squares(powers, y)
    fitted = [float(exact[0] + np.dot(row, exact[1:])) for row in powers]
    fit = reg.least_squares(x, y, basis=reg.polynomial(10))
    assert_allclose(fit.coefficients, np.array(exact, float), rtol=SEVEN_DIGITS)
    assert_allclose(fit.predict(x), fitted, atol=SEVEN_DIGITS)


def test_a_polynomial_with_no_noise_is_recovered():
    x = np.arange(21.0)
    fit = reg.least_squares(x, np.polyval(np.ones(6), x), basis=reg.polynomial(5))
    assert_allclose(fit.coefficients, 1, rtol=SEVEN_DIGITS)


@pytest.mark.parametrize("centre", [0, 1e6])
def test_the_highest_degree_interpolates(centre):
    rng = np.random.default_rng(2)
    x, y = centre + rng.uniform(-1, 1, (50, 20)), rng.normal(size=(50, 20))
    assert_allclose(reg.least_squares(x, y, basis=reg.polynomial(19)).residuals, 0, atol=1e-9)


def test_several_predictors_match_statsmodels():
    rng = np.random.default_rng(3)
    x, y, new = rng.normal(5, 2, (40, 3)), rng.normal(size=40), rng.normal(size=(4, 3))
    fit, peer = reg.least_squares(x, y), sm.OLS(y, sm.add_constant(x)).fit()
    assert_allclose(fit.coefficients, peer.params)
    assert_allclose(fit.standard_errors, peer.bse)
    assert_allclose(fit.residuals, peer.resid)
    assert_allclose(fit.predict(new), peer.predict(sm.add_constant(new)))
    assert (fit.df, fit.ser) == pytest.approx((36, np.sqrt(peer.ssr / 40)))


@pytest.mark.parametrize(
    ("basis", "columns"),
    [
        (reg.polynomial(2), lambda x: [x, x**2]),
        (reg.trigonometric(3), lambda x: [np.sin(x), np.cos(x), np.sin(2 * x)]),
        (reg.trigonometric(1, period=4, origin=1), lambda x: [np.sin(np.pi * (x - 1) / 2)]),
        (reg.exponential(2, rate=0.5, origin=1), lambda x: [np.exp((x - 1) / 2), np.exp(x - 1)]),
        (reg.functions(np.log, np.sqrt), lambda x: [np.log(x), np.sqrt(x)]),
    ],
)
def test_a_basis_fits_the_columns_it_names(basis, columns):
    rng = np.random.default_rng(4)
    x, y = rng.uniform(0.5, 5, 30), rng.normal(size=30)
    exact = np.array(exact_least_squares(np.transpose(columns(x)), y), float)
    assert_allclose(reg.least_squares(x, y, basis=basis).coefficients, exact, rtol=1e-10)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.integers(-20, 20), st.integers(-20, 20), st.integers(1, 4)),
        min_size=2,
        max_size=12,
    ).filter(lambda rows: len({x for x, _, _ in rows}) > 1)
)
def test_weights_count_as_repeated_points(rows):
    x, y, weights = np.array(rows).T
    repeated = [[Fraction(int(value))] for value in x.repeat(weights)]
    exact = np.array(exact_least_squares(repeated, y.repeat(weights).tolist()), float)
    assert_allclose(reg.least_squares(x, y, weights).coefficients, exact, atol=1e-10)
    assert_allclose(reg.least_squares(x, y, weights / 7).coefficients, exact, atol=1e-10)


@pytest.mark.parametrize("fitter", [reg.least_squares, reg.least_absolute, reg.huber])
@pytest.mark.parametrize("x_shape", [(5, 21), (21,), (5, 21, 3)])
def test_a_batch_gives_what_its_datasets_give_alone(fitter, x_shape):
    rng = np.random.default_rng(5)
    x, y = rng.normal(size=x_shape), rng.normal(size=(5, 21))
    batch = fitter(x, y)
    assert batch.failure is None
    for row in range(5):
        alone = fitter(x if x.ndim == 1 else x[row], y[row])
        assert_allclose(batch.coefficients[row], alone.coefficients, rtol=1e-12)
        assert batch.ser[row] == pytest.approx(alone.ser)
