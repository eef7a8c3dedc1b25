"""The test of an atlas: the mean of each session's k-th permutation, standardised, and its maximum."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...stats.permutation import ALPHA, critical_value, permutation_p

Row = tuple[str, str, str]  # label, group of units, condition
_NO_SPREAD = 1e-6  # permutations are scored in single precision
_TIE = 1e-4


@dataclass(frozen=True)
class Tested:
    """One row's test. Arrays are [window]."""

    p: np.ndarray
    threshold: np.ndarray  # the score to exceed for p ≤ 0.05; infinite if none would do


def against_maxima(scores: dict[Row, np.ndarray]) -> dict[Row, Tested]:
    """Test every row and window against each permutation's maximum over them all.

    Parameters
    ----------
    scores : dict of arrays [null, window, 1 + permutation]
        For each row. The real labels' score comes first.

    Returns
    -------
    dict of Tested
        With the larger p of the nulls.

    References
    ----------
    Nichols and Holmes (2002), Human Brain Mapping 15, 1–25.
    """
    if not scores:
        return {}
    values = np.array(list(scores.values()))
    # The real score is standardised with its permutations, which keeps it exchangeable with them.
    mean, spread = values.mean(axis=3, keepdims=True), values.std(axis=3, keepdims=True)
    spread[spread < _NO_SPREAD] = np.inf
    values -= mean
    values /= spread
    maxima = values[..., 1:].max(axis=(0, 2))
    p = np.max([permutation_p(values[:, null, :, 0], own, _TIE) for null, own in enumerate(maxima)], axis=0)
    critical = np.array([max(critical_value(own) or np.inf, _TIE) for own in maxima])
    threshold = (mean[..., 0] + critical[:, None] * spread[..., 0]).max(axis=1)
    return dict(zip(scores, map(Tested, p, threshold), strict=True))


class _Mean:
    """The running mean of each row."""

    def __init__(self) -> None:
        self._sums: dict[Row, np.ndarray] = {}
        self._counts: Counter[Row] = Counter()

    def add(self, row: Row, scores: np.ndarray) -> None:
        self._sums[row] = self._sums.get(row, 0) + scores
        self._counts[row] += 1

    def values(self) -> dict[Row, np.ndarray]:
        return {row: total / self._counts[row] for row, total in self._sums.items()}


class StudyNull:
    """Gathers sessions one subject after another, so that its memory does not grow with their number."""

    def __init__(self) -> None:
        self._study, self._sessions = _Mean(), _Mean()
        self._subject: str | None = None
        # For each row and subject, bool [window]: where that subject's own atlas is significant.
        self.seen: dict[Row, dict[str, np.ndarray]] = {}

    def add(self, subject: str, row: Row, scores: np.ndarray, nulls: np.ndarray) -> None:
        """Add a session's `scores` [window] and `nulls` [null, window, permutation]."""
        if subject != self._subject:
            self._close_subject()
            self._subject = subject
        real = np.broadcast_to(scores[:, None], (*nulls.shape[:2], 1))
        self._sessions.add(row, np.concatenate([real, nulls], axis=2))

    def finish(self) -> dict[Row, Tested]:
        self._close_subject()
        return against_maxima(self._study.values())

    def _close_subject(self) -> None:
        means, self._sessions = self._sessions.values(), _Mean()
        for row, tested in against_maxima(means).items():
            self._study.add(row, means[row])
            self.seen.setdefault(row, {})[str(self._subject)] = tested.p <= ALPHA
