"""Cross-condition generalisation beside Decodanda, on a planted geometry, with as many null reruns for both.

Our time includes binning. The peer is handed the binned counts of one window, and its time is multiplied by
the number of windows, which it takes one at a time.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from decodanda import Decodanda
from timing import Comparison, report, seconds

import spikelens
from spikelens.analysis.data.memory import from_counts

TRIALS, UNITS, WINDOWS, PERMUTATIONS = 400, 64, 20, 199


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    stimulus, place = np.divmod(rng.permutation(TRIALS) % 4, 2)
    labels = {"stimulus": stimulus, "place": place}
    rates = 5 + np.c_[stimulus, place] @ rng.normal(0, 0.6, (2, UNITS))
    counts = rng.poisson(rates[..., None], (TRIALS, UNITS, WINDOWS))
    session = from_counts(labels, counts, np.arange(WINDOWS + 1) / 10)
    data = {"raster": counts[..., 0].astype(float), "trial": np.arange(TRIALS), **labels}

    def peer() -> None:
        decoder = Decodanda(data, {"stimulus": [0, 1], "place": [0, 1]}, zscore=True)
        decoder.CCGP_with_nullmodel("stimulus", nshuffles=2 * PERMUTATIONS)

    peer_s = seconds(peer, repeats=1, warm_up=False)
    request = {"analysis": "generalisation", "data": session, "label": "stimulus", "across": "place"}
    request |= {"start_ms": 0, "window_ms": 100, "step_ms": 100, "permutations": PERMUTATIONS}
    for windows in (WINDOWS, 1):
        ours_s = seconds(partial(spikelens.run, {**request, "stop_ms": 100 * windows}, cache=False))
        work = f"Cross-condition generalisation, tested, {windows} × 100 ms"
        yield Comparison(work, "Decodanda", ours_s, windows * peer_s, 20)


if __name__ == "__main__":
    report(comparisons())
