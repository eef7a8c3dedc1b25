"""Decoding beside MNE and scikit-learn: the same simulated session and folds, and all cores for both.

    python benchmarks/decoding.py [CLASSIFIER or grid ...]

Our time is that of `spikelens.run`, binning included. The peers are handed the binned counts. They run on
evenly spaced windows, or on some folds of the grid, and their time is scaled up.
"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import mne
import numpy as np
import pandas as pd
from mne.decoding import SlidingEstimator, cross_val_multiscore
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from timing import Comparison, report, seconds

import spikelens
from spikelens.analysis.data.activity import SpikeTrains
from spikelens.analysis.data.session import Session
from spikelens.analysis.data.simulate.spiking import poisson_train
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.methods.population.grid import powers_of_two
from spikelens.analysis.work import THREADS

TRIALS, UNITS, WINDOWS, FOLDS = 580, 64, 200, 10
SAMPLED_WINDOWS, SAMPLED_FOLDS = slice(2, None, 5), 4
RANGE = {"start_ms": -200, "stop_ms": 840}
SLIDING = {**RANGE, "window_ms": 45, "step_ms": 5}


def scaled(estimator: Any) -> Any:
    return make_pipeline(StandardScaler(), estimator)


# scikit-learn has no correlation or Poisson classifier, so those meet its nearest relative.
PEERS = {
    "prototype": (scaled(NearestCentroid()), 200),
    "correlation": (scaled(NearestCentroid()), 200),
    "poisson": (MultinomialNB(fit_prior=False), 200),
    "gaussian": (scaled(GaussianNB(priors=[0.5, 0.5])), 200),
    "lda": (scaled(LinearDiscriminantAnalysis("lsqr", shrinkage=0.1, priors=[0.5, 0.5])), 100),
    "knn": (scaled(KNeighborsClassifier(10)), 25),
    "logistic": (scaled(LogisticRegression(class_weight="balanced")), 12),
    "svm": (scaled(SVC(gamma="auto", class_weight="balanced")), 10),
}


def simulated_session() -> Session:
    """Units near 10 Hz, whose rate depends on the class from 100 to 500 ms."""
    rng = np.random.default_rng(0)
    codes, onsets = rng.integers(2, size=TRIALS), 10 + 2.0 * np.arange(TRIALS)
    rates_hz = np.ones((TRIALS, 1, 3)) * rng.gamma(4, 2.5, (UNITS, 1))
    rates_hz[:, :, 1] *= np.exp(rng.normal(0, 0.3, (2, UNITS)))[codes]
    edges_s = np.array([-0.2, 0.1, 0.5, 0.9])
    trains = [poisson_train(rates_hz[:, unit], onsets, edges_s, rng) for unit in range(UNITS)]
    trials, units = pd.DataFrame({"onset": onsets, "stimulus": codes}), pd.DataFrame({"unit": range(UNITS)})
    return Session("benchmark", trials, units, SpikeTrains.from_seconds(trains))


def comparisons(only: list[str] | None = None) -> Iterator[Comparison]:
    # The workers read the variable. Progress bars would slow the peer.
    os.environ["MNE_LOGGING_LEVEL"] = "error"
    mne.set_log_level("error")
    session = simulated_session()
    selection = select(session, label="stimulus")
    counts, codes = selection.counts(Windows.sliding(**SLIDING)).astype(np.float64), selection.codes
    assert counts.shape == (TRIALS, UNITS, WINDOWS)
    folds = PredefinedSplit(np.arange(TRIALS) * FOLDS // TRIALS)

    def ours(analysis: str, **fields: Any) -> spikelens.Result:
        return spikelens.run(
            {"analysis": analysis, "data": session, "label": "stimulus", **fields}, cache=False
        )

    def sliding(estimator: Any, windows: slice) -> np.ndarray:
        sliding = SlidingEstimator(estimator, scoring="balanced_accuracy")
        return cross_val_multiscore(sliding, counts[..., windows], codes, cv=folds, n_jobs=THREADS)

    for name, (estimator, goal) in PEERS.items():
        if only and name not in only:
            continue
        sliding(estimator, slice(2))  # starts the peer's worker processes, and their imports
        peer_s = seconds(partial(sliding, estimator, SAMPLED_WINDOWS), repeats=1, warm_up=False)
        peer_s *= WINDOWS / len(range(WINDOWS)[SAMPLED_WINDOWS])
        course = partial(ours, "timecourse", classifier=name, **SLIDING)
        ours_s = seconds(partial(course, permutations=0), repeats=10 if goal >= 100 else 2)
        yield Comparison(f"Time course, `{name}`", "MNE `SlidingEstimator`", ours_s, peer_s, goal)
        if name == "lda":
            ours_s = seconds(partial(course, permutations=199), repeats=3)
            peer = "the same, its time multiplied by 399"
            yield Comparison("Time course, `lda`, 2 × 199 permutations", peer, ours_s, 399 * peer_s, 5000)

    if not only or "grid" in only:
        costs, gammas = powers_of_two(-5, 15), powers_of_two(-15, 5)
        grid = partial(ours, "grid", start_ms=100, stop_ms=145, C_values=costs, gamma_values=gammas)
        values = {"svc__C": costs, "svc__gamma": gammas}
        sampled = list(folds.split())[:SAMPLED_FOLDS]
        search = GridSearchCV(
            PEERS["svm"][0], values, scoring="balanced_accuracy", cv=sampled, n_jobs=THREADS, refit=False
        )
        window = selection.counts(Windows.single(100, 145))[..., 0].astype(np.float64)
        peer_s = seconds(partial(search.fit, window, codes), repeats=1, warm_up=False) * FOLDS / len(sampled)
        yield Comparison("11 × 11 grid of C and γ", "`GridSearchCV`", seconds(grid, 2), peer_s, 10)


if __name__ == "__main__":
    report(comparisons(sys.argv[1:]))
