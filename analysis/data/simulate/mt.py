"""A simulated MT pair, each cell with a drive of its own and a shared one that grows with coherence."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..activity import SpikeTrains
from .spiking import Simulated, poisson_train

_BIN_MS = 5
_BEFORE_MS = 500


def sessions(parameters: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {"pair": {"subject": "monkey-m"}}


def simulate(parameters: Mapping[str, Any], meta: Mapping[str, Any], rng: np.random.Generator) -> Simulated:
    coherences = np.array(parameters["coherences"], np.float64)
    codes = np.concatenate(
        [rng.permutation(len(coherences)) for _ in range(parameters["trials_per_coherence"])]
    )
    onsets = 1 + parameters["trial_s"] * np.arange(len(codes))
    offsets = onsets + parameters["stimulus_ms"] / 1000
    trials = pd.DataFrame({"onset": onsets, "offset_time": offsets, "coherence": coherences[codes]})

    edges_ms = np.arange(0, 1000 * parameters["trial_s"] + 1, _BIN_MS) - _BEFORE_MS
    since_ms = edges_ms[:-1] + _BIN_MS / 2 - parameters["latency_ms"]
    frames_ms = np.arange(0, parameters["stimulus_ms"] + parameters["frame_ms"], parameters["frame_ms"])
    responding = (since_ms >= 0) & (since_ms < parameters["stimulus_ms"])

    def drive() -> np.ndarray:
        """[bin], of mean 1: skewed, since Gaussian sources could not be told apart."""
        levels = rng.gamma(2, 1 / 2, len(frames_ms))
        return np.asarray(responding * np.interp(since_ms, frames_ms, levels))

    # Compressed, so that the weak coherences, which are most of them, differ too.
    strength = np.arcsinh(coherences / 5)
    shared_hz = parameters["shared_hz"] * ((strength - strength.min()) / np.ptp(strength))[:, None] * drive()
    gains = rng.lognormal(0, parameters["trial_gain_deviation"], (len(codes), 1))
    cells = zip(parameters["baseline_hz"], parameters["private_hz"], parameters["shared_weight"], strict=True)
    trains = [
        poisson_train(
            gains * (baseline + private * drive() + weight * shared_hz)[codes], onsets, edges_ms / 1000, rng
        )
        for baseline, private, weight in cells
    ]
    units = pd.DataFrame(
        {"unit": 1 + np.arange(len(trains)), "true_shared_weight": parameters["shared_weight"]}
    )
    return Simulated(trials, units, SpikeTrains.from_seconds(trains))
