"""Sweeps on a real recording, beside the plain scikit-learn loop over the same points."""

import os
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import Comparison, report, seconds

import spikelens
from spikelens.analysis.data.references import open_data
from spikelens.analysis.data.session import Session

FOLDS = 10
PEERS = {
    "prototype": NearestCentroid(),
    "lda": LinearDiscriminantAnalysis(),
}
SWEEPS: dict[str, dict[str, Any]] = {
    "window": {"vary": "length_ms", "values": [-50, 10, 20, 30, 50, 100, 150, 200], "bin_ms": 10},
    "bin": {"vary": "bin_ms", "values": [1, 2, 5, 10, 25, 50]},
    "channel": {"vary": "unit_count", "values": list(range(1, 11)), "pool": "all", "bin_ms": 10},
}


def points(sweep: dict[str, Any], units: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The bin edges in ms and the units of each point."""
    rng, every = np.random.default_rng(0), np.arange(units)
    orders = [rng.permutation(units) for _ in range(20)]
    for value in sweep["values"]:
        if sweep["vary"] == "length_ms":
            yield np.arange(min(value, 0), max(value, 0) + 1, 10), every
        elif sweep["vary"] == "bin_ms":
            yield np.arange(0, 51, value), every
        else:
            yield from ((np.arange(0, 51, 10), order[:value]) for order in orders)


def plain_loop(session: Session, sweep: dict[str, Any], estimator: Any) -> list[float]:
    """Bin and cross-validate each point in turn."""
    labels = np.unique(session.trials["frequency_hz"], return_inverse=True)[1]
    onsets = session.trials["onset"].to_numpy()
    trains = [session.activity.train(unit) / 1e9 for unit in range(len(session.units))]
    folds, scores = PredefinedSplit(np.arange(len(labels)) * FOLDS // len(labels)), []
    for edges_ms, units in points(sweep, len(trains)):
        edges = onsets[:, None] + edges_ms / 1000
        counts = np.hstack([np.diff(np.searchsorted(trains[unit], edges)) for unit in units])
        pipeline = make_pipeline(StandardScaler(), estimator)
        scores.append(balanced_accuracy_score(labels, cross_val_predict(pipeline, counts, labels, cv=folds)))
    return scores


def comparisons() -> Iterator[Comparison]:
    path = Path(os.environ["SPIKELENS_RECORDINGS"]) / "auditory-tones"
    session = open_data(path).load()
    base = {"analysis": "sweep", "data": path, "label": "frequency_hz", "start_ms": 0, "stop_ms": 50}
    for classifier, estimator in PEERS.items():
        for name, sweep in SWEEPS.items():
            ours = seconds(partial(spikelens.run, {**base, **sweep, "classifier": classifier}, cache=False))
            peer = seconds(partial(plain_loop, session, sweep, estimator), repeats=1, warm_up=False)
            yield Comparison(
                f"{name.capitalize()} sweep, `{classifier}`", "a scikit-learn loop", ours, peer, 30
            )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")  # about bins with no spike, in every fold
    report(comparisons())
