"""The kernels that count spikes around each trial.

Those for spike times fill a few trials at a time, so that their counts stay in the processor's cache.
"""

from typing import Any

import numba
import numpy as np

_CACHED_VALUES = 100_000
_index: Any = np.uintp  # spares the kernels a test for negative indices
_kernel = numba.njit(nogil=True, cache=True, error_model="numpy")


@_kernel
def count_between(
    ticks: np.ndarray,
    offsets: np.ndarray,
    anchors: np.ndarray,
    units: np.ndarray,
    edges: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` [trial, unit, bin]; if it has a place for every edge, as running totals.

    An `out` of one row gets the counts of all trials.
    """
    last = len(edges) - 1
    running, block = out.shape[2] > last, max(16, _CACHED_VALUES // max(1, out.shape[1] * out.shape[2]))
    low, high = edges[0], edges[last]
    bins_per_tick, cursors = last / max(1, high - low), np.zeros(len(units), np.int64)
    for first_trial in range(0, len(anchors), block):
        for column in range(len(units)):
            train, first = ticks[offsets[units[column]] : offsets[units[column] + 1]], cursors[column]
            for trial in range(first_trial, min(first_trial + block, len(anchors))):
                anchor, row = anchors[trial], _index(min(trial, len(out) - 1))
                first = _first_from(train, anchor + low, first)
                for spike in range(first, len(train)):
                    time = train[_index(spike)] - anchor
                    if time >= high:
                        break
                    # This estimate is exact for evenly spaced edges; the loops correct it for others.
                    place = min(last - 1, int((time - low) * bins_per_tick))
                    while time >= edges[_index(place + 1)]:
                        place += 1
                    while time < edges[_index(place)]:
                        place -= 1
                    out[row, column, _index(place + running)] += 1
                if running:
                    total = out[row, column, 0]
                    for edge in range(last + 1):
                        total += out[row, column, edge]
                        out[row, column, edge] = total
            cursors[column] = first


@_kernel
def count_sliding(
    ticks: np.ndarray,
    offsets: np.ndarray,
    units: np.ndarray,
    starts: np.ndarray,
    length: int,
    step: int,
    first_trial: int,
    last_trial: int,
    out: np.ndarray,
) -> None:
    """A spike is marked where it enters and leaves the sliding window, and the marks are summed over time."""
    windows, _, width = out.shape
    span, block = (windows - 1) * step + length, max(4, _CACHED_VALUES // max(1, windows * width))
    flat, cursors, per_tick = out.reshape(windows, -1), np.zeros(width, np.int64), 1 / step
    marks, counts = np.zeros((windows + 1, block * width), np.int32), np.zeros(block * width, np.int32)
    for low in range(first_trial, last_trial, block):
        high = min(low + block, last_trial)
        for column in range(width):
            train, first = ticks[offsets[units[column]] : offsets[units[column] + 1]], cursors[column]
            for trial in range(low, high):
                first, place = (
                    _first_from(train, starts[trial], first),
                    _index((trial - low) * width + column),
                )
                for spike in range(first, len(train)):
                    time = train[_index(spike)] - starts[trial]
                    if time >= span:
                        break
                    # Half a tick keeps the products clear of whole numbers, so they round as quotients do.
                    marks[_index(max(int((time - length + step + 0.5) * per_tick), 0)), place] += 1
                    marks[_index(min(int((time + step + 0.5) * per_tick), windows)), place] -= 1
            cursors[column] = first
        for window in range(windows + 1):  # every spike has left by the last marks, so the counts end at 0
            for place in range(_index((high - low) * width)):
                counts[place] += marks[window, place]
                marks[window, place] = 0
            if window < windows:
                for place in range(_index((high - low) * width)):
                    flat[window, _index(low * width) + place] = counts[place]


@numba.njit(inline="always")
def _first_from(train: np.ndarray, tick: int, near: int) -> int:
    """The first spike at or after a tick. Trials nearly always rise, so it gallops on from the last one's."""
    first = near if near == 0 or train[_index(near - 1)] < tick else 0
    step = 32
    while first + step <= len(train) and train[_index(first + step - 1)] < tick:
        first += step
        step *= 2
    while step > 1 and first < len(train):  # bisecting by arithmetic, since these branches are unpredictable
        step >>= 1
        first += step * (train[_index(min(first + step, len(train)) - 1)] < tick)
    return min(first, len(train))


@_kernel
def add_bins(
    counts: np.ndarray, rows: np.ndarray, units: np.ndarray, places: np.ndarray, out: np.ndarray
) -> None:
    """As `count_between`, from `counts` [trial, unit, bin] whose edges `places` [trial, edge] are wanted."""
    edges = places.shape[1]
    running = out.shape[2] == edges
    for trial in range(len(rows)):
        source, row = _index(rows[trial]), _index(min(trial, len(out) - 1))
        first, is_as_stored = places[trial, 0], not running and (np.diff(places[trial]) == 1).all()
        for column in range(len(units)):
            unit, total = _index(units[column]), 0
            if is_as_stored:  # a plain copy, which is vectorised
                for edge in range(edges - 1):
                    out[row, column, edge] += counts[source, unit, _index(first + edge)]
                continue
            for edge in range(edges - 1):
                total *= running
                for position in range(_index(places[trial, edge]), _index(places[trial, edge + 1])):
                    total += int(counts[source, unit, position])
                out[row, column, _index(edge + running)] += total


@_kernel
def sum_windows(
    counts: np.ndarray,
    rows: np.ndarray,
    units: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    first_trial: int,
    last_trial: int,
    out: np.ndarray,
) -> None:
    """Fill `out` [window, trial, unit] from the bins between the rising `firsts` and `ends`."""
    totals = np.zeros((counts.shape[2] + 1, len(units)), np.int32)
    for trial in range(first_trial, last_trial):
        row, first, end = _index(rows[trial]), _index(firsts[trial, 0]), _index(ends[trial, -1])
        for column in range(len(units)):
            unit, total = _index(units[column]), 0
            totals[first, column] = 0
            for position in range(first, end):
                total += int(counts[row, unit, position])
                totals[position + _index(1), column] = total
        for window in range(len(out)):
            low, high = _index(firsts[trial, window]), _index(ends[trial, window])
            for column in range(len(units)):
                out[window, trial, column] = totals[high, column] - totals[low, column]
