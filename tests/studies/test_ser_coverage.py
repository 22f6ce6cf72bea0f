from functools import partial

import numpy as np
import pytest
from studies import running
from studies.running import assert_near, assert_near_theory, values

run = partial(running.run, "ser_coverage", measures={"within_band": {"ratio": ["hits", "points"]}})
# Coverage falls short of its limit by about 0.3/n overall, and more in the outer strips.
N, ALLOWANCE = 5000, 0.0005


@pytest.mark.parametrize(
    ("errors", "k", "limit"),
    [("normal", 1, 0.6827), ("normal", 2, 0.9545), ("laplace", 1, 0.7569), ("uniform", 1, 0.5774)],
)
def test_every_strip_holds_the_errors_share(tmp_path, errors, k, limit):
    methods = {"overall": {"k": k}, "in_strips": {"k": k}}
    results = run(tmp_path, replications=2000, data={"n": N, "errors": errors}, methods=methods)
    assert len(values(results, "within_band")) == 11
    assert_near(results, "within_band", limit, ALLOWANCE)
    assert_near_theory(results, "within_band", ALLOWANCE)


def test_coverage_in_a_sample_of_100(tmp_path):
    results = run(tmp_path, replications=20_000, data={"n": 100}, methods={"overall": None})
    assert_near(results, "within_band", 0.680, 0.0005)  # Known to three decimals.


@pytest.mark.parametrize("shape", ["fan", "curve"])
def test_the_overall_share_hides_strips_that_differ(tmp_path, shape):
    methods = dict.fromkeys(["overall", "in_strips", "strip_profile"])
    results = run(tmp_path, replications=1000, data={"n": N, "shape": shape}, methods=methods)
    assert 0.65 < values(results, "within_band", method="overall") < 0.75
    assert np.ptp(values(results, "within_band", method="in_strips")) > 0.3
    for name in ("within_band", "sd_over_ser", "regression_line_miss", "sd_line_miss"):
        assert_near_theory(results, name, 0.002)  # Strips of 500 points.


def test_the_sd_line_misses_the_outer_strips_and_the_regression_line_does_not(tmp_path):
    methods = {"strip_profile": None}
    results = run(tmp_path, replications=1000, data={"n": N}, methods=methods, measures={})
    assert_near(results, "regression_line_miss", 0)
    # (1 − r) times the mean of the top tenth of a normal distribution.
    assert_near(results, "sd_line_miss", 0.5 * 1.7550, ALLOWANCE, strip=10)
    assert_near(results, "sd_over_ser", 1, 0.002)  # An SD of 500 points is 0.0015 too low.


def test_a_new_point_is_covered_less_often(tmp_path):
    data = {"design": "even", "n": [10, 30], "new_at": [0, 1, 2]}
    methods = {"new_point": None}
    results = run(tmp_path, replications=100_000, data=data, methods=methods, measures={})
    assert_near(results, "new_point_covered", 0.537, 0.0005, n=10, new_at=1)
    assert_near_theory(results, "new_point_covered")


def test_the_british_women_are_resampled(tmp_path):
    methods = {"overall": None, "strip_profile": {"strips": 11}}
    data = {"shape": "british_women", "n": 20_000}
    results = run(tmp_path, replications=300, data=data, methods=methods)
    # Whole cells of the table lie near the band's edge, so at n = 20,000 the share still drifts.
    assert_near(results, "within_band", 0.733, 0.005)
    assert_near(results, "average_y", 140.484, strip=7)


def test_an_empty_strip_is_no_failure(tmp_path):
    methods = dict.fromkeys(["in_strips", "strip_profile"])
    rows = run(tmp_path, replications=50, data={"n": 5}, methods=methods).replications
    assert (rows["points"] == 0).any()
    assert rows["failure"].isna().all()


def test_a_sample_with_constant_x_fails_alone(tmp_path):
    (tmp_path / "pairs.csv").write_text("x,y\n0,1\n0,2\n1,4\n1,7\n")
    data = {"table": "pairs.csv", "n": 5}
    results = run(tmp_path, replications=4000, data=data, methods={"overall": None})
    rows = results.replications
    failed = rows["failure"].notna()
    assert_near(results, "failure_rate", 2 / 2**5)
    assert rows["failure"][failed].str.contains("x is constant").all()
    assert (rows["points"][~failed] == 5).all()
    for replication in range(40):
        assert failed[replication] == (np.ptp(results.dataset(replication).x) == 0)
