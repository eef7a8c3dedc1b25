"""Spreading each spike over time, for decoding single trials and for drawing mean rates."""

from dataclasses import dataclass
from typing import Literal

import numba
import numpy as np

from .. import settings
from ..data.activity import BinnedCounts, SpikeTrains
from ..data.clock import TICKS_PER_MS, ms_to_ticks
from ..data.session import Session
from ..work import chunks, parallel_each, parallel_map
from .defaults import resolution_ms
from .selection import Selection
from .windows import Windows

Smoothing = Literal["none", "gaussian", "exponential"]

_FWHM_PER_SIGMA = 2 * np.sqrt(2 * np.log(2))
_SIGMAS, _TAUS = 3, 5  # where the tails are cut: they hold 0.3% and 0.7% of a spike
_TABLE_STEPS = 4096
_VALUES_PER_CHUNK = 1_000_000


@dataclass(frozen=True)
class Kernel:
    """A Gaussian by its full width at half maximum, or a causal exponential by its time constant."""

    shape: Smoothing = "none"
    width_ms: float = 0.0

    def __bool__(self) -> bool:
        return self.shape != "none" and self.width_ms > 0

    def __str__(self) -> str:
        if not self:
            return "no smoothing"
        if self.shape == "gaussian":
            return f"a Gaussian kernel of {self.width_ms:g} ms full width at half maximum"
        return f"a causal exponential kernel with a time constant of {self.width_ms:g} ms"

    @property
    def tails_ms(self) -> tuple[float, float]:
        """How far the kernel extends after a spike, and how far before it."""
        if self.shape == "gaussian":
            return (_SIGMAS * self.width_ms / _FWHM_PER_SIGMA,) * 2
        return (_TAUS * self.width_ms if self else 0.0), 0.0

    def reach_ms(self, session: Session) -> tuple[float, float]:
        """How far before and after a window spikes count in it, in whole ms or whole bins of the data."""
        step_ms = resolution_ms(session) or 1.0
        before, after = np.ceil(np.divide(self.tails_ms, step_ms)) * step_ms
        return float(before), float(after)

    def widen(self, windows: Windows, session: Session) -> Windows:
        """The windows widened by the kernel's reach, so that they hold every spike that counts."""
        return windows.widened(*self.reach_ms(session))

    def share(self, lag_ms: np.ndarray) -> np.ndarray:
        """The kernel's cumulative distribution: the share of a spike that falls before `lag_ms` after it."""
        from scipy.special import ndtr

        if not self:
            return (lag_ms > 0).astype(np.float64)
        if self.shape == "exponential":
            return np.expm1(-np.clip(lag_ms / self.width_ms, 0, _TAUS)) / np.expm1(-_TAUS)
        sigmas = np.clip(lag_ms * _FWHM_PER_SIGMA / self.width_ms, -_SIGMAS, _SIGMAS)
        return (ndtr(sigmas) - ndtr(-_SIGMAS)) / (ndtr(_SIGMAS) - ndtr(-_SIGMAS))

    def weights(self, bins: Windows, windows: Windows) -> np.ndarray:
        """[bin, window]: how much of a spike at the middle of each bin falls in each window."""
        middles = (bins.start_ms + bins.stop_ms)[:, None] / 2
        return self.share(windows.stop_ms - middles) - self.share(windows.start_ms - middles)


def smoothed_counts(selection: Selection, windows: Windows, kernel: Kernel) -> np.ndarray:
    """Count spikes in windows, with each spike spread by a kernel.

    Parameters
    ----------
    selection : Selection
        Recorded over the windows widened by `kernel.reach_ms`.
    windows : Windows
        After the aligning event.
    kernel : Kernel
        Spreads each spike.

    Returns
    -------
    float32 array [trial, unit, window]
    """
    if not kernel:
        return selection.counts(windows)
    shape = (*selection.observed.shape, len(windows))
    settings.CELLS.check(int(np.prod(shape)), "Trials × units × windows", "Use longer steps or fewer units")
    activity = selection.session.activity
    if isinstance(activity, BinnedCounts):
        wide = kernel.widen(windows, selection.session)
        step_ms = resolution_ms(selection.session) or 1.0
        bins = Windows.bins(wide.start_ms.min(), wide.stop_ms.max(), step_ms)
        return selection.counts(bins) @ kernel.weights(bins, windows).astype(np.float32)

    assert isinstance(activity, SpikeTrains)
    after, before = (int(tail * TICKS_PER_MS) for tail in kernel.tails_ms)
    table = kernel.share(np.linspace(-before, after, _TABLE_STEPS + 1) / TICKS_PER_MS)
    anchors, spikes = selection.anchors, (activity.ticks, activity.offsets, selection.units)
    edges, out = windows.as_edges(), np.empty(shape, np.float32)
    parallel_each(
        lambda part: _spread(*spikes, anchors[part], *edges, before, max(after, 1), table, out[part]),
        chunks(len(anchors), _VALUES_PER_CHUNK // out[:1].size),
    )
    return out


@numba.njit(nogil=True, cache=True)
def _spread(
    ticks: np.ndarray,
    offsets: np.ndarray,
    units: np.ndarray,
    anchors: np.ndarray,
    edges: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    before: int,
    after: int,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """`table` holds the kernel's share at even steps from `before` a spike to `after` it."""
    steps_per_tick = (len(table) - 1) / (before + after)
    mass = np.empty(len(edges) + 1)  # between each edge and the one before it
    for column in range(len(units)):
        train = ticks[offsets[units[column]] : offsets[units[column] + 1]]
        for trial in range(len(anchors)):
            mass[:] = 0
            nearest = 0
            for spike in range(np.searchsorted(train, anchors[trial] + edges[0] - after), len(train)):
                begins = train[spike] - anchors[trial] - before
                if begins >= edges[-1]:
                    break
                while edges[nearest] <= begins:
                    nearest += 1
                edge, so_far = nearest, 0.0
                while edge < len(edges) and edges[edge] - begins < before + after:
                    position = (edges[edge] - begins) * steps_per_tick
                    step = min(int(position), len(table) - 2)
                    share = table[step] + (position - step) * (table[step + 1] - table[step])
                    mass[edge] += share - so_far
                    edge, so_far = edge + 1, share
                mass[edge] += 1 - so_far
            for edge in range(1, len(edges)):
                mass[edge] += mass[edge - 1]
            for window in range(len(first)):
                out[trial, column, window] = mass[last[window]] - mass[first[window]]


def mean_rates(
    selection: Selection, bins: Windows, kernel: Kernel, groups: np.ndarray | None = None
) -> np.ndarray:
    """The smoothed mean rate over each group of trials.

    Parameters
    ----------
    selection : Selection
        Recorded over the bins. Beyond them, the kernel uses whatever was recorded and is rescaled to that.
    bins : Windows
        Adjacent, and of one length.
    kernel : Kernel
        Spreads each spike.
    groups : int array [trial], optional
        Each trial's group, numbered from 0; by default its class.

    Returns
    -------
    array [group, unit, bin]
        Hz; NaN where a unit has no trial in a group.
    """
    return rates_of(
        *spikes_and_seconds(selection, bins, kernel, selection.codes if groups is None else groups)
    )


def rates_of(spikes: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Spikes per second; NaN where no time was recorded."""
    return np.divide(spikes, seconds, out=np.full_like(spikes, np.nan), where=seconds > 0)


def spikes_and_seconds(
    selection: Selection, bins: Windows, kernel: Kernel, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The numerator and denominator of `mean_rates`. Unlike rates, they can be added over groups.

    Parameters
    ----------
    selection, bins, kernel, groups
        As for `mean_rates`.

    Returns
    -------
    spikes, seconds : array [group, unit, bin]
        The smoothed spike counts, and the time over which they were recorded.
    """
    padded, recorded = _pad(selection, bins, kernel)
    shape = (int(groups.max()) + 1, len(selection.units), len(padded))
    settings.CELLS.check(int(np.prod(shape)), "Groups × units × bins", "Use longer bins or fewer units")
    activity, anchors, (edges, _, _) = selection.session.activity, selection.anchors, padded.as_edges()
    assert activity is not None
    position = np.arange(len(padded))

    def add_up(trials: np.ndarray) -> tuple[np.ndarray, np.ndarray | int]:
        stretch = selection.rows[trials], anchors[trials], selection.units, edges
        first, last = recorded[:, trials, :, None]
        if not first.any() and (last == len(padded)).all():
            return activity.totals(*stretch), len(trials)
        seen = (position >= first) & (position < last)
        return activity.bins(*stretch).sum(axis=0, where=seen), seen.sum(axis=0)

    members = [np.flatnonzero(groups == group) for group in range(shape[0])]
    size = _VALUES_PER_CHUNK // (shape[1] * shape[2])
    parts = [trials[part] for trials in members for part in chunks(len(trials), size)]
    spikes, exposure = np.zeros(shape), np.zeros(shape)
    for trials, (count, seen) in zip(parts, parallel_map(add_up, parts), strict=True):
        spikes[groups[trials[0]]] += count
        exposure[groups[trials[0]]] += seen
    if kernel:
        spikes, exposure = (convolve(each, padded, bins, kernel) for each in (spikes, exposure))
    return spikes, exposure * bins.length_s


def _pad(selection: Selection, bins: Windows, kernel: Kernel) -> tuple[Windows, np.ndarray]:
    """The bins extended by the kernel's reach, and int [2, trial, unit]: the recorded start and stop."""
    start, stop, width = bins.starts[0], bins.stops[-1], bins.stops[0] - bins.starts[0]
    wanted = -(-ms_to_ticks(kernel.reach_ms(selection.session)) // width)
    settings.BINS.check(int(wanted.sum()), "The kernel's reach", "Use longer bins or a narrower kernel")
    anchors = selection.anchors

    def recorded(before: int, after: int) -> np.ndarray:
        stretch = anchors + start - before * width, anchors + stop + after * width
        return selection.observed & selection.session.was_observed(selection.rows, selection.units, *stretch)

    extra = wanted[:, None, None] * recorded(*wanted)
    if not extra.any(axis=0).all() and wanted.any():
        extra[0] = sum(recorded(count + 1, 0) for count in range(wanted[0]))
        extra[1] = sum(recorded(0, count + 1) for count in range(wanted[1]))
    before, after = extra.max(axis=(1, 2))
    starts = start + width * np.arange(-before, len(bins) + after)
    run = np.stack([before - extra[0], before + len(bins) + extra[1]])
    return Windows(starts, starts + width), run * selection.observed


def convolve(values: np.ndarray, padded: Windows, bins: Windows, kernel: Kernel) -> np.ndarray:
    """[..., padded bin] to [..., bin], as small matrix products that skip what the kernel cannot reach."""
    out = np.empty((*values.shape[:-1], len(bins)))
    before, after = ms_to_ticks(kernel.tails_ms)
    for part in chunks(len(bins), 128):
        first = np.searchsorted(padded.stops, bins.starts[part.start] - before)
        near = slice(first, np.searchsorted(padded.starts, bins.stops[part.stop - 1] + after))
        out[..., part] = values[..., near] @ kernel.weights(padded[near], bins[part])
    return out
