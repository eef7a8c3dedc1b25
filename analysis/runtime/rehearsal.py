"""Running every analysis on a little simulated data, to compile its kernels. `compile_ahead` starts it."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numba.core import event

from ..data.memory import from_counts, from_spikes
from ..data.session import Session
from ..data.study import Study
from ..decoding.classifiers import CLASSIFIERS, REGRESSORS
from ..methods import MODULES
from .dispatch import request_class
from .run import run

_TRIALS, _UNITS = 96, 12
_EDGES_S = np.arange(-500, 1001, 50) / 1000
_FIRST = ("atlas", "timecourse", "psth", "decode")  # the home page, and where most go from it


def _sessions(name: str, seed: int, **meta: Any) -> tuple[Session, Session]:
    """Units that are tuned to a direction: as spike times, and as counts."""
    rng = np.random.default_rng(seed)
    direction = rng.permutation(np.arange(_TRIALS) % 12) * 30
    trials = {"onset": 2.0 + 3 * np.arange(_TRIALS), "direction": direction, "side": direction // 180}
    tuning = 1 + np.cos(np.radians(direction[:, None] - 30 * np.arange(_UNITS)))
    counts = rng.poisson(0.4 + tuning[..., None] * (_EDGES_S[:-1] >= 0))
    trial, unit, bin_index = np.indices(counts.shape).reshape(3, -1).repeat(counts.ravel(), axis=1)
    time_s = trials["onset"][trial] + rng.uniform(_EDGES_S[bin_index], _EDGES_S[bin_index + 1])
    return (
        from_spikes(trials, {"unit": unit, "time": time_s}, name=name, simulated=True, **meta),
        from_counts(trials, counts, _EDGES_S, name=name, simulated=True, **meta),
    )


def requests() -> Iterator[dict[str, Any]]:
    """Each analysis at its defaults, and each classifier, with two classes and with many."""
    spikes, counts = _sessions("passive", 0, subject="a", date="day1", context="passive")
    other, _ = _sessions("behaving", 1, subject="a", date="day1", context="behaving")
    study = Study.of("study", [spikes, other])
    by_scope: dict[str, list[Session | Study]] = {"study": [study], "any": [spikes, counts, study]}
    for analysis in dict.fromkeys([*_FIRST, *MODULES]):
        named = request_class(analysis)
        labels = [{"label": "side"}, {"label": "direction"}] if "label" in named.model_fields else [{}]
        suited = by_scope.get(named.scope, [spikes, counts])
        yield from ({"analysis": analysis, "data": data, **label} for data in suited for label in labels)
    for classifier in CLASSIFIERS:
        for label in ("direction",) if classifier in REGRESSORS else ("side", "direction"):
            for analysis in ("decode", "timecourse"):
                yield {"analysis": analysis, "data": spikes, "label": label, "classifier": classifier}
    yield {"analysis": "decode", "data": spikes, "label": "side", "bin_ms": 10}  # more features than trials


def _wait_for_turn() -> None:
    with suppress(OSError):
        print(flush=True)
        if sys.stdin.readline():
            return
    os._exit(1)  # the server has ended


class _Turns(event.Listener):
    def on_start(self, compiling: event.Event) -> None:
        _wait_for_turn()

    def on_end(self, compiling: event.Event) -> None:
        pass


if __name__ == "__main__":
    event.register("numba:compile", _Turns())
    for request in requests():
        _wait_for_turn()
        with suppress(Exception):  # one that this data does not suit must not stop the others
            run(request, cache=False)
