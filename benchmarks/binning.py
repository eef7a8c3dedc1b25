"""Counting five million spikes into bins around each trial."""

from collections.abc import Iterator

import numpy as np
import pynapple as nap
from timing import Comparison, report, seconds

from spikelens.analysis.data.memory import from_spikes
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows

UNITS, TRIALS, SPIKES = 200, 1000, 5_000_000
SPACING_S, LENGTH_MS, BIN_MS = 2.5, 1000, 10


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    onsets = 1 + SPACING_S * np.arange(TRIALS)
    trains = np.sort(rng.uniform(0, onsets[-1] + SPACING_S, (UNITS, SPIKES // UNITS)))
    session = from_spikes({"onset": onsets}, list(trains))
    group = nap.TsGroup({unit: nap.Ts(train) for unit, train in enumerate(trains)})
    trials = nap.IntervalSet(onsets, onsets + LENGTH_MS / 1000)

    def ours() -> np.ndarray:
        return select(session).recorded_over(0, LENGTH_MS).counts(Windows.bins(0, LENGTH_MS, BIN_MS))

    def peer() -> np.ndarray:
        return group.trial_count(trials, BIN_MS / 1000)

    assert np.array_equal(ours(), peer().transpose(1, 0, 2))
    yield Comparison(
        "Binning 5 million spikes", "pynapple `trial_count`", seconds(ours), seconds(peer, 2), 20
    )


if __name__ == "__main__":
    report(comparisons())
