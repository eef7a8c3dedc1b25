from dataclasses import replace

from conformance.suite import Case
from conformance.worlds import World, stimulus_effect

RESPONSE = {"label": "stimulus", "start_ms": 100, "stop_ms": 300}
AREAS = [{"area": [area]} for area in "ABC"]
SMALL = World(trials=64, units=6)
PAIRS = replace(SMALL, sessions=3, subjects=3, contexts=True, trials=96)
TASKS = replace(SMALL, sessions=6, subjects=3, trials=40)
LFP = replace(SMALL, lfp=True, units=4)
IN_AREA_A = World().with_effects(stimulus_effect(2.0, area="A"))
IN_FIRST_TASK = TASKS.with_effects(stimulus_effect(2.0, task="first"))


def at_one_level(trials, units, meta):
    """Only the trials of one level carry the stimulus."""
    return stimulus_effect(2.0)(trials, units, meta) * (trials["level"] == 0).to_numpy()[:, None, None]


def follows_the_response(trials, units, meta):
    return stimulus_effect(2.5, "response")(trials, units, meta)


CASES = [
    Case(
        "contexts",
        {**RESPONSE, "folds": 3},
        PAIRS,
        planted={
            "best": replace(PAIRS, sessions=4, subjects=4).with_effects(
                stimulus_effect(2, context="behaving")
            )
        },
    ),
    Case("compare", {**RESPONSE, "vary": "units", "values": AREAS[::2]}, planted={"best": IN_AREA_A}),
    Case(
        "sweep",
        {**RESPONSE, "vary": "units", "values": AREAS},
        planted={"best": IN_AREA_A},
        variant="of areas",
    ),
    Case(
        "sweep",
        {**RESPONSE, "vary": "length_ms", "values": [-200, 200]},
        TASKS,
        true_in={"unequal": ("best", "anova")},  # the window matters, and the task does not
        planted=dict.fromkeys(("anova", "follow_ups"), replace(IN_FIRST_TASK, sessions=10, subjects=5)),
        runs=2,
        variant="by task",
    ),
    Case("survey", RESPONSE, TASKS, planted={"best": IN_FIRST_TASK}, runs=2),
    Case(
        "breakdown",
        {**RESPONSE, "column": "level"},
        planted={"best": World(trials=320).with_effects(at_one_level)},
    ),
    Case(
        "breakdown",
        {**RESPONSE, "column": "level", "by": "none", "where": {"level": [0, 10]}},
        replace(TASKS, sessions=3, trials=128),
        true_in={"unequal": ("perceived", "anova", "follow_ups")},  # the units follow the true class
        planted=dict.fromkeys(
            ("perceived", "anova", "follow_ups"),
            replace(TASKS, subjects=6, trials=200).with_effects(follows_the_response),
        ),
        runs=2,
        variant="with the animal",
    ),
    Case(
        "ablation",
        {**RESPONSE, "bands": ["DC", "alpha", "beta"]},
        LFP,
        true_in={"unequal": ("best", "left_out")},  # a steady response lies in DC
        planted=dict.fromkeys(
            ("best", "left_out"), replace(LFP, trials=96).with_effects(stimulus_effect(2.0))
        ),
    ),
    Case(
        "reaction",
        {"start_ms": 175, "stop_ms": 225, "step_ms": 25, "folds": 3},
        SMALL,
        planted=dict.fromkeys(
            ("decodable", "best"), World(trials=400).with_effects(stimulus_effect(0.7, "reaction_ms"))
        ),
        runs=2,
    ),
]
