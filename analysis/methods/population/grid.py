"""The support-vector machine's score over a grid of C and gamma."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from ...core.context import Context
from ...core.params import Numbers, param
from ...core.registry import register
from ...core.result import Result
from ...decoding.classifiers.svm import noting_unfinished_fits
from ...decoding.tally import Tally
from ...errors import InputError
from ...work import stage
from .decode import Decode

Axis = Annotated[Numbers, Field(max_length=64)]
_UNUSED: dict[str, Any] = {"place": "hidden"}


def powers_of_two(first: int, last: int) -> tuple[float, ...]:
    """Every second one, as is usual for a coarse search."""
    return tuple(2.0**power for power in range(first, last + 1, 2))


_GAMMA_FACTORS = powers_of_two(-8, 4)


@register
class SvmGrid(Decode):
    """How a support-vector machine's cross-validated score depends on C and gamma."""

    analysis = "grid"

    classifier: Literal["svm", "svr"] = param(
        "svm", "Classifier", "Classes, or a regression of a number.", resets=("metric",)
    )
    C_values: Axis = param(powers_of_two(-5, 7), "C values", "The costs of a training error.", place="folded")
    gamma_values: Axis | None = param(
        None,
        "Gamma values",
        "The kernel's inverse squared widths; by default seven, from about 1/256 to 16 times 1 / features.",
        empty="around 1 / features",
        place="folded",
    )
    kernel: Literal["poly", "rbf"] = param("rbf", "Kernel", "Cubic or Gaussian.")
    C: float = param(1.0, "C", "Not used: see C_values.", **_UNUSED)
    gamma: float | None = param(None, "Gamma", "Not used: see gamma_values.", **_UNUSED)
    tune: bool = param(False, "Nested selection", "Not used: every pair is scored.", **_UNUSED)
    permutations: int | None = param(0, "Permutations", "Not used: the map is not tested.", **_UNUSED)

    def compute(self, context: Context) -> Result[Self]:
        for field in ("C_values", "gamma_values"):
            if not all(1e-9 <= value <= 1e9 for value in getattr(self, field) or ()):
                raise InputError(f"{field}: every value must lie between 1e-9 and 1e9.")
        problem = self.replace(permutations=0, tune=False).pose(context)
        usual = 2.0 ** -round(math.log2(min(problem.facts["features"], self.components or math.inf)))
        C_values = sorted(set(self.C_values))
        gammas = sorted(set(self.gamma_values or [usual * factor for factor in _GAMMA_FACTORS]))
        candidates, decoder = self.svm_candidates(C_values, gammas, problem.features), problem.decoder
        note = "The best cell's score is optimistic, since it was chosen on the trials that test it."
        repeats: list[list[Tally]] = []

        def as_result(by_repeat: list[list[Tally]]) -> Result[Self]:
            scores = np.mean([[tally.scores().item() for tally in each] for each in by_repeat], axis=0)
            table = pd.DataFrame(candidates.settings).assign(score=scores, chance=problem.facts["chance"])
            return Result(self, {"scores": table}, [*problem.notes, note], problem.facts)

        def publish(so_far: list[Tally]) -> None:
            context.publish(lambda: as_result(repeats or [so_far]))

        for repeat, plan in enumerate(problem.plans):
            share = repeat / len(problem.plans), (repeat + 1) / len(problem.plans)
            with stage("Fitting the grid", *share), noting_unfinished_fits(problem.notes):
                trainings = decoder.trainings(problem.features.values, plan)
                repeats.append(candidates.tallies(trainings, decoder.metric, publish))
        return as_result(repeats)

    def describe_classifier(self) -> str:
        return (
            f"The label was decoded by a support-vector machine with the {self.kernel} kernel, for "
            f"{len(self.C_values)} values of C and {len(self.gamma_values or _GAMMA_FACTORS)} of gamma."
        )
