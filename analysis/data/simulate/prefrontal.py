"""A day of delayed match-to-sample trials, recorded in prefrontal cortex."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..activity import SpikeTrains
from ..clock import Intervals, seconds_to_ticks
from .spiking import Simulated, poisson_train

_BIN_MS = 20
_FALL_MS = 120


def sessions(parameters: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {"match-to-sample": {"subject": "monkey", "context": "behaving"}}


def simulate(parameters: Mapping[str, Any], meta: Mapping[str, Any], rng: np.random.Generator) -> Simulated:
    trials, units = _trials(parameters, rng), _units(parameters, rng)
    first_ms, last_ms = parameters["recorded_ms"]
    edges_ms = np.arange(first_ms, last_ms + 1, _BIN_MS)
    responses = {
        name: _response(unit_type, trials, edges_ms) for name, unit_type in parameters["types"].items()
    }
    onsets, images = trials["onset"].to_numpy(), pd.Index(parameters["images"]).get_indexer(trials["sample"])
    through_day = np.linspace(-0.5, 0.5, len(trials))[:, None]
    haste = 1 - 2 * trials["reaction_ms"].rank(pct=True).to_numpy()[:, None]
    trains = []
    for unit in units.itertuples():
        unit_type = parameters["types"][unit.true_type]
        gain = rng.uniform(*parameters["strength"]) * (1 + unit_type.get("haste", 0) * haste)
        if unit_type.get("selective"):
            preference = rng.permutation(np.linspace(-1, 1, len(parameters["images"])))
            gain *= 1 + parameters["image_selectivity"] * preference[images, None]
        second = rng.uniform(*parameters["admixture"]) * responses[rng.choice(list(responses))]
        rates = unit.true_baseline_hz * (1 + gain * responses[unit.true_type]) * (1 + second)
        # Scaled so that the change in Hz does not depend on how strongly the type responds.
        rates *= 1 + through_day * unit.true_drift_hz / rates.mean()
        trains.append(poisson_train(rates, onsets, edges_ms / 1000, rng))
    observed = Intervals(*seconds_to_ticks(onsets + np.array([[first_ms], [last_ms]]) / 1000))
    return Simulated(trials, units, SpikeTrains.from_seconds(trains), observed)


def _trials(parameters: Mapping[str, Any], rng: np.random.Generator) -> pd.DataFrame:
    count, reaction = parameters["trials"], parameters["reaction_ms"]
    onsets = 5 + parameters["spacing_s"] * np.arange(count)
    beyond_ms = (reaction["median"] - reaction["shortest"]) * rng.lognormal(0, reaction["spread"], count)
    reaction_ms = np.rint(reaction["shortest"] + beyond_ms)
    correct = rng.permutation(count) < parameters["correct_trials"]
    responses = onsets + (parameters["test_ms"] + reaction_ms) / 1000
    return pd.DataFrame(
        {
            "onset": onsets,
            "sample_off_time": onsets + parameters["sample_off_ms"] / 1000,
            "test_time": onsets + parameters["test_ms"] / 1000,
            "response_time": responses,
            "reward_time": np.where(correct, responses + parameters["reward_delay_ms"] / 1000, np.nan),
            "sample": rng.choice(parameters["images"], count),
            "test": rng.choice(["match", "non-match"], count),
            "correct": correct,
            "reaction_ms": reaction_ms,
        }
    )


def _units(parameters: Mapping[str, Any], rng: np.random.Generator) -> pd.DataFrame:
    count, baseline, drift = parameters["units"], parameters["baseline_hz"], parameters["drift_hz"]
    return pd.DataFrame(
        {
            "unit": np.arange(1, count + 1),
            "electrode": np.sort(np.arange(count) % parameters["electrodes"]) + 1,
            "true_type": rng.permutation(np.resize(list(parameters["types"]), count)),
            "true_baseline_hz": baseline["median"] * rng.lognormal(0, baseline["spread"], count),
            "true_drift_hz": rng.normal(drift["mean"], drift["sd"], count),
        }
    )


def _response(unit_type: Mapping[str, Any], trials: pd.DataFrame, edges_ms: np.ndarray) -> np.ndarray:
    """[trial, bin]: the relative change in rate, which is exactly 0 in any bin that starts before it."""
    begins_ms = (
        1000 * (trials[unit_type["event"]] - trials["onset"]).to_numpy()[:, None] + unit_type["delay_ms"]
    )
    since_ms = np.nan_to_num(edges_ms[:-1] - begins_ms).clip(min=0)
    fall = np.exp(-(since_ms - unit_type["length_ms"]).clip(min=0) / _FALL_MS)
    return unit_type["gain"] * -np.expm1(-since_ms / unit_type["rise_ms"]) * fall
