"""Each unit's rate in one window against a numeric stimulus, over one session or several."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...features.labels import rank_within
from ...stats.nulls import Nulls
from .fields import StimulusRequest
from .stimuli import Scale

FOLDS = 10


@dataclass(frozen=True, eq=False)
class SessionRates:
    """The trials of one session."""

    rates_hz: np.ndarray  # [trial, unit], NaN where not observed
    codes: np.ndarray  # [trial], index into the stimuli
    levels: np.ndarray  # [trial], the second label, or NaN
    units: slice  # rows of `Responses.units`
    nulls: Nulls
    subject: str  # empty if the session names none

    def totals(self, bins: np.ndarray, count: int, power: int = 1) -> np.ndarray:
        """[unit, bin]: the sum of rate**power over the observed trials in each of `count` bins.

        `bins[trial]` is negative for a trial that is left out. A power of 0 counts the trials.
        """
        from scipy.sparse import csr_array

        kept = np.flatnonzero(bins >= 0)
        members = csr_array((np.ones(len(kept)), (bins[kept], kept)), (count, len(bins)))
        return np.asarray(members @ np.where(np.isnan(self.rates_hz), 0, self.rates_hz**power)).T

    @property
    def folds(self) -> np.ndarray:
        """[trial]: the repeats of each stimulus are dealt out in turn."""
        return rank_within(self.codes) % FOLDS


@dataclass(frozen=True, eq=False)
class Responses:
    """The units of all sessions side by side, each with the trials of its own session."""

    request: StimulusRequest
    units: pd.DataFrame  # session, unit, group, and a name that is unique in the study
    stimuli: np.ndarray  # in the label's own unit, in rising order
    scale: Scale
    sessions: list[SessionRates]
    notes: list[str]  # what was left out, and why
    remarks: pd.DataFrame  # the same, session by session
    facts: dict[str, Any]  # and for a methods paragraph

    @cached_property
    def positions(self) -> np.ndarray:
        """[stimulus]: the stimuli on the axis. On a circle, any of them may be the one at 0."""
        return self.scale.positions(self.stimuli)

    @cached_property
    def along_axis(self) -> np.ndarray:
        """The indices of the stimuli, by rising position."""
        return np.argsort(self.positions)

    @cached_property
    def subjects(self) -> np.ndarray:
        """[unit]: the subject's name."""
        return np.concatenate([[each.subject] * each.rates_hz.shape[1] for each in self.sessions])

    @cached_property
    def by_fold(self) -> tuple[np.ndarray, np.ndarray]:
        """Summed rates and numbers of trials, both [fold, unit, stimulus]."""
        return self._sums([each.folds for each in self.sessions], FOLDS)

    def _sums(self, layers: list[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Summed rates and numbers of trials [layer, unit, stimulus]. A layer is a fold or a level."""
        size = len(self.stimuli)
        totals = np.zeros((2, len(self.units), count * size))
        for each, layer in zip(self.sessions, layers, strict=True):
            totals[:, each.units] = [each.totals(layer * size + each.codes, count * size, n) for n in (1, 0)]
        sums, trials = totals.reshape(2, -1, count, size).swapaxes(1, 2)
        return sums, trials

    @cached_property
    def trials(self) -> np.ndarray:
        """[unit, stimulus]: how many were observed."""
        return np.asarray(self.by_fold[1].sum(axis=0))

    def mean_hz(self, folds: slice = slice(None)) -> np.ndarray:
        """[unit, stimulus], NaN where there is no trial."""
        sums, trials = self.by_fold
        return _ratio(sums[folds].sum(axis=0), trials[folds].sum(axis=0))

    @cached_property
    def _sum_of_squares(self) -> np.ndarray:
        """[unit, stimulus]: about the mean rate."""
        squares = np.vstack([each.totals(each.codes, len(self.stimuli), 2) for each in self.sessions])
        return np.asarray(np.maximum(squares - self.trials * self.mean_hz() ** 2, 0))

    def standard_error_hz(self) -> np.ndarray:
        return np.sqrt(_ratio(self._sum_of_squares, self.trials * (self.trials - 1)))

    def anova_p(self) -> np.ndarray:
        """[unit]: a one-way ANOVA of the rate over stimuli; NaN where no stimulus is repeated."""
        from scipy.special import fdtrc

        means, total, seen = self.mean_hz(), self.trials.sum(axis=1), (self.trials > 0).sum(axis=1)
        overall = np.nansum(self.trials * means, axis=1) / total
        between = _ratio(np.nansum(self.trials * (means - overall[:, None]) ** 2, axis=1), seen - 1)
        within = _ratio(np.nansum(self._sum_of_squares, axis=1), total - seen)
        return np.asarray(fdtrc(seen - 1, total - seen, between / np.maximum(within, 1e-12)))

    def halves_hz(self, turn: float, most_repeats: int | None = None) -> np.ndarray:
        """[2, unit, stimulus]: mean rates from two sets of trials that share none.

        Each set is a run of consecutive repeats, so the two lie apart in time. `turn`, from 0 to 1, moves
        both runs through the session. Together they hold at most `most_repeats` of a stimulus.
        """
        halves = np.full((2, *self.trials.shape), np.nan)
        for each in self.sessions:
            for code in np.unique(each.codes):
                rates_hz = each.rates_hz[each.codes == code]
                is_seen = ~np.isnan(rates_hz)
                repeats = is_seen.sum(axis=0)
                length = np.minimum(repeats, most_repeats or repeats) // 2
                place = (is_seen.cumsum(axis=0) - 1 - (turn * repeats / 2).astype(int)) % repeats.clip(1)
                for half, start in enumerate((0, repeats // 2)):
                    is_taken = is_seen & (place >= start) & (place < start + length)
                    halves[half, each.units, code] = _ratio(rates_hz.sum(axis=0, where=is_taken), length)
        return halves

    def areas(self, levels: np.ndarray) -> np.ndarray:
        """[unit, level, stimulus]: mean rates at these values of the second label."""
        layers = [pd.Index(levels).get_indexer(each.levels) for each in self.sessions]
        return _ratio(*self._sums(layers, len(levels))).swapaxes(0, 1)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.asarray(
        np.divide(numerator, denominator, out=np.full(numerator.shape, np.nan), where=denominator > 0)
    )
