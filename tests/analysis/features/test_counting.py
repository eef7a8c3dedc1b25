"""Every way of counting, on spike times and on counts that came binned, against a plain comparison."""

import numpy as np
import pytest

from spikelens.analysis.data.activity import BinnedCounts, SpikeTrains
from spikelens.analysis.data.clock import TICKS_PER_MS

TRIALS, UNITS, BINS = 150, 40, 120  # enough for several tasks, and several blocks in each


@pytest.mark.parametrize("binned", [False, True])
def test_every_layout_holds_the_same_counts(binned):
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.2, (TRIALS, UNITS, BINS)).astype(np.uint8)
    onsets, edges = rng.permutation(TRIALS) * 200 * TICKS_PER_MS, np.arange(BINS + 1) * TICKS_PER_MS
    # Each spike is on the first or the last tick of its bin.
    times = (onsets[:, None] + edges[:-1] + rng.integers(2, size=BINS) * (TICKS_PER_MS - 1)).ravel()
    trains = [np.sort(np.repeat(times, counts[:, unit].ravel())) for unit in range(UNITS)]
    activity = SpikeTrains(np.concatenate(trains), np.cumsum([0, *map(len, trains)]))
    activity = BinnedCounts(counts, edges, onsets) if binned else activity
    rows, units = np.arange(3, TRIALS), np.arange(1, UNITS)
    chosen, kept = (rows, onsets[rows], units), counts[3:, 1:].astype(int)

    np.testing.assert_array_equal(activity.bins(*chosen, edges[2:]), kept[..., 2:])
    np.testing.assert_array_equal(
        activity.cumulative(*chosen, edges[::2])[..., 1:], kept.cumsum(2)[..., 1::2]
    )
    np.testing.assert_array_equal(activity.totals(*chosen, edges[2:]), kept[..., 2:].sum(axis=0))
    for length, step in ((7, 1), (2, 5)):
        starts = np.arange(4, BINS - length, step)
        expected = [kept[..., start : start + length].sum(axis=2) for start in starts]
        found = activity.by_window(*chosen, edges[starts], edges[starts + length])
        np.testing.assert_array_equal(found, expected)
