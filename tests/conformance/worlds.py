"""Simulated studies in which it is known which claims are true."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from spikelens.analysis.data.activity import SpikeTrains
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.lfp import Lfp
from spikelens.analysis.data.session import Session
from spikelens.analysis.data.simulate.spiking import poisson_train
from spikelens.analysis.data.study import Study

EDGES_MS = np.arange(-300, 601, 50)
TIME_MS = EDGES_MS[:-1] + 25
IN_RESPONSE = (TIME_MS > 100) & (TIME_MS < 300)
BASELINE_HZ, LEVELS, LFP_HZ = 20.0, 8, 200
TASKS = ("first", "second")


@dataclass(frozen=True)
class World:
    """Poisson units at 20 Hz from −300 to 600 ms around each onset.

    Trials have `stimulus` (s0, s1…), `level` (0 to 70), `response`, `correct`, `reaction_ms` and, with
    `contexts`, a passive and a behaving block. Units have `area` (A, B, C). Sessions have `subject`, `date`
    and `task`. Each effect takes a session's trials, units and metadata, and returns a change of the log
    rate that broadcasts to [trial, unit, time].
    """

    sessions: int = 1
    subjects: int = 1
    trials: int = 96
    units: int = 12
    classes: int = 2
    contexts: bool = False
    lfp: bool = False  # four channels, which carry the log rates of the first four units
    drift: float = 0.0  # the spread of a unit's log rate over the session; labels then change slowly too
    unequal: bool = False  # areas, classes, contexts and tasks differ in size
    effects: tuple[Callable, ...] = ()

    def with_effects(self, *effects):
        return replace(self, effects=effects)

    def make(self, seed):
        sessions = [_session(self, index, seed) for index in range(self.sessions)]
        return sessions[0] if self.sessions == 1 else Study.of("simulated", sessions)


def stimulus_effect(strength=0.5, column="stimulus", area=None, context=None, task=None, when=IN_RESPONSE):
    """Units take turns to prefer each class. The keywords confine the effect."""

    def effect(trials, units, meta):
        values = trials[column]
        is_measurement = values.nunique() > LEVELS
        codes = pd.factorize(values > values.median() if is_measurement else values, sort=True)[0]
        prefers = codes[:, None] == np.arange(len(units)) % (codes.max() + 1)
        strengths = strength * (prefers - 0.5) * (task in (None, meta["task"]))
        if area is not None:
            strengths = strengths * (units["area"] == area).to_numpy()
        if context is not None:
            strengths = strengths * (trials["context"] == context).to_numpy()[:, None]
        return strengths[..., None] * when

    return effect


def level_tuning(strength=1.2):
    """Bell-shaped tuning to `level`, with the peaks spread evenly over each run of six units."""

    def effect(trials, units, meta):
        distance = trials["level"].to_numpy()[:, None] - (10 + 10 * (np.arange(len(units)) % 6))
        return strength * np.exp(-((distance / 18) ** 2))[..., None] * IN_RESPONSE

    return effect


def evoked(strength=0.7):
    """The same response in every unit and trial."""
    return lambda trials, units, meta: strength * IN_RESPONSE


def wander(rng, shape, memory=1.0):
    """Standardised along the first axis: a random walk if `memory` is 1, and faster below that."""
    values = lfilter([1], [1, -memory], rng.normal(size=shape), axis=0)
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _session(world, index, seed):
    rng = np.random.default_rng([seed, index])
    day, task = index // world.subjects, TASKS[index // world.subjects % 2]
    meta = {"subject": f"m{index % world.subjects}", "date": f"2026-01-{day + 1:02}", "task": task}
    count = world.trials * (3 if world.unequal and task == TASKS[1] else 1)
    trials, units = _trials(world, count, rng), _units(world)
    log_gain = np.zeros((count, world.units, len(TIME_MS)))
    log_gain += world.drift * wander(rng, (count, world.units, 1), rng.choice([1, 0.98, 0.9]))
    for effect in world.effects:
        log_gain += effect(trials, units, meta)
    onsets, rates_hz = trials["onset"].to_numpy(), BASELINE_HZ * np.exp(log_gain)
    trains = [poisson_train(rates_hz[:, unit], onsets, EDGES_MS / 1000, rng) for unit in range(world.units)]
    starts, stops = (seconds_to_ticks(onsets + edge / 1000) for edge in EDGES_MS[[0, -1]])
    return Session(
        f"{meta['subject']}-{meta['date']}",
        trials,
        units,
        SpikeTrains.from_seconds(trains),
        _lfp(log_gain, rng) if world.lfp else None,
        observed=Intervals(starts, stops),
        meta={**meta, "simulated": True},
    )


def _trials(world, count, rng):
    turns = np.r_[np.arange(world.classes), 0] if world.unequal else np.arange(world.classes)
    if world.drift:
        stimulus = np.repeat(np.resize(turns, count), rng.integers(6, 12, count))[:count]
        level = np.argsort(np.argsort(wander(rng, count, 0.9))) * LEVELS // count
        reaction = wander(rng, count, 0.97) + rng.normal(0, 0.7, count)
    else:
        stimulus, level = rng.permutation(np.resize(turns, count)), rng.permutation(count) % LEVELS
        reaction = rng.normal(size=count)
    correct = rng.random(count) < 0.75
    response = np.where(correct, stimulus, (stimulus + 1) % world.classes)
    columns = {
        "onset": 5 + 2.0 * np.arange(count),
        "stimulus": [f"s{code}" for code in stimulus],
        "level": 10 * level,
        "response": [f"s{code}" for code in response],
        "correct": correct,
        "reaction_ms": np.round(900 * np.exp(0.1 * reaction), 1),
    }
    if world.contexts:
        passive_trials = count // 3 if world.unequal else count // 2
        columns["context"] = np.where(np.arange(count) < passive_trials, "passive", "behaving")
    return pd.DataFrame(columns)


def _units(world):
    """Neighbouring units share an area, so that each area holds every preference."""
    shares = np.array([1, 1, 4] if world.unequal else [1, 1, 1])
    area = np.searchsorted(np.cumsum(shares) / shares.sum(), (np.arange(world.units) + 0.5) / world.units)
    return pd.DataFrame({"unit": np.arange(world.units), "area": np.array(["A", "B", "C"])[area]})


def _lfp(log_gain, rng):
    signal = np.repeat(log_gain[:, :4], LFP_HZ * 50 // 1000, axis=2)
    return Lfp((signal + rng.normal(size=signal.shape)).astype(np.float32), LFP_HZ, EDGES_MS[0] / 1000)
