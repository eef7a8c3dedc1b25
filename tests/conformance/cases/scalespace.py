import numpy as np
from conformance.suite import Case
from conformance.worlds import IN_RESPONSE, TIME_MS, World, stimulus_effect

GRID = {"label": "stimulus", "start_ms": -100, "stop_ms": 500, "windows_ms": [100, 200], "step_ms": 100}
MAPS = {**GRID, "permutations": 39}
CODES_STIMULUS = World().with_effects(stimulus_effect(1.0))


def one_unit(column="stimulus", unit=3, when=IN_RESPONSE):
    def effect(trials, units, meta):
        is_first_class = (trials[column] == trials[column].min()).to_numpy()
        return 1.5 * np.outer(is_first_class, units["unit"] == unit)[..., None] * when

    return effect


ONE_OF_EACH = World().with_effects(one_unit(), one_unit("correct", 5))
EARLY_AND_LATE = World(trials=160).with_effects(
    stimulus_effect(1.0), stimulus_effect(1.0, "correct", when=TIME_MS > 300)
)
BRIEF = World(trials=240).with_effects(stimulus_effect(0.6, when=(TIME_MS > 100) & (TIME_MS < 200)))


def same_onset_one_weaker(trials, units, meta):
    strong, weak = (stimulus_effect(size, name) for size, name in ((1.2, "stimulus"), (0.6, "correct")))
    return strong(trials, units, meta) + weak(trials, units, meta)


CASES = [
    Case(
        "scalespace",
        MAPS,
        true_in={"unequal": ("decodable", "count", "latencies")},
        planted={
            "decodable": ONE_OF_EACH,
            "best": ONE_OF_EACH,
            "count": CODES_STIMULUS,
            "latencies": CODES_STIMULUS,
        },
    ),
    Case(
        "signatures",
        {**MAPS, "second_label": "correct"},
        true_in={"unequal": ("decodable",)},
        planted={
            "decodable": ONE_OF_EACH,
            "best": ONE_OF_EACH,
            "second_best": ONE_OF_EACH,
            "order": EARLY_AND_LATE,
        },
        common_effect=same_onset_one_weaker,
        runs=3,
    ),
    Case(
        "joint",
        {**MAPS, "windows_ms": [100]},  # two windows share the common effect
        true_in={"unequal": ("decodable",)},
        planted={"decodable": CODES_STIMULUS, "best": BRIEF},
    ),
    Case("countfit", {"label": "stimulus"}, runs=1),
]
