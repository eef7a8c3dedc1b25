"""From a row for each spike to sorted trains, and the faults of clocks that sorting would hide."""

from itertools import pairwise

import numba
import numpy as np

from spikelens.analysis.data.activity import SpikeTrains
from spikelens.analysis.data.building.ids import Id
from spikelens.analysis.data.building.trials import LONGEST_S, event_times
from spikelens.analysis.data.clock import TICKS_PER_SECOND
from spikelens.analysis.data.description import state
from spikelens.analysis.data.table import Table

_SAMPLE = 100_000


@numba.njit(nogil=True, cache=True)
def _group(
    times: np.ndarray,
    ticks_per_time: float,
    codes: np.ndarray,
    units: np.ndarray,
    offsets: np.ndarray,
    ticks: np.ndarray,
) -> np.ndarray:
    """A counting sort into `offsets` and `ticks`. Returns how often each unit's time falls back."""
    for code in codes:
        offsets[np.uintp(units[np.uintp(code)] + 1)] += 1
    for unit in range(len(offsets) - 1):
        offsets[unit + 1] += offsets[unit]
    ends = offsets.copy()
    for spike in range(len(times)):
        row = np.uintp(units[np.uintp(codes[spike])])
        ticks[np.uintp(ends[row])] = np.rint(times[spike] * ticks_per_time)
        ends[row] += 1
    falls = np.zeros(len(offsets) - 1, np.int64)
    for unit in range(len(falls)):
        train, count = ticks[offsets[unit] : offsets[unit + 1]], 0
        for spike in range(len(train) - 1):
            count += train[spike + 1] < train[spike]
        falls[unit] = count
    return falls


def _read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """pandas hands out read-only arrays; making all so keeps the kernel to one signature."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def on_one_clock(
    spikes: Table, times: np.ndarray, per_second: float, codes: np.ndarray, units: np.ndarray, ids: list[Id]
) -> SpikeTrains:
    """Spike `i` belongs to row `units[codes[i]]` of the units, whose ids are `ids`."""
    # Allocated here, since NumPy asks for huge pages and numba does not.
    ticks, offsets = np.empty(len(times), np.int64), np.zeros(len(ids) + 1, np.int64)
    times, codes = _read_only(times, np.float64), _read_only(codes, np.int32)
    falls = _group(times, TICKS_PER_SECOND / per_second, codes, _read_only(units, np.int64), offsets, ticks)
    trains = SpikeTrains(ticks, offsets)
    # Among shuffled spikes, a short train can look like a restart by chance.
    mostly_rising = falls.sum() < 0.25 * len(ticks)
    for unit in np.flatnonzero(falls):
        train = trains.train(unit)
        if mostly_rising and (restart := _restart(train)):
            before, after = train[restart - 1 : restart + 1] / TICKS_PER_SECOND
            raise spikes.error(
                f"the clock restarts: the times of unit {ids[unit]} rise to {before:g} s, fall back to "
                f"{after:g} s and rise again over the same span. Put all blocks on one clock, or make each "
                "block a session. If the rows are only out of order, sort them by time."
            )
        train.sort()
    return trains


def _restart(train: np.ndarray) -> int | None:
    """The first spike after a fall by most of the span, if later spikes then lie among the earlier ones."""
    span, falls = np.ptp(train), train[:-1] - train[1:]
    so_far = np.maximum.accumulate(train[:-1]) - train.min()
    far = (falls > so_far / 2) & (falls > span / 20)
    if falls[~far].clip(0).sum(dtype=float) > span / 10:
        return None
    cuts = np.flatnonzero(far) + 1
    for cut, (earlier, later) in zip(cuts, pairwise(np.split(train, cuts)), strict=False):
        if len(np.unique(np.searchsorted(np.sort(earlier), later))) >= 4:
            return int(cut)
    return None


def on_own_clocks(ticks: np.ndarray, units: np.ndarray, unit_count: int) -> SpikeTrains:
    """From each spike's tick and row of the units, in any order."""
    order = np.argsort(units.astype(np.min_scalar_type(unit_count)), kind="stable")
    trains = SpikeTrains(ticks[order], np.r_[0, np.cumsum(np.bincount(units, minlength=unit_count))])
    for unit in range(unit_count):
        trains.train(unit).sort(kind="stable")  # which costs nothing when it is sorted
    return trains


def check_scale(
    spikes: Table, times: np.ndarray, per_second: float, codes: np.ndarray, trials: Table, stated: bool
) -> None:
    """Refuse spikes and trials whose times cannot be in one unit on one clock."""
    events = event_times(trials).to_numpy()
    first, last = times.min() / per_second, times.max() / per_second
    earliest, latest = np.nanmin(events), np.nanmax(events)
    reach, trial_reach = max(abs(first), abs(last), 1), max(abs(earliest), abs(latest), 1)
    step = max(1, len(times) // _SAMPLE)
    typical = np.median(np.abs(times[::step])) / per_second
    clocks = len(trials) if "trial" in spikes else 1
    busiest_hz = np.bincount(codes[::step]).max() * step / max(last - first, 1) / clocks
    # A few trials early in a long recording also leave most spikes far beyond them, but at usual rates.
    stretched = typical > 30 * trial_reach and busiest_hz < 0.5 and not stated
    shrunk = np.nanmedian(np.abs(events[:, 0])) > 30 * reach and not stated
    apart = first > latest + 60 or last < earliest - 60
    if stretched or shrunk or apart or reach > LONGEST_S:
        raise spikes.error(
            f"spike times span {first:,.6g} to {last:,.6g}, and the trials span {earliest:,.6g} to "
            f"{latest:,.6g}, both taken as seconds. They must share a clock and a unit. "
            + state('spike_times = "ms" (or "us", or "samples" with a sample_rate), or trial_times')
        )
