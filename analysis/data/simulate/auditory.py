"""Rats that listen for a change in a run of sounds, recorded on a 15-channel array in auditory cortex.

Planted: a sound that is heard as a change drives the cortex harder. The gain for that depends on the task
and on whether the rat is behaving. What the rat hears is the true change plus noise, and the same noise
reaches the cortex, so the response is better decoded than the stimulus where the two differ.
"""

import zlib
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from ..activity import SpikeTrains
from .evoked_lfp import evoked_lfp
from .spiking import Simulated

Parameters = Mapping[str, Any]
_FIRST_DAY = date(2024, 3, 4)
_PAUSE_S = 0.8
_SOUND_S = 0.2


def sessions(parameters: Parameters) -> dict[str, dict[str, Any]]:
    return {
        f"rat{rat + 1}-day{day + 1}-{task}-{context}": {
            "subject": f"rat{rat + 1}",
            "date": (_FIRST_DAY + timedelta(days=7 * rat + day)).isoformat(),
            "context": context,
            "task": task,
        }
        for rat in range(parameters["subjects"])
        for day, task in enumerate(parameters["days"])
        for context in parameters["contexts"]
    }


def simulate(parameters: Parameters, meta: Mapping[str, Any], rng: np.random.Generator) -> Simulated:
    trials, novelty = _trials(parameters, meta, rng)
    units = _channels(parameters, meta)
    duration_s = float(trials["onset"].iloc[-1]) + 2
    # Each rat's array sees the sounds in its own way, the same on every day.
    patterns = _lasting(parameters, meta["subject"], "patterns").normal(size=(2, 6, len(units), 3))
    sounds = pd.Index(parameters["words"]).get_indexer(trials["word"]) if "word" in trials else None
    gain = parameters["contexts"][meta["context"]]["change_gain"][meta["task"]]
    gain *= _lasting(parameters, meta["subject"], meta["date"], "gain").uniform(0.75, 1.25)
    change = gain * novelty

    bursts = _bursts(parameters, trials, units, change, sounds, patterns[0])
    background_hz = parameters["contexts"][meta["context"]]["background_hz"] * units["true_background"]
    spikes = _spikes(bursts, background_hz.to_numpy(), duration_s, rng)

    contrast = change[:, None, None] * patterns[1, -1] + (0 if sounds is None else patterns[1, sounds])
    lfp = evoked_lfp(parameters["lfp"], trials["onset"].to_numpy(), contrast, duration_s, rng)
    return Simulated(trials, units, spikes, lfp=lfp)


def _lasting(parameters: Parameters, *names: str) -> np.random.Generator:
    """Draws that several sessions share."""
    return np.random.default_rng([parameters["seed"], zlib.crc32("/".join(names).encode())])


def _channels(parameters: Parameters, meta: Mapping[str, Any]) -> pd.DataFrame:
    rng, count = _lasting(parameters, meta["subject"]), parameters["channels"]
    driven = rng.permutation(count) >= parameters["undriven_channels"]
    return pd.DataFrame(
        {
            "unit": np.arange(1, count + 1),
            "true_driven": driven,
            "true_gain": (driven * rng.uniform(0.5, 1.5, count) * rng.uniform(0.8, 1.2)).round(2),
            "true_best_khz": np.geomspace(2.5, 26, count).round(1),
            "true_latency_ms": np.round(rng.uniform(8, 20, count)),
            "true_background": np.round(rng.uniform(0.6, 1.4, count), 2),
        }
    )


def _trials(
    parameters: Parameters, meta: Mapping[str, Any], rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """One row a sound, and how much of a change each is to the cortex: about 0 for none, 1 for a sure one."""
    behaviour, task = parameters["behaviour"], parameters["tasks"][meta["task"]]
    fewest, most = parameters["references"]
    lengths = rng.integers(fewest, most + 1, parameters["contexts"][meta["context"]]["trials"]) + 1
    group = np.repeat(np.arange(len(lengths)), lengths)
    position = np.arange(len(group)) - (np.cumsum(lengths) - lengths)[group] + 1
    is_target = position == lengths[group]
    sounds, change = _sounds(parameters, meta["task"], group, is_target, rng)
    stimulus = np.where(is_target, "target", "reference")
    trials = {"stimulus": stimulus, **sounds, "group": group + 1, "position": position}

    sensed_change = change + rng.normal(0, behaviour["evidence_noise"], len(group))
    heard = (sensed_change > behaviour["criterion"]) & (position > 1)
    novelty = change + behaviour["percept_share"] * ((sensed_change + heard) / 2 - change)
    if meta["context"] == "behaving":
        typical_ms = task["reaction_ms"] * _lasting(parameters, meta["subject"], "pace").uniform(0.85, 1.25)
        reaction_ms = typical_ms * (0.5 + 0.5 * rng.lognormal(0.3 * (0.8 - sensed_change), 0.3))
        trials["response"] = np.where(heard, "target", "reference")
        trials["correct"] = heard == is_target
        trials["reaction_ms"] = np.where(heard, reaction_ms.round(), np.nan)
        # Withdrawing ends the trial, so the sounds after a false alarm are never played.
        heard_before = np.cumsum(heard) - heard
        played = heard_before == heard_before[position == 1][group]
        trials, novelty = {name: column[played] for name, column in trials.items()}, novelty[played]
    onsets = 1 + np.arange(len(novelty)) * task["spacing_ms"] / 1000 + trials["group"] * _PAUSE_S
    return pd.DataFrame({"onset": onsets.round(3), **trials}), novelty


def _sounds(
    parameters: Parameters, task: str, group: np.ndarray, is_target: np.ndarray, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The columns that describe each sound, and the average size of the change that it is heard as."""
    if task == "speech":
        *references, target = parameters["words"]
        return {"word": np.where(is_target, target, rng.choice(references, len(group)))}, 1.0 * is_target
    reference_khz = rng.choice(parameters["frequencies_khz"], group[-1] + 1)[group]
    if task == "noise":
        return {"reference_khz": reference_khz}, 1.0 * is_target
    shift = is_target * rng.choice(parameters["shifts_percent"], len(group))
    change = shift / (shift + parameters["behaviour"]["half_shift_percent"])
    return {"reference_khz": reference_khz, "shift_percent": shift}, change


# When a burst starts [trial, unit] in seconds, its expected spikes [trial, unit], and its time constant.
Burst = tuple[np.ndarray, np.ndarray, float]


def _bursts(
    parameters: Parameters,
    trials: pd.DataFrame,
    units: pd.DataFrame,
    change: np.ndarray,
    words: np.ndarray | None,
    patterns: np.ndarray,
) -> list[Burst]:
    spikes = parameters["spikes"]
    onsets = trials["onset"].to_numpy()[:, None] + units["true_latency_ms"].to_numpy() / 1000
    unadapted = 1 + 0.3 * np.exp(1.0 - trials["position"].to_numpy())
    strength = spikes["onset_spikes"] * units["true_gain"].to_numpy() * unadapted[:, None]
    if words is None:
        octaves = np.log2(trials["reference_khz"].to_numpy()[:, None] / units["true_best_khz"].to_numpy())
        tuned = strength * (0.6 + 0.6 * np.exp(-0.5 * (octaves / 1.2) ** 2))
        bursts = [(onsets, tuned, 0.005), (onsets + _SOUND_S, 0.25 * tuned, 0.008)]
    else:
        # A consonant, the onset of voicing, and the vowel's formants.
        shape = np.exp(spikes["word_contrast"] * patterns[words])
        parts = enumerate([(0.0, 0.8, 0.005), (0.05, 0.6, 0.012), (0.14, 0.7, 0.025)])
        bursts = [(onsets + lag, size * strength * shape[..., part], tau) for part, (lag, size, tau) in parts]
    extra = strength * change[:, None]
    bursts += [(onsets + 0.004, 0.75 * extra, 0.006), (onsets + 0.03, 0.2 * strength + 0.4 * extra, 0.03)]
    if "reaction_ms" in trials:
        reaction_s = trials["reaction_ms"].to_numpy()[:, None] / 1000
        moved = spikes["movement_spikes"] * np.isfinite(reaction_s) * np.ones(len(units))
        bursts.append((onsets + np.nan_to_num(reaction_s) - 0.03, moved, 0.025))
    return bursts


def _spikes(
    bursts: list[Burst], background_hz: np.ndarray, duration_s: float, rng: np.random.Generator
) -> SpikeTrains:
    """Poisson background, plus bursts whose rate rises and falls as an alpha function."""
    trains = []
    for unit, rate_hz in enumerate(background_hz):
        times = [rng.uniform(0, duration_s, rng.poisson(rate_hz * duration_s))]
        for starts_s, expected, tau_s in bursts:
            starts = np.repeat(starts_s[:, unit], rng.poisson(expected[:, unit].clip(min=0)))
            times.append(starts + rng.gamma(2, tau_s, len(starts)))
        trains.append(np.concatenate(times))
    return SpikeTrains.from_seconds(trains)
