from dataclasses import replace

from conformance.suite import Case
from conformance.worlds import World, stimulus_effect

RESPONSE = {"label": "response", "permutations": 39}
SLIDING = {"start_ms": -100, "stop_ms": 400, "window_ms": 100, "step_ms": 100}
CODES_RESPONSE = World(trials=160).with_effects(stimulus_effect(1.0, "response"))

# Units that code the stimulus make the response decodable, but never beyond the stimulus.
CASES = [
    Case(
        analysis,
        {**RESPONSE, **fields},
        true_in={"unequal": ("decodable",)},
        planted={"decodable": CODES_RESPONSE, "beyond": CODES_RESPONSE},
        common_effect=stimulus_effect(1.5),
    )
    for analysis, fields in (("decode", {}), ("timecourse", SLIDING))
]

STIMULUS = {"label": "stimulus", "permutations": 39}
CODES_STIMULUS = World().with_effects(stimulus_effect(1.0))
DECODABLE = {"true_in": {"unequal": ("decodable",)}, "planted": {"decodable": CODES_STIMULUS}}
ONE_AREA = World(trials=160, units=24).with_effects(stimulus_effect(1.0, area="B"))

CASES += [
    Case("generalisation", {**STIMULUS, **SLIDING}, **DECODABLE),
    Case(
        "generalisation",
        {**STIMULUS, **SLIDING, "across": "context"},
        World(contexts=True),
        planted={"decodable": replace(CODES_STIMULUS, contexts=True)},
        common_effect=stimulus_effect(1.5, context="behaving"),  # a code that the other context lacks
        variant="across",
    ),
    Case(
        "importance",
        {**STIMULUS, "start_ms": 100, "stop_ms": 300},
        World(units=24),
        true_in={"unequal": ("decodable",)},
        planted={"decodable": ONE_AREA, "best": ONE_AREA},
        runs=3,
    ),
    Case("grid", {"label": "stimulus", "C_values": [1, 10], "gamma_values": [0.01, 0.1]}, runs=1),
    Case("trajectories", STIMULUS, true_in={"unequal": ("distance",)}, planted={"distance": CODES_STIMULUS}),
]
