"""Small simulated sessions with a planted truth."""

import numpy as np
import pandas as pd

from spikelens.analysis.data.activity import SpikeTrains
from spikelens.analysis.data.session import Session
from spikelens.analysis.data.simulate.spiking import poisson_train


def session_from_rates(rates_hz, edges_ms, labels, seed=0, name="planted", units=None, **meta):
    """Poisson spikes from rates_hz[trial, unit, bin]. `labels` and `units` map columns to their values."""
    rng = np.random.default_rng(seed)
    edges_s = np.asarray(edges_ms) / 1000
    trial_count, unit_count, _ = rates_hz.shape
    onsets = 10 + np.arange(trial_count) * np.ceil(np.ptp(edges_s) + 1)
    trains = [poisson_train(rates_hz[:, unit], onsets, edges_s, rng) for unit in range(unit_count)]
    return Session(
        name,
        pd.DataFrame({"onset": onsets, **labels}),
        pd.DataFrame({"unit": np.arange(unit_count), **(units or {})}),
        SpikeTrains.from_seconds(trains),
        meta=meta,
    )


def planted_session(trials=120, units=8, classes=2, effect_hz=30.0, seed=0, **meta):
    """10 Hz from −200 to 500 ms; from 100 to 300 ms a unit adds `effect_hz` for its own `stimulus`."""
    codes = np.random.default_rng(seed).permutation(np.arange(trials) % classes)
    rates = np.full((trials, units, 3), 10.0)
    rates[:, :, 1] += effect_hz * (codes[:, None] == np.arange(units) % classes)
    labels = {"stimulus": [f"s{code}" for code in codes]}
    return session_from_rates(rates, [-200, 100, 300, 500], labels, seed, **meta)
