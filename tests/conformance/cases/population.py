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
