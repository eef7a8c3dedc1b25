"""A simulated study of several areas and animals, in which each area carries a label from a set time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..activity import SpikeTrains
from ..clock import Intervals, seconds_to_ticks
from .spiking import Simulated, poisson_train

_EDGES_MS = np.arange(-200, 701, 10)


def sessions(parameters: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        f"{subject}-{stage}": {"subject": subject, "stage": stage}
        for subject in parameters["subjects"]
        for stage in parameters["stages"]
    }


def simulate(parameters: Mapping[str, Any], meta: Mapping[str, Any], rng: np.random.Generator) -> Simulated:
    count, labels = parameters["trials"], parameters["labels"]
    onsets = 1 + parameters["trial_s"] * np.arange(count)
    # Every combination is equally common, so that no label tells of another.
    sizes = [len(classes) for classes in labels.values()]
    codes = dict(zip(labels, np.unravel_index(rng.permutation(count) % np.prod(sizes), sizes), strict=True))
    trials = pd.DataFrame({"onset": onsets, **{name: np.array(labels[name])[codes[name]] for name in labels}})
    trains, areas = [], []
    for area, planted in parameters["areas"].items():
        if meta["subject"] in planted.get("missed_in", ()):
            continue
        for _ in range(planted["units"]):
            drift = np.cumsum(rng.normal(0, parameters["drift"] / np.sqrt(count), (count, 1)), axis=0)
            log_gain = drift + np.zeros(len(_EDGES_MS) - 1)
            for name, code in planted.get("carries", {}).items():
                strength = code["strength"] * parameters["stages"][meta["stage"]].get(name, 1)
                preference = strength * rng.normal() * np.linspace(-1, 1, len(labels[name]))
                log_gain = log_gain + preference[codes[name], None] * _course(code, parameters["rise_ms"])
            rate_hz = parameters["rate_hz"] * rng.lognormal(0, 0.3)
            trains.append(poisson_train(rate_hz * np.exp(log_gain), onsets, _EDGES_MS / 1000, rng))
            areas.append(area)
    observed = Intervals(*(seconds_to_ticks(onsets + edge_ms / 1000) for edge_ms in _EDGES_MS[[0, -1]]))
    units = pd.DataFrame({"unit": 1 + np.arange(len(areas)), "area": areas})
    return Simulated(trials, units, SpikeTrains.from_seconds(trains), observed)


def _course(code: Mapping[str, float], rise_ms: float) -> np.ndarray:
    """[bin]: none of the effect before its onset, all of it after the rise, and then a decay."""
    since_ms = (_EDGES_MS[:-1] + _EDGES_MS[1:]) / 2 - code["onset_ms"]
    decay = np.exp(-np.maximum(since_ms - rise_ms, 0) / code["decay_ms"])
    return np.asarray((since_ms / rise_ms).clip(0, 1) * decay)
