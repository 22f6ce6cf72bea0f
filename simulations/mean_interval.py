"""A minimal study to copy: how well do two intervals for a mean hold their level?"""

import numpy as np

import mcstudy as mc


# Draws one dataset. Its arguments after rng are the data parameters, which a config can sweep.
def generate(rng: np.random.Generator, n: int = 30, sd: float = 1.0) -> np.ndarray:
    """n normal values with mean 0."""
    return rng.normal(0.0, sd, n)


# Optional. It may take data parameters by name.
def truth() -> float:
    """The population mean, 0."""
    return 0.0


# A method gets what generate returned, and returns named numbers. The names estimate, se and df
# give bias, coverage and more. Any other number is averaged.
@mc.method
def sample_mean(x: np.ndarray) -> dict:
    """The mean, with Student's interval."""
    return {"estimate": x.mean(), "se": x.std(ddof=1) / np.sqrt(x.size), "df": x.size - 1}


# Further arguments are the method's options, which a config can sweep too.
@mc.method
def trimmed_mean(x: np.ndarray, share: float = 0.1) -> dict:
    """The mean without a share of each tail, with the interval of Tukey and McLaughlin."""
    ordered, cut = np.sort(x), int(share * x.size)
    kept = ordered[cut : x.size - cut]
    winsorized = ordered.clip(kept[0], kept[-1])
    se = winsorized.std(ddof=1) * np.sqrt(x.size) / kept.size
    return {"estimate": kept.mean(), "se": se, "df": kept.size - 1}
