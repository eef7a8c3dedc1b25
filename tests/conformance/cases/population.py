from conformance.suite import Case
from conformance.worlds import World, stimulus_effect

CASES = [
    Case(
        "decode",
        {"label": "stimulus", "permutations": 39},
        true_in={"unequal": ("decodable",)},
        planted={"decodable": World().with_effects(stimulus_effect(1.0))},
    ),
]
