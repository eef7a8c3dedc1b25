"""The permutation tests of each unit's selectivity, and of how many units are selective."""

from dataclasses import dataclass

import numpy as np

from ...stats.permutation import ALPHA, TIE, permutation_p
from ...work import checkpoint, chunks
from .model import Design

BELOW = 1 - 1e-4  # equal statistics differ by less than this factor in single precision
_BATCH_VALUES = 2_000_000


def label_statistics(values: np.ndarray, design: Design, codes: np.ndarray) -> np.ndarray:
    """The share of each column that each arrangement of the labels explains, times the trials less one.

    For ranks with no strata, this is the Kruskal–Wallis statistic. All arrangements are one matrix product.

    Parameters
    ----------
    values : array [trial, column]
        Ranks or residuals, free of the design's strata and covariates.
    design : Design
    codes : int array [arrangement, trial]

    Returns
    -------
    float32 array [arrangement, column]
    """
    values = np.asarray(values, np.float32)
    squares, statistics = np.einsum("tc,tc->c", values, values), []
    for batch in chunks(len(codes), _BATCH_VALUES // (design.classes * max(values.shape))):
        checkpoint()
        basis = design.label_basis(codes[batch]).astype(np.float32)
        parts = (basis.reshape(-1, len(values)) @ values).reshape(*basis.shape[:2], -1)
        statistics.append(np.einsum("adc,adc->ac", parts, parts))
    return np.asarray(
        np.concatenate(statistics) * ((len(values) - 1) / np.where(squares > 1e-9, squares, np.inf))
    )


@dataclass(frozen=True, eq=False)
class UnitTests:
    """`statistics` is [null, arrangement, unit, window]. Each null's first arrangement is the real one."""

    statistics: np.ndarray

    def p(self) -> np.ndarray:
        """[unit, window]: corrected over a unit's windows; the larger of the nulls'."""
        maxima = self.statistics[:, 1:].max(axis=3, keepdims=True)
        reached = (maxima >= BELOW * self.statistics[0, 0]).sum(axis=1).max(axis=0)
        return np.asarray((1 + reached) / self.statistics.shape[1])

    def passing(self) -> np.ndarray:
        """bool [null, arrangement, unit, window + 1]: where p ≤ 0.05, and last whether in any window.

        A permutation is judged as the real labels are: against the other arrangements of its own null, and
        against the permutations of the other null.
        """
        maxima = self.statistics.max(axis=3, keepdims=True)
        allowed = int(ALPHA * maxima.shape[1] + TIE)
        own = np.sort(maxima, axis=1)[:, -allowed - 1]
        other = np.sort(maxima[::-1, 1:], axis=1)[:, -allowed] if allowed and len(maxima) > 1 else own
        needed = np.maximum(own, other)[:, None] / BELOW
        return np.concatenate([self.statistics > needed, maxima > needed], axis=3)


def excess_p(counts: np.ndarray) -> np.ndarray:
    """p that more units pass than by chance, corrected over all the counts of one arrangement.

    `counts` is [null, arrangement, ...], with the real labels first. Each count is standardised over the
    arrangements, with 1 added to its variance so that a lone unit does not set the maximum.
    """
    scores = (counts - counts.mean(axis=1, keepdims=True)) / np.sqrt(counts.var(axis=1, keepdims=True) + 1)
    by_null = [permutation_p(own[0], own[1:].reshape(len(own) - 1, -1).max(axis=1)) for own in scores]
    return np.asarray(np.max(by_null, axis=0))
