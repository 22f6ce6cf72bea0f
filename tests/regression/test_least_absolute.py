import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from regression.truth import least_absolute_loss, least_absolute_losses, shown

from mcstudy import regression as reg


def continuous(rng, n, p):
    x = rng.normal(size=(n, p))
    return x, x.sum(axis=1) + rng.standard_t(1.5, n)


def tied(rng, n, p):
    return rng.integers(0, 4, (n, p)) * 1.0, rng.integers(0, 4, n) * 1.0


def repeated_x(rng, n, p):
    return rng.integers(0, 3, (n, p)) / 10, rng.normal(size=n)


def mostly_collinear(rng, n, p):
    x = rng.integers(-9, 10, (n, p)) / 10
    return x, 0.3 + 0.7 * x.sum(axis=1) + (rng.random(n) < 0.3) * rng.integers(-3, 4, n)


def duplicated_points(rng, n, p):
    x, y = continuous(rng, p + 4, p)
    rows = rng.integers(p + 4, size=n)
    return x[rows], y[rows]


def mostly_zero(rng, n, p):
    return rng.integers(0, 5, (n, p)) * 1.0, (rng.random(n) < 0.4) * 1.0


def mirrored(rng, n, p):
    """Least squares, where the search starts, is one of many best fits, and has many ties."""
    x, sizes = rng.integers(0, 3, (n, p)) * 1.0, rng.integers(0, 3, n)
    return x.repeat(2, axis=0)[:n], 10.0 + np.c_[sizes, -sizes].ravel()[:n]


@pytest.mark.parametrize(
    "draw",
    [continuous, tied, repeated_x, mostly_collinear, duplicated_points, mostly_zero, mirrored],
)
def test_the_loss_equals_a_linear_programs_on_500_datasets(draw):
    rng, datasets, losses = np.random.default_rng(1), [], []
    while len(datasets) < 500:
        p = rng.choice([1, 1, 1, 2, 4])
        n = rng.integers(p + 1, 70)
        x, y = draw(rng, n, p)
        weights = rng.integers(0, 5, n) / 2 if len(datasets) % 4 == 0 else np.ones(n)
        if np.linalg.matrix_rank(np.c_[np.ones(n), x][weights > 0]) > p:
            coefficients = reg.least_absolute(x, y, weights).coefficients
            losses.append(weights @ np.abs(y - coefficients[0] - x @ coefficients[1:]))
            datasets.append((x, y, weights))
    assert losses == pytest.approx(least_absolute_losses(datasets), rel=1e-9, abs=1e-9)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=2, max_size=14).filter(
        lambda points: len({x for x, _ in points}) > 1
    )
)
def test_no_line_through_two_points_does_better(points):
    x, y = np.array(points, float).T
    best = min(
        np.abs(y - y1 - (y2 - y1) / (x2 - x1) * (x - x1)).sum()
        for x1, y1 in points
        for x2, y2 in points
        if x1 < x2
    )
    assert reg.least_absolute(x, y).absolute_loss == pytest.approx(best, abs=1e-9)


def test_a_polynomial_far_from_zero_is_exact():
    rng = np.random.default_rng(2)
    x, y = 1e4 + rng.uniform(-1, 1, 60), rng.laplace(size=60)
    optimum = least_absolute_loss(np.polynomial.legendre.legvander(x - 1e4, 8)[:, 1:], y)
    fit = reg.least_absolute(x, y, basis=reg.polynomial(8))
    assert fit.absolute_loss == pytest.approx(optimum, rel=1e-9)


def test_an_outlier_counts_by_its_side_alone():
    x, y = continuous(np.random.default_rng(3), 41, 1)
    near, far = (reg.least_absolute(x, np.r_[outlier, y[1:]]) for outlier in (1e3, 1e15))
    assert_allclose(far.coefficients, near.coefficients, rtol=1e-9)


def test_engel():
    data = sm.datasets.engel.load_pandas().data
    fit = reg.least_absolute(data["income"], data["foodexp"])
    assert list(fit.coefficients) == [shown("81.48225"), shown("0.5601806")]


def test_stack_loss():
    data = sm.datasets.stackloss.load_pandas()
    fit = reg.least_absolute(data.exog, data.endog)
    assert list(fit.coefficients) == [*map(shown, ["-39.68986", "0.83188", "0.57391", "-0.06087"])]
    assert fit.absolute_loss == shown("42.08116")


def test_galton():
    galton = reg.population("galton")
    assert reg.least_absolute(galton.x, galton.y, galton.weights).absolute_loss == shown(
        "1666.8333"
    )
