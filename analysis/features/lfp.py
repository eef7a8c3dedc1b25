"""Field potentials cut into trials.

A window begins with the first sample at or after its start. Windows of one length hold the same number of
samples: the whole sampling intervals that fit in that length.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import settings
from ..data.clock import TICKS_PER_SECOND, ms_to_ticks
from ..data.lfp import Lfp
from ..data.session import Session
from ..errors import InputError
from ..text import counted, listing
from ..work import checkpoint
from .selection import Selection
from .windows import Windows

_ROUNDING = 1e-3  # in samples: a time this little before an edge counts as on the edge
_GAP = 1.5  # timestamps more than this many sampling intervals apart have a sample missing between them
_BLOCK_VALUES = 4_000_000  # read from a continuous signal at a time


def lfp_of(session: Session) -> Lfp:
    if session.lfp is None:
        raise InputError(f"{session.name} has no LFP. Add lfp.npz to its folder, or choose another session.")
    return session.lfp


def samples_in(length_s: float, rate_hz: float) -> int:
    samples = int(length_s * rate_hz + _ROUNDING)
    if not samples:
        raise InputError(
            f"A window of {1000 * length_s:g} ms is shorter than one sample of the LFP, which is sampled at "
            f"{rate_hz:g} Hz. Make it {1000 / rate_hz:g} ms or longer."
        )
    return samples


def cut_range_ms(lfp: Lfp) -> tuple[float, float]:
    """The range after onset that is covered by an LFP which was stored already cut into trials."""
    return round(1000 * lfp.start_s, 6), round(1000 * (lfp.start_s + lfp.sample_count / lfp.rate_hz), 6)


@dataclass(frozen=True, eq=False)
class LfpSelection(Selection):
    """Trials on which all of `channels` were recorded, as well as any units."""

    channels: tuple[int, ...] = ()

    @classmethod
    def of(
        cls, selection: Selection, channels: Sequence[int] | None, start_ms: float, stop_ms: float
    ) -> Self:
        """Keep the trials that have LFP throughout a range, and drop channels that are mostly missing.

        Parameters
        ----------
        selection : Selection
            The trials to start from.
        channels : sequence of int, or None
            Numbered from 0; None for all.
        start_ms, stop_ms : float
            The range, after the aligning event.

        Returns
        -------
        LfpSelection
            Its notes say what was left out.
        """
        lfp = lfp_of(selection.session)
        if unknown := [channel for channel in channels or () if channel >= lfp.channel_count]:
            raise InputError(
                f"channels: {selection.session.name} has no LFP channel {unknown[0]}. "
                f"Choose from 0 to {lfp.channel_count - 1}."
            )
        chosen = cls(**vars(selection), channels=tuple(sorted(set(channels or range(lfp.channel_count)))))
        whole, span = Windows.single(start_ms, stop_ms), f"from {start_ms:g} to {stop_ms:g} ms"
        recorded = chosen._recorded(whole)
        if not recorded.any():
            hint = "" if lfp.is_continuous else " It covers {:g} to {:g} ms after onset."
            raise InputError(
                f"No trial has LFP {span} after {chosen.align}.{hint.format(*cut_range_ms(lfp))} "
                "Narrow start_ms and stop_ms."
            )
        chosen = chosen.keep_trials(recorded, f"without LFP throughout {span} after {chosen.align}")
        return chosen._without_blanks(whole)

    @property
    def lfp(self) -> Lfp:
        return lfp_of(self.session)

    def facts(self) -> dict[str, Any]:
        return {**super().facts(), "channels": len(self.channels)}

    def cut(self, windows: Windows) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Read the samples of each window, a few trials at a time, so that memory stays small.

        Parameters
        ----------
        windows : Windows
            Of one length, in rising order.

        Returns
        -------
        iterator of (int array, float32 array [window, trial, channel, sample])
            Some trials' positions in the selection, and their samples.
        """
        length = samples_in(windows.length_s[0], self.lfp.rate_hz)
        firsts = self._first_samples(windows.starts)
        per_trial = len(windows) * len(self.channels) * length
        settings.CELLS.check(per_trial, "One trial's channels × samples", "Use fewer channels or windows")
        # Timestamps that jitter can start the last window a sample late.
        firsts = firsts.clip(0, self.lfp.sample_count - length)
        channels, most = np.array(self.channels), max(1, _BLOCK_VALUES // per_trial)
        for trials in self._blocks(firsts[:, 0], firsts[:, -1] + length, most):
            checkpoint()
            if self.lfp.is_continuous:
                start, stop = firsts[trials].min(), firsts[trials].max() + length
                stretch = np.asarray(self.lfp.data[int(start) : int(stop)])
                if len(channels) < self.lfp.channel_count:
                    stretch = stretch[:, channels]
                cut = sliding_window_view(stretch, length, axis=0)[firsts[trials].T - start]
            else:
                stretches = sliding_window_view(self.lfp.data, length, axis=2)
                cut = stretches[self.rows[trials, None], channels, firsts[trials].T[..., None]]
            yield trials, cut.astype(np.float32, copy=False)

    def offset_ms(self, start_ms: float) -> float:
        """How long after a window's start its first sample is taken, on average."""
        ticks = ms_to_ticks([start_ms])
        first, lfp = self._first_samples(ticks), self.lfp
        sampled_s = lfp.start_s + first / lfp.rate_hz if lfp.timestamps_s is None else lfp.timestamps_s[first]
        return round(1000 * float(np.mean(sampled_s - self._seconds(ticks))), 3)

    def _seconds(self, ticks: np.ndarray) -> np.ndarray:
        """[trial, time]: ticks after the aligning event, on the LFP's own clock."""
        zero = 0 if self.lfp.is_continuous else self.session.anchors("onset", self.rows)
        return ((self.anchors - zero)[:, None] + ticks) / TICKS_PER_SECOND

    def _first_samples(self, ticks: np.ndarray) -> np.ndarray:
        lfp, seconds = self.lfp, self._seconds(ticks)
        if lfp.timestamps_s is not None:
            return np.searchsorted(lfp.timestamps_s, seconds - _ROUNDING / lfp.rate_hz)
        return np.ceil((seconds - lfp.start_s) * lfp.rate_hz - _ROUNDING).astype(np.int64)

    def _recorded(self, whole: Windows) -> np.ndarray:
        """bool [trial]: the session was observed, and no sample of the range is missing."""
        lfp, ends = self.lfp, np.r_[whole.starts, whole.stops]
        has_onset = np.isfinite(self.session.event_seconds("onset")[self.rows])
        if not lfp.is_continuous and not has_onset.all():
            if has_onset.any():
                has_onset[has_onset] = self.keep_trials(has_onset)._recorded(whole)
            return has_onset
        recorded = self.session.observed.covers(*(self.anchors + ends[:, None]))
        first, stop = self._first_samples(ends).T
        if lfp.timestamps_s is None:
            return recorded & (first >= 0) & (stop <= lfp.sample_count)
        # The stretches between gaps, each widened to where its next sample would have been.
        step_s, (start_s, stop_s) = 1 / lfp.rate_hz, self._seconds(ends).T
        lasts = np.r_[np.flatnonzero(np.diff(lfp.timestamps_s) > _GAP * step_s), lfp.sample_count - 1]
        stretch = np.searchsorted(lasts, first).clip(max=len(lasts) - 1)
        begins_s = lfp.timestamps_s[np.r_[0, lasts[:-1] + 1][stretch]] - (1 - _ROUNDING) * step_s
        ends_s = lfp.timestamps_s[lasts[stretch]] + (1 + _ROUNDING) * step_s
        return recorded & (start_s > begins_s) & (stop_s <= ends_s)

    def _without_blanks(self, whole: Windows) -> Self:
        """Samples that are not numbers, as blanked artefacts are, count as not recorded."""
        finite = np.empty((len(self.rows), len(self.channels)), bool)
        for trials, cut in self.cut(whole):
            finite[trials] = np.isfinite(cut[0]).all(axis=-1)
        chosen, usable = self, 2 * finite.sum(axis=0) >= finite.sum(axis=0).max()
        if not usable.all():
            kept, gone = (np.array(self.channels)[mask].tolist() for mask in (usable, ~usable))
            note = (
                f"Left out {counted(len(gone), 'LFP channel')} with mostly missing samples: {listing(gone)}."
            )
            chosen = replace(self, channels=tuple(kept), notes=(*self.notes, note))
        return chosen.keep_trials(np.all(finite[:, usable], 1), "with missing samples in the LFP")

    def _blocks(self, starts: np.ndarray, stops: np.ndarray, most: int) -> Iterator[np.ndarray]:
        """Groups of at most `most` trials. Of a continuous signal, each group fits in one short read."""
        order, done = np.argsort(starts, kind="stable"), 0
        reach = _BLOCK_VALUES // self.lfp.channel_count if self.lfp.is_continuous else np.inf
        while done < len(order):
            trials = order[done : done + most]
            trials = trials[: max(1, np.count_nonzero(stops[trials] - starts[trials[0]] <= reach))]
            done += len(trials)
            yield trials
