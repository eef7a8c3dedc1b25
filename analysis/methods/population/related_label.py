"""The other label that a decoded label follows most closely, as choice follows the stimulus."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...features.labels import is_continuous
from ...features.selection import Selection
from ...stats.permutation import ALPHA

_WEAKEST = 0.1  # Cramér's V
_TRIALS_PER_QUANTILE, _FEWEST_QUANTILES, _MOST_QUANTILES = 30, 4, 12


@dataclass(frozen=True, eq=False)
class RelatedLabel:
    name: str
    codes: np.ndarray  # [trial]: its value, or the quantile of a measurement; a missing value counts as one
    strength: float  # Cramér's V


def find_related_label(selection: Selection, codes: np.ndarray, skip: Collection[str]) -> RelatedLabel | None:
    """The label that is most strongly associated with some classes, and is no mere recoding of them.

    Parameters
    ----------
    selection : Selection
        The trials.
    codes : int array [trial]
        Their classes.
    skip : collection of str
        Columns that are not considered.

    Returns
    -------
    RelatedLabel or None
        None if no association passes a chi-squared test, corrected over the labels.

    References
    ----------
    Bergsma (2013), Journal of the Korean Statistical Society 42, 323–328, for Cramér's V without bias.
    """
    session, related = selection.session, []
    names = [name for name in session.labels if name not in skip]
    for name in names:
        ranks = session.coded(name)[1][selection.rows]
        known, is_measured = ranks >= 0, is_continuous(session.trials[name])
        if not known.any() or _recodes(codes[known], ranks[known], is_measured):
            continue
        levels = np.unique(_quantiles(ranks) if is_measured else ranks, return_inverse=True)[1]
        strength, p = _association(codes, levels)
        if strength >= _WEAKEST and p <= ALPHA / len(names):
            related.append(RelatedLabel(name, levels, strength))
    return max(related, key=lambda label: label.strength, default=None)


def _recodes(codes: np.ndarray, ranks: np.ndarray, is_measured: bool) -> bool:
    """Whether one label fixes the other. A measurement does if the classes are stretches of it."""
    if is_measured:
        return np.count_nonzero(np.diff(codes[np.lexsort((codes, ranks))])) <= codes.max() + 1
    pairs = len(np.unique(ranks * (codes.max() + 1) + codes))
    return pairs in (len(np.unique(codes)), len(np.unique(ranks)))


def _quantiles(ranks: np.ndarray) -> np.ndarray:
    count = np.clip(len(ranks) // _TRIALS_PER_QUANTILE, _FEWEST_QUANTILES, _MOST_QUANTILES)
    quantiles = pd.qcut(np.where(ranks >= 0, ranks, np.nan), int(count), labels=False, duplicates="drop")
    return np.nan_to_num(quantiles, nan=-1)


def _association(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Cramér's V, corrected for its bias, and the p of Pearson's chi-squared test."""
    from scipy.special import chdtrc

    trials, rows, columns = len(first), first.max() + 1, second.max() + 1
    table = np.bincount(first * columns + second, minlength=rows * columns).reshape(rows, columns)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / trials
    chi_squared, freedom = ((table - expected) ** 2 / expected).sum(), (rows - 1) * (columns - 1)
    size = min(each - (each - 1) ** 2 / (trials - 1) for each in (rows, columns))
    if size <= 1:
        return 0.0, 1.0
    excess = max(chi_squared / trials - freedom / (trials - 1), 0)
    return float(np.sqrt(excess / (size - 1))), float(chdtrc(freedom, chi_squared))
