from dataclasses import replace

import numpy as np
from conformance.suite import Case
from conformance.worlds import World, stimulus_effect

WORLD, SMALL = World(), World(trials=24, units=3)
SELECTIVE = WORLD.with_effects(stimulus_effect(0.9))


def opposite_trends(trials, units, meta):
    return np.outer(np.linspace(-0.4, 0.4, len(trials)), np.resize([1, -1], len(units)))[..., None]


DRIFTING = WORLD.with_effects(opposite_trends)
CASES = [
    Case(
        "psth",
        {"label": "stimulus"},
        true_in={"unequal": ("rates", "unit")},
        planted={"rates": SELECTIVE, "unit": SELECTIVE},
    ),
    Case("psth", {"label": "level"}, replace(WORLD, sessions=3, units=4), variant="study", runs=2),
    Case("drift", true_in={"drift": ("drift", "unit")}, planted={"drift": DRIFTING, "unit": DRIFTING}),
    Case("raster", {"label": "stimulus", "units": [0]}, SMALL, runs=1),
    Case("lfp", {"label": "stimulus"}, replace(SMALL, lfp=True), runs=1),
    *(Case(analysis, world=SMALL, runs=1) for analysis in ("overview", "behaviour", "trial", "population")),
]
