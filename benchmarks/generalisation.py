"""The generalisation map beside MNE: the session and folds of the decoding benchmark, and all cores for both.

Our time includes binning. The peer is handed the binned counts.
"""

from collections.abc import Iterator
from functools import partial

import mne
import numpy as np
from decoding import FOLDS, PEERS, RANGE, TRIALS, simulated_session
from mne.decoding import GeneralizingEstimator, cross_val_multiscore
from sklearn.model_selection import PredefinedSplit
from timing import Comparison, report, seconds

import spikelens
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.work import THREADS

# The peer's time grows with the square of the windows, so there are 40 here and not 200.
SLIDING = {**RANGE, "window_ms": 45, "step_ms": 25}


def comparisons() -> Iterator[Comparison]:
    mne.set_log_level("error")
    session = simulated_session()
    selection = select(session, label="stimulus")
    counts = selection.counts(Windows.sliding(**SLIDING)).astype(np.float64)
    folds = PredefinedSplit(np.arange(TRIALS) * FOLDS // TRIALS)
    estimator = GeneralizingEstimator(PEERS["lda"][0], scoring="balanced_accuracy")

    def peer(windows: slice = slice(None)) -> np.ndarray:
        return cross_val_multiscore(
            estimator, counts[..., windows], selection.codes, cv=folds, n_jobs=THREADS
        )

    def ours(permutations: int) -> spikelens.Result:
        request = {"analysis": "generalisation", "data": session, "label": "stimulus", **SLIDING}
        return spikelens.run({**request, "permutations": permutations}, cache=False)

    peer(slice(2))  # starts the peer's worker processes
    peer_s, work = seconds(peer, repeats=1, warm_up=False), "Generalisation map, `lda`, 40 × 40 windows"
    yield Comparison(work, "MNE `GeneralizingEstimator`", seconds(partial(ours, 0)), peer_s, 100)
    tested_s = seconds(partial(ours, 199), repeats=2)
    yield Comparison(
        f"{work}, 2 × 199 permutations", "the same, its time multiplied by 399", tested_s, 399 * peer_s, 5000
    )


if __name__ == "__main__":
    report(comparisons())
