from dataclasses import replace

import numpy as np
from conformance.suite import Case
from conformance.worlds import IN_RESPONSE, World, level_tuning

FIELDS = {"label": "level", "start_ms": 100, "stop_ms": 300, "permutations": 39}
WORLD = World(trials=128, units=18)
TUNED = WORLD.with_effects(level_tuning())


def wider_when_stronger(trials, units, meta):
    share = np.linspace(0, 1, len(units))
    distance = (trials["level"].to_numpy()[:, None] - 35) / (9 + 14 * share)
    return np.log1p((3 + 12 * share) * np.exp(-(distance**2)))[..., None] * IN_RESPONSE


def only_area_a_on_its_flanks(trials, units, meta):
    bump = np.exp(-(((trials["level"].to_numpy()[:, None] - 25) / 18) ** 2))
    return (1.5 * bump * (units["area"] == "A").to_numpy())[..., None] * IN_RESPONSE


def alike_in_every_unit(trials, units, meta):
    return 1.2 * np.exp(-(((trials["level"].to_numpy()[:, None, None] - 25) / 18) ** 2)) * IN_RESPONSE


CASES = [
    Case(
        "tuning",
        FIELDS | {"synthetic_cells": 1},
        WORLD,
        true_in={"unequal": ("tuned", "unit")},
        planted={
            "tuned": TUNED,
            "unit": TUNED,
            "correlated": replace(WORLD, units=36).with_effects(wider_when_stronger),
        },
        common_effect=level_tuning(),
    ),
    Case("tuning", FIELDS | {"synthetic_cells": 1, "period": 80}, WORLD, variant="circle", runs=2),
    Case(
        "information",
        FIELDS | {"by": "area"},
        WORLD,
        true_in={"unequal": ("information",)},
        planted={"information": TUNED, "best": WORLD.with_effects(only_area_a_on_its_flanks)},
        common_effect=alike_in_every_unit,
    ),
    Case(
        "information",
        FIELDS | {"by": "task"},
        replace(WORLD, sessions=6, subjects=3, trials=64, units=6),
        true_in={"unequal": ("information",)},
        common_effect=alike_in_every_unit,
        variant="study",
        runs=2,
    ),
    Case(
        "discrimination",
        FIELDS | {"size": 4, "populations": 2},
        WORLD,
        true_in={"unequal": ("information",)},
        planted={"information": TUNED},
        common_effect=level_tuning(),
        runs=2,
    ),
    Case("learning", {"inputs": "idealised"}, replace(WORLD, trials=16, units=3), runs=1),
]
