"""Simulated auditory cortex of naive and expert mice, with regular-spiking and fast-spiking cells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..activity import SpikeTrains
from .spiking import Simulated, poisson_train

_BEFORE_MS = 200
_DECAY_MS = 45


def sessions(parameters: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        f"{training}-{mouse}": {
            "subject": f"{training}-{mouse}",
            "training": training,
            "trained_frequency_hz": parameters["trained_hz"],
        }
        for training in ("naive", "expert")
        for mouse in range(1, parameters["mice_per_group"] + 1)
    }


def simulate(parameters: Mapping[str, Any], meta: Mapping[str, Any], rng: np.random.Generator) -> Simulated:
    tones = np.linspace(0, parameters["octaves"], parameters["octaves"] * parameters["tones_per_octave"] + 1)
    tones_hz, levels_db = np.round(parameters["lowest_hz"] * 2**tones), np.array(parameters["levels_db"])
    order = np.concatenate(
        [rng.permutation(len(tones) * len(levels_db)) for _ in range(parameters["repeats"])]
    )
    tone, level = np.divmod(order, len(levels_db))
    onsets = 1 + parameters["trial_s"] * np.arange(len(order))
    trials = pd.DataFrame({"onset": onsets, "frequency_hz": tones_hz[tone], "level_db": levels_db[level]})

    by_type = [
        _plant(parameters, name, meta["training"] == "expert", rng) for name in parameters["cell_types"]
    ]
    units = pd.concat(by_type, ignore_index=True)
    units.insert(0, "unit", np.arange(1, len(units) + 1))

    # The response decays, and averages to the planted amplitude from onset to its end.
    first_ms, last_ms = parameters["response_ms"]
    during_ms = np.linspace(first_ms, last_ms, 10)
    envelope = np.exp(-during_ms[:-1] / _DECAY_MS)
    envelope = np.r_[0, envelope * last_ms / (envelope @ np.diff(during_ms)), 0]
    edges_s = np.r_[-_BEFORE_MS, during_ms, 1000 * parameters["trial_s"] - _BEFORE_MS] / 1000
    shared_gains = rng.lognormal(0, parameters["trial_gain_deviation"], (len(trials), 1))
    gains, widths = (np.array(parameters[name])[level] for name in ("level_gains", "level_widths"))
    trains = []
    for cell in units.itertuples():
        distance = np.log2(tones_hz[tone] / cell.true_peak_hz) / (cell.true_width_octaves * widths)
        driven_hz = np.outer(cell.true_amplitude_hz * gains * np.exp(-(distance**2)), envelope)
        trains.append(poisson_train(shared_gains * (cell.true_baseline_hz + driven_hz), onsets, edges_s, rng))
    return Simulated(trials, units, SpikeTrains.from_seconds(trains))


def _plant(parameters: Mapping[str, Any], name: str, expert: bool, rng: np.random.Generator) -> pd.DataFrame:
    cell_type = parameters["cell_types"][name]
    count = cell_type["units"]
    vigour = rng.random(count)
    amplitude, baseline = (
        np.interp(0.6 * vigour + 0.4 * rng.random(count), [0, 1], cell_type[key])
        for key in ("amplitude_hz", "baseline_hz")
    )
    width = np.interp(rng.random(count), [0, 1], cell_type["width_octaves"]) * (
        cell_type["expert_width"] if expert else 1
    )
    # One peak in each of `count` equal bands, so that chance leaves no part of the range bare.
    peak = parameters["octaves"] * (rng.permutation(count) + rng.random(count)) / count
    if expert:
        flank = rng.choice([-1, 1], count) * width * rng.uniform(0.7, 1.3, count)
        trained = np.log2(parameters["trained_hz"] / parameters["lowest_hz"])
        peak = np.where(rng.random(count) < cell_type["moved_share"], trained + flank, peak)
    return pd.DataFrame(
        {
            "cell_type": name,
            "true_amplitude_hz": amplitude * (rng.random(count) >= parameters["untuned_share"]),
            "true_peak_hz": parameters["lowest_hz"] * 2**peak,
            "true_width_octaves": width,
            "true_baseline_hz": baseline,
        }
    )
