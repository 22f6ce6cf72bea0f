"""The five statistics, strips, selection and the shipped tables."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from regression.truth import shown
from scipy import stats

from mcstudy import regression as reg


def test_the_lectures_examples():
    women = reg.FiveStatistics(63, 2.7, 132, 22.5, 0.32)
    assert (women.predict(66), women.regression_line.slope) == (shown("140.0"), shown("2.667"))
    smokers = reg.FiveStatistics(17, 8, 129, 7, 0.64)
    assert list(smokers.predict([20, 30])) == [shown("130.68"), shown("136.28")]
    assert smokers.ser == shown("5.379")
    income = reg.FiveStatistics(13, 1.5, 46, 10, 0.45)
    assert (income.predict(16), income.ser) == (pytest.approx(55), shown("8.930"))
    assert income.band(16) == (shown("46.070"), shown("63.930"))


def test_british_women():
    women = reg.population("british_women")
    five, fit = women.statistics, reg.least_squares(women.x, women.y, women.weights)
    assert women.weights.sum() == 4995
    assert (five.mean_x, five.mean_y) == (shown("63.058"), shown("132.818"))
    assert (five.sd_x, five.sd_y, five.r) == (shown("2.6925"), shown("22.527"), shown("0.32189"))
    assert (five.ser, fit.ser) == (shown("21.328"), shown("21.328"))
    assert reg.strips(fit, []).coverage[0] == shown("0.733")
    assert reg.strips(fit, [65, 67]).mean_y[1] == shown("140.484")


def test_galton():
    galton = reg.population("galton")
    five = galton.statistics
    assert galton.weights.sum() == 928
    assert (five.mean_x, five.mean_y) == (shown("68.308"), shown("68.088"))
    assert (five.sd_x, five.sd_y, five.r) == (shown("1.7864"), shown("2.5166"), shown("0.45876"))
    assert five.regression_line == (shown("23.9415"), shown("0.64629"))
    assert five.ser == shown("2.2361")


@pytest.mark.skipif("MCSTUDY_REFERENCE" not in os.environ, reason="needs the reference data")
@pytest.mark.parametrize("file", ["galton_1886.csv", "british_women_1951.csv"])
def test_a_shipped_table_is_the_reference_table(file):
    shipped = reg.population(file.rpartition("_")[0])
    reference = pd.read_csv(Path(os.environ["MCSTUDY_REFERENCE"]) / file)
    assert_array_equal(np.c_[shipped.x, shipped.y, shipped.weights], reference)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.integers(0, 2**32), st.integers(3, 50), st.floats(-3, 3), st.sampled_from([0, 1e6]))
def test_the_distances_to_both_lines_follow_from_r(seed, n, slope, centre):
    rng = np.random.default_rng(seed)
    x, weights = rng.normal(centre, 2, n), rng.uniform(0.1, 3, n)
    y = slope * x + rng.normal(size=n)
    five = reg.five_statistics(x, y, weights)
    (var_x, covariance), (_, var_y) = np.cov(x, y, aweights=weights, ddof=0)
    expected = [var_x**0.5, var_y**0.5, covariance / np.sqrt(var_x * var_y)]
    assert_allclose([five.sd_x, five.sd_y, five.r], expected, atol=1e-9)
    for line, distance in [(five.regression_line, five.ser), (five.sd_line, five.sd_line_rms)]:
        mean_square = np.average((y - line.predict(x)) ** 2, weights=weights)
        assert distance == pytest.approx(mean_square**0.5, abs=1e-8)


def test_strips_match_a_group_by():
    rng = np.random.default_rng(1)
    x, y = rng.integers(0, 9, (3, 200)), rng.normal(size=(3, 200))
    edges = [2, 4.2, 4.8, 7]
    cut = reg.strips(reg.least_squares(x, y), edges, k=1.5)
    for row in range(3):
        residuals = y[row] - np.polyval(np.polyfit(x[row], y[row], 1), x[row])
        points = pd.DataFrame({"x": x[row], "y": y[row], "residual": residuals})
        points["hit"] = np.abs(residuals) <= 1.5 * residuals.std()
        groups = points.groupby(np.digitize(x[row], edges))
        means = groups.mean().reindex(range(5))
        assert_array_equal(cut.points[row], groups.size().reindex(range(5), fill_value=0))
        found = [cut.mean_x, cut.mean_y, cut.mean_residual, cut.coverage]
        assert_allclose([values[row] for values in found], means.T)
        assert_allclose(cut.sd[row], groups["residual"].std(ddof=0).reindex(range(5)))


def test_points_on_the_bands_edge_are_inside_it():
    fit = reg.least_squares([0, 0, 1, 1], [0.1, 0.3, 0.7, 0.9])
    assert reg.strips(fit, []).coverage[0] == 1


def test_strip_edges_share_the_points_out_and_keep_ties_together():
    assert_array_equal(reg.strip_edges(np.arange(100), 4), [24.5, 49.5, 74.5])
    assert_array_equal(reg.strip_edges([1, 1, 1, 2, 4], 10), [1.5, 3])
    assert_array_equal(reg.strip_edges([1, 2, 3, 4], 2, weights=[3, 1, 1, 1]), [1.5])


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.integers(0, 2**32), st.integers(1, 60), st.sampled_from([2, 10, 10**9]), st.data())
def test_lowest_agrees_with_a_stable_sort(seed, n, distinct, data):
    rng, count = np.random.default_rng(seed), data.draw(st.integers(1, n))
    scores = np.where(rng.random((4, n)) < 0.1, np.nan, rng.integers(distinct, size=(4, n)))
    expected = np.sort(np.argsort(scores, kind="stable")[:, :count])
    assert_array_equal(reg.lowest(scores, count), expected)
    (chosen,) = reg.among_lowest(scores, count / n, -scores)
    assert_array_equal(chosen, np.take_along_axis(-scores, expected, -1))


@pytest.mark.parametrize("weights", [[1, 0, 3, 6], [0.1, 0, 0.3, 0.6]])
def test_a_population_is_resampled_in_pairs_by_weight(weights):
    table = pd.DataFrame({"a": [0, 1, 2, 3], "b": [5, 6, 7, 8], "count": weights})
    population = reg.Population.from_table(table, "a", "b", "count")
    x, y = population.draw(np.random.default_rng(1), 10_000)
    assert_array_equal(y, x + 5)
    counts = np.bincount(x.astype(int))
    assert counts[1] == 0
    assert stats.chisquare(counts[[0, 2, 3]], [1000, 3000, 6000]).pvalue > 1e-3


def test_a_populations_incomplete_rows_are_counted_aloud():
    population = reg.Population.from_table(pd.DataFrame({"x": [1, 2, 3], "y": [1, None, 4]}))
    assert (list(population.x), population.dropped) == ([1, 3], 1)
    with pytest.warns(UserWarning, match="missing values: 1"):
        population.draw(np.random.default_rng(1), 5)
