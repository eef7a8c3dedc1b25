"""Scale-space maps against a scikit-learn loop, and a permutation against the map itself."""

from collections.abc import Iterator

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from timing import Comparison, report, seconds

import spikelens
from spikelens.analysis.data.simulate import demo_parameters, simulated_study
from spikelens.analysis.decoding.folds import contiguous
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.work import THREADS

PEER_WINDOWS = 200  # the peer takes the same time for every window, so a sample is scaled to them all
PERMUTATIONS = 19


def peer_score(counts: np.ndarray, labels: np.ndarray) -> float:
    folds = PredefinedSplit(contiguous(len(labels), 10))
    return cross_val_score(GaussianNB(priors=[0.5, 0.5]), counts[:, None], labels, cv=folds).mean()


def comparisons() -> Iterator[Comparison]:
    parameters = {**demo_parameters("v1"), "units": 87, "trials_per_condition": 43}
    session = simulated_study("v1", parameters).sources[0].load()
    request = {
        "analysis": "scalespace",
        "data": session,
        "start_ms": -150,
        "stop_ms": 350,
        "step_ms": 5,
        "windows_ms": list(range(5, 125, 5)),
    }

    def ours_s(**fields: object) -> float:
        return seconds(lambda: spikelens.run({**request, **fields}, cache=False))

    windows = len(spikelens.run({**request, "permutations": 0}, cache=False).table)
    selection = select(session, label="pattern")
    sample = selection.counts(Windows.sliding(50, 250, 100, 50)).reshape(len(selection.rows), -1).T
    with Parallel(THREADS) as parallel:
        sample_s = seconds(
            lambda: parallel(
                delayed(peer_score)(counts, selection.codes) for counts in sample[:PEER_WINDOWS]
            ),
            2,
        )
    for distribution in ("poisson", "normal"):
        maps_s = ours_s(distribution=distribution, permutations=0)
        work = f"Scale-space maps, `{distribution}`: {windows:,} windows of {len(selection.rows)} trials"
        peer = f"`cross_val_score` per window, scaled from {PEER_WINDOWS}"
        yield Comparison(work, peer, maps_s, sample_s * windows / PEER_WINDOWS, 25_000)
        each_s = (ours_s(distribution=distribution, permutations=PERMUTATIONS) - maps_s) / (2 * PERMUTATIONS)
        yield Comparison(
            f"One permutation of the `{distribution}` maps", "the maps", each_s, maps_s, 1, within=True
        )


if __name__ == "__main__":
    report(comparisons())
