"""Whether rates depend on the stimulus, against permutations that drift cannot pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...stats.claims import Evidence
from ...stats.permutation import permutation_p
from ...work import checkpoint
from .responses import Responses, SessionRates

_BATCH_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class TuningTest:
    """Each unit's variance between stimuli over its total variance: about 1 without tuning."""

    observed: np.ndarray  # [unit], NaN in a session that allows no test
    permuted: np.ndarray  # [2, permutation, unit]; a session with one null has it twice
    obstacles: np.ndarray  # [unit]: why there is no test, or empty

    @cached_property
    def p(self) -> np.ndarray:
        """[unit], uncorrected: the larger of the two nulls'."""
        p = np.full(len(self.observed), np.nan)
        for unit in self._tested:
            p[unit] = self._larger_p(self.observed[unit], self.permuted[..., unit])
        return p

    @cached_property
    def p_corrected(self) -> np.ndarray:
        """[unit], corrected over all units by each permutation's maximum."""
        maxima = self.permuted[..., self._tested].max(axis=2, initial=0)
        return np.where(np.isnan(self.observed), np.nan, self._larger_p(self.observed, maxima))

    def of_units(self, rows: np.ndarray) -> Evidence:
        """That some of these units are tuned."""
        return self.of_groups([rows])[0]

    def of_groups(self, groups: Sequence[np.ndarray]) -> list[Evidence]:
        """For each set of rows, that some of its units are tuned; corrected over the sets by their maximum.

        The sum over a set's units keeps their correlations. Each is standardised, as sets differ in size.
        """
        both = np.concatenate([np.tile(self.observed, (2, 1, 1)), self.permuted], axis=1)
        tested = [np.intersect1d(rows, self._tested) for rows in groups]
        sums = np.stack([both[..., rows].sum(axis=2) for rows in tested], axis=2)
        scores = (sums - sums.mean(axis=1, keepdims=True)) / sums.std(axis=1, keepdims=True).clip(1e-6)
        p = np.max([permutation_p(own[0], own[1:].max(axis=1)) for own in scores], axis=0)
        return [
            Evidence.of_permutations(own_p, self.permuted.shape[1])
            if len(own)
            else Evidence(obstacle=str(self.obstacles[rows[0]]))
            for rows, own, own_p in zip(groups, tested, p, strict=True)
        ]

    @cached_property
    def _tested(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.observed))

    @staticmethod
    def _larger_p(observed: np.ndarray, nulls: np.ndarray) -> np.ndarray:
        return np.asarray(np.max([permutation_p(observed, null) for null in nulls], axis=0))


def tuning_test(responses: Responses) -> TuningTest:
    """Measure every unit's tuning under the real order of stimuli, and under each permutation of it.

    Parameters
    ----------
    responses : Responses
        From `gather_responses`, which sets up each session's nulls.

    Returns
    -------
    TuningTest
    """
    count, permutations = len(responses.units), responses.request.permutations or 0
    observed, permuted = np.full(count, np.nan), np.zeros((2, permutations, count))
    obstacles = np.full(count, "", object)
    for session in responses.sessions:
        if not len(session.nulls):
            obstacles[session.units] = session.nulls.obstacle or "not tested"
            continue
        size = max(
            1, _BATCH_VALUES // max(len(session.codes), len(responses.stimuli) * session.rates_hz.shape[1])
        )
        ratios = [_variance_ratios(session, session.codes[batch]) for batch in session.nulls.batches(size)]
        observed[session.units] = _variance_ratios(session, session.codes[None])[0]
        permuted[..., session.units] = np.vstack(ratios).reshape(len(session.nulls.draws), permutations, -1)
    return TuningTest(observed, permuted, obstacles)


def _variance_ratios(session: SessionRates, codes: np.ndarray) -> np.ndarray:
    """[permutation, unit], from the stimulus of each trial [permutation, trial]."""
    from scipy.sparse import csc_array

    checkpoint()
    (rows, trials), stimuli = codes.shape, session.codes.max() + 1
    is_seen = ~np.isnan(session.rates_hz)
    centred = np.where(is_seen, session.rates_hz - np.nanmean(session.rates_hz, axis=0, dtype=np.float64), 0)
    bins = (codes + stimuli * np.arange(rows)[:, None]).T.ravel()
    members = csc_array((np.ones(codes.size), bins, rows * np.arange(trials + 1)), (rows * stimuli, trials))
    repeats = members @ (is_seen[:, :1] if is_seen.all() else is_seen).astype(np.float64)
    between = ((members @ centred) ** 2 / repeats.clip(1)).reshape(rows, stimuli, -1).sum(axis=1)
    variance = (centred**2).sum(axis=0) / (is_seen.sum(axis=0) - 1).clip(1)
    return np.asarray(between / max(len(np.unique(session.codes)) - 1, 1) / np.maximum(variance, 1e-12))
