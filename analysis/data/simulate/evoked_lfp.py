"""Simulated field potentials: evoked waves on red noise, made only when someone reads them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..fingerprint import fingerprint
from ..lfp import Lfp

_RESPONSE_S = 0.4  # no longer than the time between onsets
_NOISE_TAU_S = 0.02


def evoked_lfp(
    parameters: Mapping[str, float],
    onsets_s: np.ndarray,
    contrast: np.ndarray,
    duration_s: float,
    rng: np.random.Generator,
) -> Lfp:
    """`contrast[trial, channel, wave]` weighs a slow wave, a theta wave and a late slow wave."""
    shape = (int(duration_s * parameters["rate_hz"]), contrast.shape[1])
    samples = _Samples(parameters, onsets_s, contrast.astype(np.float32), shape, int(rng.integers(2**32)))
    return Lfp(samples, float(parameters["rate_hz"]), unit="µV", stamp=fingerprint(samples))


@dataclass(frozen=True, eq=False)
class _Samples:
    parameters: Mapping[str, float]
    onsets_s: np.ndarray
    contrast: np.ndarray
    shape: tuple[int, int]
    seed: int

    def __getitem__(self, index: Any) -> np.ndarray:
        return np.asarray(_generate(self)[index])


@lru_cache(maxsize=2)
def _generate(samples: _Samples) -> np.ndarray:
    from scipy.signal import lfilter

    parameters, rate_hz = samples.parameters, samples.parameters["rate_hz"]
    white = np.random.default_rng(samples.seed).standard_normal(samples.shape, np.float32)
    memory = np.exp(-1 / (rate_hz * _NOISE_TAU_S))
    scale = parameters["noise_uv"] * np.sqrt(1 - memory**2)
    data = lfilter(np.array([scale], np.float32), np.array([1, -memory], np.float32), white, axis=0)

    time_s = np.arange(int(_RESPONSE_S * rate_hz)) / rate_hz

    def bump(centre_s: float, width_s: float) -> np.ndarray:
        return np.exp(-0.5 * ((time_s - centre_s) / width_s) ** 2)

    gamma = 0.15 * bump(0.06, 0.02) * np.sin(2 * np.pi * 55 * time_s)
    common = parameters["evoked_uv"] * (0.5 * bump(0.07, 0.02) - bump(0.025, 0.008) + gamma)
    theta = bump(0.07, 0.05) * np.sin(2 * np.pi * 7 * time_s)
    waves = parameters["contrast_uv"] * np.array(
        [0.55 * bump(0.08, 0.035), 0.6 * theta, 0.5 * bump(0.2, 0.04)]
    )
    evoked = samples.contrast @ waves.astype(np.float32) + common.astype(np.float32)
    first = np.rint(samples.onsets_s * rate_hz).astype(np.int64)
    data[first[:, None] + np.arange(len(time_s))] += evoked.transpose(0, 2, 1)
    data.flags.writeable = False
    return np.asarray(data)
