"""Each kernel fills `out` from the caller's NumPy generator, shifting and scaling as it goes."""

from numpy.random import Generator

from mcstudy.regression.datasets import Array
from mcstudy.regression.kernels import kernel


@kernel
def normal(rng: Generator, out: Array, centre: float, scale: float) -> None:
    for i in range(out.size):
        out[i] = centre + scale * rng.standard_normal()


@kernel
def laplace(rng: Generator, out: Array, centre: float, scale: float) -> None:
    for i in range(out.size):
        out[i] = centre + scale * (rng.standard_exponential() - rng.standard_exponential())


@kernel
def uniform(rng: Generator, out: Array, low: float, width: float) -> None:
    for i in range(out.size):
        out[i] = low + width * rng.random()


@kernel
def student(rng: Generator, out: Array, centre: float, scale: float, df: float) -> None:
    for i in range(out.size):
        out[i] = centre + scale * rng.standard_t(df)


@kernel
def cauchy(rng: Generator, out: Array, centre: float, scale: float) -> None:
    for i in range(out.size):
        out[i] = centre + scale * rng.standard_normal() / rng.standard_normal()


@kernel
def contaminated(
    rng: Generator, out: Array, centre: float, scale: float, share: float, inflation: float
) -> None:
    for i in range(out.size):
        out[i] = scale * (inflation if rng.random() < share else 1.0)
    for i in range(out.size):
        out[i] = centre + out[i] * rng.standard_normal()


@kernel
def sum_of_uniforms(rng: Generator, out: Array, low: float, width: float, terms: int) -> None:
    for i in range(out.size):
        total = 0.0
        for _ in range(terms):
            total += rng.random()
        out[i] = low + width * total
