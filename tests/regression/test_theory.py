"""The distributions, and the theory that reports set beside simulated values."""

from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose
from regression.truth import shown
from scipy import integrate, stats

from mcstudy import regression as reg

NAMES = get_args(reg.DistributionName)


@pytest.mark.parametrize("name", NAMES)
def test_draws_follow_the_distribution_function(name):
    errors = reg.distribution(name)
    draws = errors.draw(np.random.default_rng(1), (100, 500), scale=3, centre=7)
    assert stats.kstest((draws.ravel() - 7) / 3, errors.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("errors", "peer"),
    [
        (reg.distribution("normal"), stats.norm()),
        (reg.distribution("laplace"), stats.laplace(scale=0.5**0.5)),
        (reg.distribution("uniform"), stats.uniform(-(3**0.5), 12**0.5)),
        (reg.distribution("t", df=5), stats.t(5, scale=0.6**0.5)),
        (reg.distribution("t", df=2), stats.t(2)),
        (reg.distribution("cauchy"), stats.cauchy()),
        (reg.distribution("contaminated", contamination=1, inflation=3), stats.norm(scale=3)),
        (reg.distribution("small_effects", effects=2), stats.triang(0.5, -(6**0.5), 24**0.5)),
    ],
)
def test_a_distribution_matches_scipys(errors, peer):
    x = np.linspace(-4, 4, 33)
    assert_allclose(errors.density(x), peer.pdf(x), atol=1e-12)
    assert_allclose(errors.cdf(x), peer.cdf(x), atol=1e-12)
    assert errors.variance == pytest.approx(np.nan_to_num(peer.var(), nan=np.inf, posinf=np.inf))


@pytest.mark.parametrize("name", ["contaminated", "small_effects"])
def test_a_density_has_the_stated_variance(name):
    errors, x = reg.distribution(name), np.linspace(-90, 90, 20_001)
    assert integrate.simpson(x**2 * errors.density(x), x=x) == pytest.approx(errors.variance)


@pytest.mark.parametrize(
    ("name", "k", "share"),
    [
        ("normal", 1, "0.6827"),
        ("normal", 2, "0.9545"),
        ("laplace", 1, "0.7569"),
        ("uniform", 1, "0.5774"),
    ],
)
def test_the_share_within_k_sds(name, k, share):
    assert 2 * reg.distribution(name).cdf(k) - 1 == shown(share)


@pytest.mark.parametrize(
    ("name", "loss", "ratio"),
    [
        ("normal", "absolute", "0.637"),
        ("normal", "huber", "0.950"),
        ("laplace", "absolute", "2.000000"),
        ("contaminated", "absolute", "5.746"),
    ],
)
def test_large_sample_variance_ratios(name, loss, ratio):
    squared, own = (reg.theory.slope_variance(reg.distribution(name), x) for x in ("squared", loss))
    assert squared / own == shown(ratio)


def test_the_gain_of_the_lowest_tenth():
    gain_per_sd = 25 / 89 * np.sqrt(89)
    assert -gain_per_sd * reg.theory.expected_lowest(50, 500) == shown("4.6372")
    assert -gain_per_sd * reg.theory.expected_lowest(20_000, 200_000) == shown("4.6507")
    assert reg.theory.expected_lowest(1, 2) == pytest.approx(-1 / np.sqrt(np.pi))


@pytest.mark.parametrize(("share", "long_tailed"), [(0.1, "0.30"), (0.01, "0.10"), (0.001, "0.02")])
def test_the_share_won_back(share, long_tailed):
    assert reg.theory.share_won_back(reg.distribution("t"), 5 / 8, share) == shown(long_tailed)
    assert reg.theory.share_won_back(reg.NORMAL, 5 / 8, share) == pytest.approx(25 / 89, rel=1e-4)


def test_a_new_point_at_the_edge_of_ten():
    assert reg.theory.new_point_coverage(np.arange(10.0), 9) == shown("0.537")
