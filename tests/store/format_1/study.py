"""Uses every kind of stream and of stored value. Editing its code would orphan the stored run."""

import warnings

import numpy as np

import mcstudy as mc


@mc.batched
def generate(rng, size, n: int = 3, sd: float = 1.0):
    return rng.normal(0.0, sd, (size, n)) + rng.random((size, 1))


def truth():
    return 0.5


@mc.method
def fragile(x, rng, noise: float = 0.1):
    if x[0] > 1.5:
        raise ValueError("too big")
    if x[0] < 0:
        warnings.warn("négatif", stacklevel=1)
    return {"estimate": x.mean() + noise * rng.random(), "legacy": np.random.random()}


@mc.method(by="end")
@mc.batched
def ends(x):
    return {"end": ["first", "last"], "estimate": x[:, [0, -1]]}
