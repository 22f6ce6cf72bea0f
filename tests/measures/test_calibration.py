"""Is each MCSE the real spread of its value, over many independent runs?"""

import numpy as np
import pandas as pd
import pytest
from measures.plain import NOISE, draw, long_table, of_method, summarize, values

RUNS, REPLICATIONS = 1000, 2000


def calibration(summary, true_values):
    rows = of_method(summary)
    holds = (rows["value"] - rows.index.map(true_values)).abs() <= 2 * rows["mcse"]
    runs = rows.assign(holds=holds).groupby("measure")
    ratio = runs["mcse"].mean() / runs["value"].std()
    return pd.DataFrame({"ratio": ratio, "holds": runs["holds"].mean()}).loc[list(true_values)]


def many_runs(new, old):
    rows = long_table(new, old)
    rows["run"], rows["replication"] = np.divmod(rows["replication"], REPLICATIONS)
    return rows


def assert_calibrated(found):
    print(found.round(3))
    assert found["ratio"].between(0.85, 1.15).all() and (found["holds"] >= 0.9).all(), found


@pytest.mark.parametrize("noise", NOISE)
def test_every_measure_is_calibrated(noise):
    true_values = values(*draw(1, 3_000_000, noise))
    summary = summarize(many_runs(*draw(2, RUNS * REPLICATIONS, noise)), by="run")
    assert set(summary["measure"]) == set(true_values)
    del true_values["failure_rate"]
    assert_calibrated(calibration(summary, true_values))


def test_failure_rates_and_complete_cases_are_calibrated():
    def failing(seed, size):
        new, old = draw(seed, size, "skewed")
        fails = new[1] > 1.05, old[0] > 4.5
        return new, old, fails

    new, old, fails = failing(1, 2_000_000)
    complete = ~(fails[0] | fails[1])
    kept = values(*([column[complete] for column in method] for method in (new, old)))
    true_values = {f"{name}_complete_case": v for name, v in kept.items() if name != "failure_rate"}
    true_values["failure_rate"] = fails[0].mean()

    new, old, fails = failing(2, RUNS * REPLICATIONS)
    new[0][fails[0]] = old[0][fails[1]] = np.nan
    assert_calibrated(calibration(summarize(many_runs(new, old), by="run"), true_values))


def test_the_normal_formula_is_too_small_for_contaminated_estimates():
    rows = many_runs(*draw(3, 200 * REPLICATIONS, "contaminated"))
    found = of_method(summarize(rows, by="run", mcse="normal")).loc["empirical_se"]
    assert found["mcse"].mean() < 0.5 * found["value"].std()
