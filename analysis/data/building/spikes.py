"""From a row for each spike to a train for each unit."""

import numba
import numpy as np

from ..activity import SpikeTrains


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


def by_unit(
    times: np.ndarray, ticks_per_time: float, codes: np.ndarray, units: np.ndarray, unit_count: int
) -> tuple[SpikeTrains, np.ndarray]:
    """Trains that are still in the order given, and how often each falls back.

    Spike `i` belongs to row `units[codes[i]]` of the units.
    """
    # Allocated here, since NumPy asks for huge pages and numba does not.
    ticks, offsets = np.empty(len(times), np.int64), np.zeros(unit_count + 1, np.int64)
    times, codes = _read_only(times, np.float64), _read_only(codes, np.int32)
    falls = _group(times, ticks_per_time, codes, _read_only(units, np.int64), offsets, ticks)
    return SpikeTrains(ticks, offsets), falls


def on_own_clocks(ticks: np.ndarray, units: np.ndarray, unit_count: int) -> SpikeTrains:
    """From each spike's tick and row of the units, in any order."""
    order = np.argsort(units.astype(np.min_scalar_type(unit_count)), kind="stable")
    trains = SpikeTrains(ticks[order], np.r_[0, np.cumsum(np.bincount(units, minlength=unit_count))])
    for unit in range(unit_count):
        trains.train(unit).sort(kind="stable")  # which costs nothing when it is sorted
    return trains
