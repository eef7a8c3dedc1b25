import numpy as np
from conformance.suite import Case
from conformance.worlds import TIME_MS, World, evoked, stimulus_effect


def ramp(trials, units, meta):
    """The rate climbs from 10 to 40 Hz through the trial, and takes no notice of the onset."""
    return np.log(1 + TIME_MS / 600)


def one_unit(trials, units, meta):
    return stimulus_effect(2.0)(trials, units, meta) * (units["unit"] == 0).to_numpy()[:, None]


FIELDS = {"start_ms": -100, "stop_ms": 500, "window_ms": 100, "step_ms": 100, "permutations": 39}
SHARES = ("selective", "onset", "groups")
PLANTED = dict.fromkeys(SHARES, World().with_effects(stimulus_effect(1.2)))
RESPONSE = {**FIELDS, "label": "response"}

CASES = [
    Case(
        "selectivity",
        {**FIELDS, "label": "stimulus"},
        true_in={"unequal": SHARES},
        planted={**PLANTED, "best": World().with_effects(one_unit)},
    ),
    Case(
        "selectivity",
        {**FIELDS, "label": "stimulus", "versus": "reaction_ms"},
        World(sessions=4, subjects=2, trials=64, classes=3),
        true_in={"unequal": SHARES},
        runs=2,
        variant="of a study",
    ),
    Case("selectivity", {**RESPONSE, "balance_over": "stimulus"}, variant="choice probability"),
    Case("selectivity", {**RESPONSE, "covariates": ["stimulus", "time"]}, variant="with covariates"),
    Case("driven", planted={"driven": World().with_effects(evoked())}, common_effect=ramp),
]
