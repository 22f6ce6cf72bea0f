import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mcstudy import InputError
from mcstudy import regression as reg

X, Y = np.array([1.0, 2, 3, 4, 5]), np.array([2.0, 1, 4, 3, 7])
FITTERS = {
    "least_squares": reg.least_squares,
    "least_absolute": reg.least_absolute,
    "huber": reg.huber,
    "least_discrepancy": lambda x, y, *weights, **basis: reg.least_discrepancy(
        x, y, reg.log_cosh, *weights, **basis
    ),
    "maximum_likelihood": lambda x, y, *weights, **basis: reg.maximum_likelihood(
        x, y, reg.distribution("t", df=9), *weights, **basis
    ),
}


@pytest.mark.parametrize("function", [*FITTERS.values(), reg.five_statistics])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.full(5, 0.1), Y), "x is constant"),
        ((np.zeros(5), Y), "x is constant"),
        (([1, 1, 1, 1, 2], Y, [1, 1, 1, 1, 0]), "x is constant"),
        (([1], [2]), "too few points"),
        (([], []), "too few points"),
        ((X, Y, np.zeros(5)), "too few points"),
        ((X, Y, [1, 1, -2, 1, 1]), "can't be negative.*-2"),
        ((X, Y, [1, 1]), "weights have shape"),
        ((X, [1, 2, np.nan, 4, 5]), "missing, infinite"),
        (([1, 2, np.inf, 4, 5], Y), "missing, infinite"),
        ((X, Y[:4]), "x must have y's shape"),
        ((list("abcde"), Y), "x must be an array of numbers"),
    ],
)
def test_bad_data_gets_a_message(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)


@pytest.mark.parametrize("fitter", FITTERS.values())
def test_a_model_that_the_data_cannot_support_gets_a_message(fitter):
    with pytest.raises(InputError, match="can't support degree 3: it needs 4 distinct"):
        fitter([1, 1, 2, 3, 3], Y, basis=reg.polynomial(3))
    with pytest.raises(InputError, match="too few points: the fit needs at least 1000001"):
        fitter(X, Y, basis=reg.polynomial(10**6))
    with pytest.raises(InputError, match="combination of the others"):
        fitter(np.c_[X, 3 - X / 10], Y)
    with pytest.raises(InputError, match="predictor or basis function is constant"):
        fitter(np.c_[np.ones(5), X], Y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: reg.FiveStatistics(0, 1, 0, 1, 1.01), "between -1 and 1, not 1.01"),
        (lambda: reg.FiveStatistics(0, 1, 0, 1, -2), "between -1 and 1, not -2"),
        (lambda: reg.FiveStatistics(0, 0, 0, 1, 0.5), "must be positive"),
        (lambda: reg.FiveStatistics(0, 1, 0, 1, np.nan), "finite"),
        (lambda: reg.five_statistics(X, np.ones(5)), "y is constant"),
        (lambda: reg.polynomial(-1), "whole number"),
        (lambda: reg.huber(X, Y, tuning=0), "must be positive"),
        (lambda: reg.least_absolute(X, Y).standard_errors, "Only a least-squares fit"),
        (lambda: reg.least_squares(np.c_[X, X**2], Y).predict([1, 2, 3]), "need 2 values"),
        (lambda: reg.least_discrepancy(X, Y, lambda a, b: np.sum(a - b)), "not their sum"),
        (lambda: reg.maximum_likelihood(X, Y, "uniform"), "positive everywhere"),
        (lambda: reg.strips(reg.least_squares(X, Y), [3, 2]), "increasing"),
        (lambda: reg.strips(reg.least_squares(X, Y), [3], k=0), "must be positive"),
        (lambda: reg.lowest(X, 6), "Can't select 6 of 5"),
        (lambda: reg.among_lowest(np.ones(5), 10), "above 0 and up to 1"),
        (lambda: reg.among_lowest(np.ones(5), 0.5, np.ones(6)), "shape of the scores"),
        (lambda: reg.distribution("laplase"), "Did you mean 'laplace'"),
        (lambda: reg.distribution("t", df=0), "positive degrees of freedom"),
        (lambda: reg.distribution("contaminated", contamination=10), "share from 0 to 1"),
        (lambda: reg.NORMAL.draw(np.random.default_rng(1), 3, -1), "can't be negative"),
        (lambda: reg.read_population("people.csv", "height"), "must name x, y and"),
        (lambda: reg.population("galtn"), "Did you mean 'galton'"),
        (lambda: reg.Population.from_table(pd.DataFrame({"x": X})), "no column 'y'"),
    ],
)
def test_a_bad_argument_gets_a_message(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("function", "result"),
    [
        *((fitter, "slope") for fitter in FITTERS.values()),
        (reg.five_statistics, "r"),
        (lambda x, y: reg.fit_by_degree(x, y, reg.polynomial(2)), "loocv"),
    ],
)
def test_a_degenerate_dataset_fails_alone_in_its_batch(function, result):
    x, y = np.random.default_rng(1).normal(size=(2, 5, 30))
    x[1], y[3, 7] = 2.0, np.nan
    batch, sound = function(x, y), function(x[::2], y[::2])
    assert list(batch.failure[::2]) == ["", "", ""]
    assert "x is constant" in batch.failure[1] and "missing" in batch.failure[3]
    assert np.isnan(getattr(batch, result)[1::2]).all()
    assert_allclose(getattr(batch, result)[::2], getattr(sound, result), rtol=1e-12)
