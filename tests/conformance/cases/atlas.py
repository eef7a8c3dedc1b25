from conformance.suite import Case
from conformance.worlds import World, stimulus_effect

STUDY = World(sessions=4, subjects=4, trials=64, units=24)
FIELDS = {"start_ms": 0, "stop_ms": 400, "window_ms": 200, "step_ms": 100, "permutations": 39}
IN_ONE_AREA = STUDY.with_effects(stimulus_effect(1.2, area="A"))

CASES = [
    Case(
        "atlas",
        {**FIELDS, "labels": ["stimulus", "reaction_ms"], "unit_count": 4},
        STUDY,
        true_in={"unequal": ("decodable", "label: stimulus")},
        planted={
            **dict.fromkeys(("decodable", "label: stimulus", "best"), IN_ONE_AREA),
            "label: reaction_ms": STUDY.with_effects(stimulus_effect(1.0, "reaction_ms")),
        },
        runs=3,
    ),
]
