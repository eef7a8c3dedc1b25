"""Simulated V1: a local `pattern` that is signalled early, and `figure_ground`, signalled late."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..activity import SpikeTrains
from .spiking import Simulated, poisson_train

_PATTERNS = np.array(["horizontal", "vertical"])
_REGIONS = np.array(["ground", "figure"])
_BIN_MS = 2
_BEFORE_MS = 400

# How strongly a label drives a unit, from 0 to 1, by the time in ms since its latency.
_ENVELOPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "gradual decay": lambda ms: np.exp(-ms / 110),
    "sharp fall": lambda ms: 1.0 * (ms < 40),
    "sustained": lambda ms: np.full_like(ms, 0.4),
    "rising": lambda ms: 0.45 * np.minimum(ms / 280, 1) ** 1.5,
    "present": lambda ms: 1 - np.exp(-ms / 20),
    "none": np.zeros_like,
}


def sessions(parameters: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        f"{subject}-{date}": {"subject": subject, "date": date}
        for subject in parameters["subjects"]
        for date in parameters["dates"]
    }


def simulate(parameters: Mapping[str, Any], meta: Mapping[str, Any], rng: np.random.Generator) -> Simulated:
    pattern, in_figure = np.divmod(rng.permutation(4 * parameters["trials_per_condition"]) % 4, 2)
    onsets = 1 + parameters["trial_s"] * np.arange(len(pattern))
    trials = pd.DataFrame(
        {
            "onset": onsets,
            "offset_time": onsets + parameters["stimulus_ms"] / 1000,
            "pattern": _PATTERNS[pattern],
            "figure_ground": _REGIONS[in_figure],
        }
    )
    count = parameters["units"]
    edges_ms = np.arange(0, 1000 * parameters["trial_s"] + 1, _BIN_MS) - _BEFORE_MS
    times_ms = edges_ms[:-1] + _BIN_MS / 2
    gains = rng.lognormal(0, parameters["trial_gain_deviation"], (len(trials), 1))
    preferred = rng.integers(2, size=count)
    local, context = (_plant(parameters[label], count, rng) for label in ("pattern", "figure_ground"))

    trains = []
    for unit in range(count):
        baseline, transient, plateau = (
            rng.uniform(*parameters[name]) for name in ("baseline_hz", "transient_hz", "plateau_hz")
        )
        since_ms = times_ms - local["latency_ms"][unit]
        responding = (since_ms >= 0) & (since_ms < parameters["stimulus_ms"])
        driven_hz = (
            (plateau + transient * np.exp(-since_ms.clip(min=0) / 30))
            + np.outer(pattern == preferred[unit], _effect_hz(local, unit, times_ms))
            + np.outer(in_figure, _effect_hz(context, unit, times_ms))
        )
        trains.append(
            poisson_train(gains * (baseline + responding * driven_hz), onsets, edges_ms / 1000, rng)
        )

    units = pd.DataFrame({"unit": np.arange(1, count + 1), "true_preferred_pattern": _PATTERNS[preferred]})
    for label, planted in (("pattern", local), ("figure_ground", context)):
        units[f"true_{label}_signature"] = planted["signature"]
        units[f"true_{label}_latency_ms"] = np.where(
            planted["signature"] == "none", np.nan, planted["latency_ms"]
        )
    return Simulated(trials, units, SpikeTrains.from_seconds(trains))


def _plant(label: Mapping[str, Any], count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each unit's signature, latency and effect size for one label. Signatures come in their exact shares."""
    signatures = np.searchsorted(np.cumsum(list(label["shares"].values())), (np.arange(count) + 0.5) / count)
    (earliest, latest), (weakest, strongest) = label["latency_ms"], label["effect_hz"]
    return {
        "signature": np.array(list(label["shares"]))[rng.permutation(signatures)],
        "latency_ms": _BIN_MS * np.round(rng.uniform(earliest, latest, count) / _BIN_MS),
        "effect_hz": rng.uniform(weakest, strongest, count),
    }


def _effect_hz(planted: Mapping[str, np.ndarray], unit: int, times_ms: np.ndarray) -> np.ndarray:
    since_ms = times_ms - planted["latency_ms"][unit]
    envelope = _ENVELOPES[planted["signature"][unit]](since_ms.clip(min=0))
    return planted["effect_hz"][unit] * envelope * (since_ms >= 0)
