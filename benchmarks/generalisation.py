"""The generalisation map beside MNE: the session and folds of the decoding benchmark, and all cores for both.

Our time includes binning. The peer is handed the binned counts.
"""

from collections.abc import Iterator
from functools import partial

import mne
import numpy as np
from decoding import FOLDS, PEERS, SLIDING, TRIALS, simulated_session
from mne.decoding import GeneralizingEstimator, cross_val_multiscore
from sklearn.model_selection import PredefinedSplit
from timing import Comparison, report, seconds

import spikelens
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.work import THREADS


def comparisons() -> Iterator[Comparison]:
    mne.set_log_level("error")
    session = simulated_session()
    selection = select(session, label="stimulus")
    request = {"analysis": "generalisation", "data": session, "label": "stimulus", "permutations": 0}
    estimator = GeneralizingEstimator(PEERS["lda"][0], scoring="balanced_accuracy", verbose=False)
    folds = PredefinedSplit(np.arange(TRIALS) * FOLDS // TRIALS)
    peer = partial(cross_val_multiscore, estimator, y=selection.codes, cv=folds, n_jobs=THREADS)
    for sliding in (SLIDING, {**SLIDING, "step_ms": 25}):
        counts = selection.counts(Windows.sliding(**sliding)).astype(np.float64)
        peer(counts[..., :2])  # starts the peer's worker processes
        peer_s = seconds(partial(peer, counts), repeats=1, warm_up=False)
        ours_s = seconds(partial(spikelens.run, {**request, **sliding}, cache=False), repeats=10)
        work = f"Generalisation map, `lda`, {counts.shape[2]} × {counts.shape[2]} windows"
        yield Comparison(work, "MNE `GeneralizingEstimator`", ours_s, peer_s, 100)


if __name__ == "__main__":
    report(comparisons())
