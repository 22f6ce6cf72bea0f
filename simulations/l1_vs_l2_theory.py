"""Least squares against least absolute deviations: the true line, and the formulas."""

import numpy as np

from mcstudy import regression as reg

INTERCEPT = 1.0
SLOPE = 2.0
X_RANGE = 10.0
LOSSES: dict[str, reg.Loss] = {"least_squares": "squared", "lad": "absolute", "huber": "huber"}


def theory(errors: str, error_df: float, outliers: float) -> dict | None:
    """Symmetric errors that have a mean leave every one of the methods unbiased."""
    has_mean = errors != "cauchy" and (errors != "t" or error_df > 1)
    return {"bias": 0.0} if has_mean and not outliers else None


def asymptotic_theory(
    method: str,
    reference: str | None,
    n: int,
    error_form: tuple,
    scale: float,
    outliers: float,
    tuning: float = 1.345,
    assumed: str = "t",
) -> dict | None:
    """The slope's standard error, and the reference method's variance over this method's."""
    if method == "maximum_likelihood":
        method = {"normal": "least_squares", "laplace": "lad"}.get(assumed, method)
    if outliers or method not in LOSSES:
        return None
    errors = reg.distribution(*error_form)
    variance = reg.theory.slope_variance(errors, LOSSES[method], tuning)
    limits = {"empirical_se": scale * np.sqrt(variance / (n * X_RANGE**2 / 12))}
    if reference in ("least_squares", "lad"):  # The others' variances depend on their options.
        limits["efficiency"] = reg.theory.slope_variance(errors, LOSSES[reference]) / variance
    return {name: limit for name, limit in limits.items() if np.isfinite(limit)}
