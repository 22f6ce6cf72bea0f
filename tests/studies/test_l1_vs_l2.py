from functools import partial

import pytest
from numpy.testing import assert_allclose
from regression.truth import least_absolute_loss
from studies import running
from studies.running import assert_near, assert_near_theory, values

run = partial(running.run, "l1_vs_l2")
EFFICIENCY = {
    "reference": "least_squares",
    "measures": {"efficiency": {"variance_ratio": "estimate"}},
}


@pytest.mark.parametrize(
    ("errors", "method", "limit"),
    [("normal", "lad", 0.637), ("normal", "huber", 0.95), ("contaminated", "lad", 5.746)],
)
def test_efficiency_nears_its_limit(tmp_path, errors, method, limit):
    data, methods = {"errors": errors, "n": 1000}, dict.fromkeys(["least_squares", method])
    results = run(tmp_path, replications=20_000, data=data, methods=methods, **EFFICIENCY)
    allowance = 0.005 * limit  # For n = 1,000.
    assert_near(results, "efficiency", limit, allowance, method=method)
    assert_near_theory(results, "efficiency", allowance, method=method)
    assert_near_theory(results, "empirical_se", 0.0001)
    assert_near(results, "bias", 0)


# Laplace's peak makes the approach slow: the shortfall is about 0.19 · √(1000/n).
@pytest.mark.parametrize(
    ("n", "replications", "ratio", "allowance"),
    [(100, 40_000, 1.54, 0.005), (1000, 20_000, 1.81, 0.005), (10_000, 4000, 2, 0.07)],
)
def test_efficiency_under_laplace_errors(tmp_path, n, replications, ratio, allowance):
    data, methods = {"errors": "laplace", "n": n}, dict.fromkeys(["least_squares", "lad"])
    results = run(tmp_path, replications=replications, data=data, methods=methods, **EFFICIENCY)
    assert_near(results, "efficiency", ratio, allowance, method="lad")


def test_a_stored_slope_is_the_linear_programs(tmp_path):
    data = {"errors": "cauchy", "n": 41}
    results = run(tmp_path, replications=10, data=data, methods={"lad": None})
    for replication, slope in enumerate(results.replications["estimate"]):
        x, y = results.dataset(replication)
        offsets = y - slope * x
        loss = abs(offsets - sorted(offsets)[20]).sum()
        assert loss == pytest.approx(least_absolute_loss(x, y), rel=1e-9)


def test_outliers_in_y_break_least_squares_and_leverage_breaks_all_three(tmp_path):
    data = {"outliers": 0.1, "outliers_in": ["y", "x"]}
    methods = dict.fromkeys(["least_squares", "lad", "huber"])
    results = run(tmp_path, replications=500, data=data, methods=methods)
    assert values(results, "rmse", outliers_in="y", method="least_squares") > 0.4
    for method in ("lad", "huber"):
        assert values(results, "rmse", outliers_in="y", method=method) < 0.06
    assert (values(results, "rmse", outliers_in="x") > 1.8).all()


@pytest.mark.parametrize(("assumed", "twin"), [("normal", "least_squares"), ("laplace", "lad")])
def test_maximum_likelihood_is_a_familiar_fit(tmp_path, assumed, twin):
    methods = {twin: None, "maximum_likelihood": {"assumed": assumed}}
    rows = run(tmp_path, replications=50, methods=methods).replications
    slopes = rows.pivot(index="replication", columns="method", values="estimate")
    assert_allclose(slopes["maximum_likelihood"], slopes[twin], rtol=1e-12)


def test_log_cosh_nears_least_squares_and_a_fourth_power_does_not(tmp_path):
    results = run(
        tmp_path,
        replications=200,
        data={"scale": [0.01, 1]},
        same_draws=["scale"],
        methods={"smooth_fit": {"discrepancy": ["log_cosh", "fourth_power"]}},
    )
    small, large = (partial(values, results, "gap", scale=scale) for scale in (0.01, 1))
    assert small(discrepancy="log_cosh") < large(discrepancy="log_cosh") / 1000
    assert_allclose(small(discrepancy="fourth_power"), large(discrepancy="fourth_power"), rtol=1e-3)
