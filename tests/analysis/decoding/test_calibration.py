"""A small seeded run of benchmarks/calibration.py."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np

calibration = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "calibration.py"))
DRIFTING = ["Blocks of 12 to 28", "Slowly varying reaction time", "Reaction time with a trend"]


def share(designs, effect, sessions, **fields):
    makers = [partial(calibration["simulated"], design, effect) for design in designs]
    return np.mean(
        [calibration["share_significant"](make, sessions, permutations=39, **fields) for make in makers]
    )


def test_drift_fools_common_practice_but_not_the_default():
    assert share(DRIFTING, 0, 10, naive=True) > 0.4
    assert share(DRIFTING, 0, 30) <= 0.07


def test_a_planted_effect_is_found():
    designs = ["Random order", "Alternating", "Cyclic, three classes", "Blocks of 4", "Blocks of 8"]
    assert share(designs, calibration["MODERATE"], 6) >= 0.8


def test_aborted_trials_cost_an_alternating_order_no_power():
    designs = ["Alternating, one trial aborted", "Alternating, two aborted", "Cyclic, two aborted"]
    designs.append("Blocks of 4, two aborted")
    assert share(designs, calibration["WEAK"], 8) >= 0.9
