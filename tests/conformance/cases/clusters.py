import numpy as np
from conformance.suite import Case
from conformance.worlds import IN_RESPONSE, TIME_MS, World

WORLD = World(units=24)


def one_shape(trials, units, meta):
    """Units differ in their mean rate and in the size of their response, and in nothing else."""
    levels, gains = np.resize([-1, 0, 0.7], len(units)), np.linspace(0.5, 4, len(units))
    return levels[:, None] + np.log1p(gains[:, None] * IN_RESPONSE)


def three_shapes(trials, units, meta):
    return 1.0 * (np.arange(len(units))[:, None] % 3 == TIME_MS // 200)


def first_shape_rises(trials, units, meta):
    return np.outer(np.linspace(-0.4, 0.4, len(trials)), np.where(np.arange(len(units)) % 3, -1, 1))[
        ..., None
    ]


TYPES, LINKED = WORLD.with_effects(three_shapes), WORLD.with_effects(three_shapes, first_shape_rises)
FIELDS = {"clusters": 3, "resamples": 5}
CASES = [
    Case(
        "clusters",
        FIELDS,
        WORLD.with_effects(one_shape),
        planted={"clusters": TYPES, "stability": TYPES},
        common_effect=one_shape,
    ),
    Case("clusters", FIELDS | {"preset": "thesis"}, WORLD, common_effect=one_shape, variant="thesis", runs=2),
    Case(
        "association",
        {"clusters": 3, "permutations": 199},
        TYPES,
        planted={"rising": LINKED, "slopes": LINKED},
        common_effect=three_shapes,
    ),
]
