"""Means and covariances gathered chunk by chunk, and the delta method."""

import inspect
from functools import cache
from typing import Any

import numpy as np

from mcstudy.measures.definition import Measure

# With fewer, it is no surprise that one replication carries most of a sum.
_DOMINANCE_FROM = 30


class Moments:
    def __init__(self) -> None:
        self.count: Any = 0
        self._means: Any = 0.0
        self._products: Any = 0.0
        self._largest: Any = -np.inf
        self._smallest: Any = np.inf

    def add(self, terms: list[np.ndarray], valid: np.ndarray | None) -> None:
        count = np.full(terms[0].shape[:-1], terms[0].shape[-1]) if valid is None else valid.sum(-1)
        if valid is not None:
            terms = [np.where(valid, term, 0.0) for term in terms]
        means = np.array([term.sum(-1) for term in terms]) / np.maximum(count, 1)
        centred = [term - mean[..., None] for term, mean in zip(terms, means, strict=True)]
        if valid is not None:
            centred = [np.where(valid, term, 0.0) for term in centred]
        products = np.empty((len(terms), *means.shape))
        for i, j in zip(*np.triu_indices(len(terms)), strict=True):
            products[i, j] = products[j, i] = np.einsum("...r,...r->...", centred[i], centred[j])
        if len(terms) == 1:
            self._largest = np.maximum(self._largest, terms[0].max(-1))
            self._smallest = np.minimum(self._smallest, terms[0].min(-1))
        # The pairwise update of Chan, Golub and LeVeque.
        weight = count / np.maximum(self.count + count, 1)
        shift = means - self._means
        self._products = self._products + products + shift[:, None] * shift * (self.count * weight)
        is_finite = np.isfinite(self._means)
        self._means = np.where(is_finite, self._means + shift * weight, self._means + means)
        self.count = self.count + count

    def estimate(self, measure: Measure, assume_normal: bool) -> tuple[np.ndarray, np.ndarray]:
        n, means = self.count, self._means
        covariance = self._products / (n if measure.is_share else n - 1)
        value = _apply(measure, means, n)
        if assume_normal and measure.normal_mcse:
            return value, measure.normal_mcse(value, means, covariance, n)
        if measure.value is None:
            return value, np.sqrt(covariance[0, 0] / n)
        gradient = np.array(
            [_slope(measure, means, n, i, covariance[i, i]) for i in range(len(means))]
        )
        parts = gradient[:, None] * gradient * covariance
        total = parts.sum((0, 1))
        # The terms cancel exactly when a method is compared with itself.
        return value, np.sqrt(np.where(total < 1e-11 * np.trace(parts), 0.0, total) / n)

    def is_dominated(self) -> np.ndarray:
        """Where a single term is never negative and one replication carries most of its sum."""
        carries_most = self._largest > 0.5 * self._means[0] * self.count
        is_count = self._largest == 1
        return carries_most & ~is_count & (self._smallest >= 0) & (self.count >= _DOMINANCE_FROM)


def _slope(measure: Measure, means: np.ndarray, n: Any, term: int, variance: Any) -> np.ndarray:
    step = np.zeros_like(means)
    step[term] = 1e-3 * np.sqrt(variance / n) + 1e-9 * abs(means[term])
    change = _apply(measure, means + step, n) - _apply(measure, means - step, n)
    return np.where(variance == 0, 0.0, change / (2 * step[term]))


def _apply(measure: Measure, means: np.ndarray, n: Any) -> np.ndarray:
    if measure.value is None:
        return means[0]
    return measure.value(*means, n=n) if _takes_count(measure.value) else measure.value(*means)


@cache
def _takes_count(function: Any) -> bool:
    return inspect.isfunction(function) and "n" in inspect.signature(function).parameters
