from functools import partial

import numpy as np
import pytest
from numpy.polynomial import Legendre
from studies import running
from studies.running import assert_near, assert_near_theory, values

run = partial(running.run, "polynomial_overfitting")
ERRORS = ["training_error", "test_error", "bias_and_variance"]


@pytest.mark.parametrize("centre", [0, 1_000_000])
def test_a_fixed_design_has_the_expected_errors(tmp_path, centre):
    data = {"design": "fixed", "n": 30, "centre": centre}
    results = run(tmp_path, replications=10_000, data=data, methods=dict.fromkeys(ERRORS))
    x, coefficients = np.linspace(-1, 1, 30), np.arange(1, 14)
    curve = np.sin(np.pi * x)
    squared_bias = np.array(
        [np.mean((Legendre.fit(x, curve, d)(x) - curve) ** 2) for d in range(13)]
    )
    assert_near(results, "training_mse", squared_bias + 0.09 * (30 - coefficients) / 30)
    assert_near(results, "test_mse", squared_bias + 0.09 * (30 + coefficients) / 30)
    assert_near(results, "squared_bias", squared_bias)
    assert_near(results, "fit_variance", 0.09 * coefficients / 30)


def test_every_basis_agrees_with_its_theory(tmp_path):
    methods = {name: {"basis": ["polynomial", "trigonometric", "exponential"]} for name in ERRORS}
    data = {"design": "fixed", "curve": "runge"}
    results = run(tmp_path, replications=2000, data=data, methods=methods)
    for name in ("training_mse", "test_mse", "squared_bias", "fit_variance"):
        assert_near_theory(results, name)


def test_training_error_falls_while_test_error_turns_up(tmp_path):
    results = run(
        tmp_path,
        replications=4000,
        methods=dict.fromkeys(["training_error", "test_error"]),
        measures={"typical": {"median": "test_mse"}},
    )
    mean, median = values(results, "test_mse"), values(results, "typical")
    assert (np.diff(values(results, "training_mse")) < 0).all()
    assert 3 <= median.argmin() <= 5
    assert (np.diff(median[5:]) > 0).all()
    assert mean[-1] > 10 * median[-1]


def test_bic_finds_a_true_cubic_and_the_others_overshoot(tmp_path):
    methods = {"choose_degree": {"criterion": ["loocv", "aic", "bic"]}}
    results = run(tmp_path, replications=1000, data={"curve": "cubic", "n": 500}, methods=methods)
    assert results.replications["chosen_degree"].min() == 3
    assert values(results, "chosen_degree", criterion="bic") < 3.05
    for criterion in ("loocv", "aic"):
        assert values(results, "chosen_degree", criterion=criterion) > 3.5
