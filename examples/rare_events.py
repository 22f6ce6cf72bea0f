"""Logistic regression with few events, where maximum likelihood may have no solution."""

import numpy as np
import statsmodels.api as sm
from scipy.special import expit

import mcstudy as mc


def generate(rng, n: int = 100, risk: float = 0.1, log_odds_ratio: float = 1.0):
    """A binary outcome, with a binary exposure and a normal covariate."""
    exposed, age = rng.random(n) < 0.3, rng.normal(size=n)
    log_odds = np.log(risk / (1 - risk)) + log_odds_ratio * exposed + 0.5 * age
    design = np.column_stack([np.ones(n), exposed, age])
    return design, (rng.random(n) < expit(log_odds)).astype(float)


def truth(log_odds_ratio):
    """The exposure's log odds ratio."""
    return log_odds_ratio


@mc.method
def maximum_likelihood(data):
    """Newton's method, with a Wald interval."""
    design, outcome = data
    fit = sm.Logit(outcome, design).fit(disp=False)
    if not fit.mle_retvals["converged"]:
        return {"failure": "did not converge"}
    return {"estimate": fit.params[1], "se": fit.bse[1]}


@mc.method
def penalized(data, strength: float = 1.0):
    """A log-F prior on each slope, imposed by a made-up record that is half an event."""
    design, outcome = data
    fit = sm.GLM(
        np.append(outcome, [0.5, 0.5]),
        np.vstack([design, np.eye(3)[1:]]),
        sm.families.Binomial(),
        var_weights=np.append(np.ones(outcome.size), [strength, strength]),
    ).fit()
    return {"estimate": fit.params[1], "se": fit.bse[1]}
