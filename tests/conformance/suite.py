"""What every analysis's findings must do. The tests run it on a few simulations, benchmarks/ on many."""

import pkgutil
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from conformance.worlds import World, stimulus_effect
from scipy.stats import binom

import spikelens

ALPHA = 0.05
SCENARIOS = ("noise", "drift", "unequal")


@dataclass(frozen=True)
class Case:
    """One analysis in the suite. Each file of `cases/` lists those of a subject as `CASES`.

    No finding may be supported more often than by chance in any scenario, unless `true_in` names it there:

    - noise: constant rates, and labels in random order;
    - drift: wandering rates, under labels in blocks, a staircase of levels and slow reaction times;
    - unequal: `common_effect` in every area, context and task alike, while these differ in size.

    `planted` gives, for each finding that can be supported, a world in which it must be.
    """

    analysis: str
    fields: Mapping = field(default_factory=dict)
    world: World = field(default_factory=World)
    true_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    planted: Mapping[str, World] = field(default_factory=dict)
    common_effect: Callable = field(default_factory=stimulus_effect)
    runs: int = 4  # of each scenario, in the tests
    variant: str = ""  # tells the cases of one analysis apart

    def __str__(self):
        return f"{self.analysis} {self.variant}".strip()

    def run(self, data, **fields):
        return spikelens.run({"analysis": self.analysis, "data": data, **self.fields, **fields}, cache=False)

    def world_of(self, scenario):
        if scenario == "unequal":
            return replace(self.world, unequal=True, effects=(self.common_effect,))
        return replace(self.world, drift=0.3) if scenario == "drift" else self.world


def all_cases():
    subjects = pkgutil.iter_modules([str(Path(__file__).with_name("cases"))])
    return [case for subject in subjects for case in import_module(f"conformance.cases.{subject.name}").CASES]


def simulate(case, world, runs):
    return [case.run(world.make(seed), seed=seed) for seed in range(runs)]


def supported_counts(results):
    """For each finding by name, in how many of the Results it is supported."""
    return Counter(
        name for result in results for name, found in result.findings.items() if found.verdict == "supported"
    )


def false_counts(case, scenario, results):
    true = case.true_in.get(scenario, ())
    return Counter({name: count for name, count in supported_counts(results).items() if name not in true})


def most_by_chance(runs):
    """The count of false findings that a valid test exceeds once in a thousand suites."""
    return int(binom.ppf(0.999, runs, ALPHA))


def verdicts_by_seed(case, data, name, seeds=3):
    return {case.run(data, seed=seed).findings[name].verdict for seed in range(seeds)}
