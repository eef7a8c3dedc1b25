import numpy as np
from conformance.suite import Case
from conformance.worlds import TIME_MS, World, stimulus_effect

WAVES = np.random.default_rng(0).normal(size=len(TIME_MS))


def shared_waves(strength, stimulus=None):
    """Every unit follows one irregular course: in all trials, or in those of one stimulus."""

    def effect(trials, units, meta):
        is_affected = (trials["stimulus"] == stimulus).to_numpy() | (stimulus is None)
        return strength * is_affected[:, None, None] * WAVES

    return effect


PAIR = World(units=2, classes=4, trials=160)
DEPENDENT_ONCE = PAIR.with_effects(shared_waves(0.9, "s1"))

CASES = [
    Case(
        "ica",
        {"label": "stimulus"},
        World(classes=4, units=6),
        true_in={"unequal": ("dependency",)},
        planted={
            "dependency": DEPENDENT_ONCE,
            "best": DEPENDENT_ONCE,
            "separation": PAIR.with_effects(stimulus_effect(1.5)),
        },
        common_effect=shared_waves(0.5),
    )
]
