"""How often the default test calls drifting noise significant, and how often it finds a planted effect.

    python benchmarks/calibration.py [SESSIONS]

With SPIKELENS_RECORDINGS set, made-up block labels are also laid over real prefrontal baseline activity.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import spikelens
from spikelens.analysis.data.activity import BinnedCounts
from spikelens.analysis.data.clock import ms_to_ticks, seconds_to_ticks
from spikelens.analysis.data.references import open_data
from spikelens.analysis.data.session import Session
from spikelens.analysis.data.study import as_study

TRIALS, UNITS, WINDOW_MS = 240, 20, 1000
WEAK, MODERATE, STRONG = 0.1, 0.15, 0.3  # the spread of a unit's log rate over classes
DRIFT = 0.3  # the spread of a unit's log rate over the session
Maker = Callable[[np.random.Generator], Session]


def wander(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> np.ndarray:
    """Standardised along trials: a random walk if `memory` is 1, and faster fluctuations below that."""
    values = rng.normal(size=shape)
    for trial in range(1, len(values)):
        values[trial] += memory * values[trial - 1]
    return (values - values.mean(axis=0)) / values.std(axis=0)


def above_median(values: np.ndarray) -> np.ndarray:
    return (values > np.median(values)).astype(int)


def uneven_blocks(rng: np.random.Generator, trials: int = TRIALS, about: int = 20) -> np.ndarray:
    return np.repeat(np.arange(trials) % 2, rng.integers(0.6 * about, 1.4 * about + 1, trials))[:trials]


def with_aborted(classes: int, run: int, aborted: int, rng: np.random.Generator) -> np.ndarray:
    """A cycle of the classes in runs, less some trials."""
    return np.delete(np.arange(TRIALS) // run % classes, rng.choice(TRIALS, aborted, replace=False))


DESIGNS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "Random order": lambda rng: rng.permutation(np.arange(TRIALS) % 2),
    "Alternating": lambda rng: np.arange(TRIALS - 1) % 2,
    "Alternating, one trial aborted": partial(with_aborted, 2, 1, 1),
    "Alternating, two aborted": partial(with_aborted, 2, 1, 2),
    "Alternating, twelve aborted": partial(with_aborted, 2, 1, 12),
    "Cyclic, two aborted": partial(with_aborted, 3, 1, 2),
    "Blocks of 4, two aborted": partial(with_aborted, 2, 4, 2),
    "Cyclic, three classes": lambda rng: np.arange(TRIALS - 1) % 3,
    "Blocks of 4": lambda rng: np.arange(TRIALS) // 4 % 2,
    "Blocks of 8": lambda rng: np.arange(TRIALS) // 8 % 2,
    "Blocks of 12 to 28": uneven_blocks,
    "Eight long blocks": lambda rng: np.arange(TRIALS) * 8 // TRIALS % 2,
    "Slowly varying reaction time": lambda rng: above_median(
        wander(rng, (TRIALS,), 0.97) + rng.normal(0, 0.7, TRIALS)
    ),
    "Reaction time with a trend": lambda rng: above_median(
        np.linspace(0, 3, TRIALS) + rng.normal(size=TRIALS)
    ),
}


def simulated(design: str, effect: float, rng: np.random.Generator) -> Session:
    """Poisson counts of about 4 spikes, under one of three speeds of drift."""
    codes = DESIGNS[design](rng)
    drift = DRIFT * wander(rng, (len(codes), UNITS), rng.choice([1, 0.98, 0.9]))
    tuning = effect * rng.normal(size=(codes.max() + 1, UNITS))
    counts = rng.poisson(4 * np.exp(drift + tuning[codes]))[..., None]
    onsets = np.arange(len(codes), dtype=float)
    return Session(
        design,
        pd.DataFrame({"onset": onsets, "made_up": codes}),
        pd.DataFrame({"unit": range(UNITS)}),
        BinnedCounts(counts, ms_to_ticks([-WINDOW_MS, 0]), seconds_to_ticks(onsets)),
    )


def relabelled(sessions: list[Session], rng: np.random.Generator) -> Session:
    session = sessions[rng.integers(len(sessions))]
    return replace(session, trials=session.trials.assign(made_up=uneven_blocks(rng, len(session.trials), 50)))


def share_significant(make: Maker, sessions: int, naive: bool = False, **fields: Any) -> float:
    """`naive` is the common practice: random folds, and one plain shuffle."""
    found = 0
    for seed in range(sessions):
        session = make(np.random.default_rng(seed))
        if naive:
            session, fields = replace(session, meta={"ordered": False}), {**fields, "fold_scheme": "random"}
        request = {"analysis": "decode", "data": session, "label": "made_up", "seed": seed, **fields}
        result = spikelens.run({**request, "start_ms": -WINDOW_MS, "stop_ms": 0}, cache=False)
        found += result.table["p"].item() <= 0.05
    return found / sessions


def main(sessions: int) -> None:
    def print_row(design: str, noise: Maker, *effects: Maker) -> None:
        shares = [
            share_significant(noise, sessions // 2, naive=True),
            share_significant(noise, sessions),
            share_significant(noise, sessions, classifier="prototype"),
            *(share_significant(effect, sessions // 2) for effect in effects),
        ]
        print(f"| {design} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)

    print(
        "| Design | Noise, common practice | Noise, `lda` | Noise, `prototype` | Weak | Moderate | Strong |"
    )
    print("|---|---|---|---|---|---|---|")
    for design in DESIGNS:
        print_row(design, *(partial(simulated, design, effect) for effect in (0, WEAK, MODERATE, STRONG)))
    if recordings := os.environ.get("SPIKELENS_RECORDINGS"):
        study = as_study(open_data(Path(recordings) / "prefrontal-two-step"))
        real = [source.load() for source in study.sources]
        print_row("Real prefrontal baseline, blocks of 30 to 70", partial(relabelled, real))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
