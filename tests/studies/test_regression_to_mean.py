from functools import partial

import numpy as np
import pytest
from studies import running
from studies.running import assert_near, assert_near_theory, values

from mcstudy import regression as reg

run = partial(running.run, "regression_to_mean")
WON_BACK = {"won_back": {"ratio": ["recovered", "distance"]}}


def test_the_lowest_gain_only_if_the_test_that_selects_them_has_noise(tmp_path):
    methods = {
        "selected_group": {"test": ["pre", "post"], "tail": ["lowest", "highest"]},
        "change_line": None,
    }
    results = run(
        tmp_path, replications=20_000, data={"model": ["ability", "literal"]}, methods=methods
    )
    assert_near(results, "gain", 4.6372, model="ability", test="pre", tail="lowest")
    assert_near(results, "gain", -4.6372, model="ability", test="pre", tail="highest")
    assert_near(results, "gain", 0, model="literal", test="pre")
    assert_near(results, "gain", -4.6372, model="literal", test="post", tail="lowest")
    assert_near_theory(results, "gain")
    # At n = 500, r is biased by r(1 − r²)/2n, which is under 0.0004.
    assert_near(results, "correlation", 0.7191, 0.0004, model="ability")
    assert_near(results, "correlation", 0.8480, 0.0004, model="literal")
    assert_near(results, "change_slope", -25 / 89, model="ability")
    assert_near(results, "change_intercept", 70 * 25 / 89, model="ability")
    assert_near(results, "change_slope", 0, model="literal")


def test_the_gain_in_a_large_class(tmp_path):
    results = run(tmp_path, replications=1000, data={"n": 50_000}, methods={"selected_group": None})
    assert_near(results, "gain", 4.6507, 0.0002)  # 0.0135 at n = 500, and falling as 1/n.


def test_a_small_share_of_a_small_class_is_one_student(tmp_path):
    methods = {"selected_group": {"share": 0.01}}
    results = run(tmp_path, replications=4000, data={"n": 2}, methods=methods)
    assert_near(results, "gain", 25 / np.sqrt(89 * np.pi))


def test_long_tails_leave_the_extremes_little_to_win_back(tmp_path):
    results = run(
        tmp_path,
        replications=200,
        data={"n": 50_000, "ability": ["normal", "t"]},
        methods={"standard_units": {"share": [0.1, 0.01, 0.001]}},
        measures=WON_BACK,
    )
    # The limits are known to the nearest per cent, which outweighs the effect of n = 50,000.
    assert_near(results, "won_back", 0.28, 0.005, ability="normal")
    for share, won_back in {0.1: 0.30, 0.01: 0.10, 0.001: 0.02}.items():
        assert_near(results, "won_back", won_back, 0.005, ability="t", share=share)
    assert_near_theory(results, "won_back", 0.002)


def test_only_a_control_group_escapes_the_regression_fallacy(tmp_path):
    methods = dict.fromkeys(["paired_test", "control_group", "ancova"])
    results = run(tmp_path, replications=20_000, methods=methods)
    assert values(results, "rejection", method="paired_test") > 0.99
    assert_near(results, "bias", 4.6372, method="paired_test")
    for method in ("control_group", "ancova"):
        assert_near(results, "bias", 0, method=method)
        assert_near(results, "rejection", 0.05, method=method)


@pytest.mark.parametrize(
    ("average", "sd", "shift", "r"), [(100, 15, 0, 0.8), (68, 2.7, 1, 0.5)], ids=["iq", "sons"]
)
def test_bivariate_scores_regress_by_one_minus_r(tmp_path, average, sd, shift, r):
    data = {"model": "bivariate", "average": average, "sd": sd, "shift": shift, "r": r}
    results = run(tmp_path, replications=4000, data=data, methods={"selected_group": None})
    sds_below_average = 4.6372 / (25 / np.sqrt(89))
    assert_near(results, "gain", shift + (1 - r) * sd * sds_below_average)


def test_real_tables_are_resampled(tmp_path):
    data = {"model": ["galton", "british_women"], "n": 2000}
    methods = dict.fromkeys(["selected_group", "standard_units"])
    results = run(tmp_path, replications=1000, data=data, methods=methods, measures=WON_BACK)
    assert_near_theory(results, "won_back", 0.001)
    assert_near(results, "correlation", 0.45876, 0.0002, model="galton")  # n = 2,000
    assert_near(results, "correlation", 0.32189, 0.0002, model="british_women")


def test_a_users_table_is_resampled_as_it_stands(tmp_path):
    galton = reg.population("galton")
    data = {"table": "heights.csv", "columns": "Before, After, People", "n": 2000}
    for sign in (1, -1):
        rows = np.c_[galton.weights, galton.x, sign * galton.y]
        np.savetxt(
            tmp_path / "heights.csv", rows, "%g", ";", header="people;before;after", comments=""
        )
        results = run(tmp_path, replications=500, data=data, methods={"selected_group": None})
        assert_near(results, "correlation", sign * 0.45876, 0.0002)
        assert_near_theory(results, "correlation", 0.0002)
