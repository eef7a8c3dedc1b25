"""What the analyses that read a stimulus out of modelled cells share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.params import param
from ...errors import InputError
from ...text import as_text
from .fisher import RESAMPLES, bootstrap_weights
from .stimuli import from_axis, to_axis
from .tuned import Model, Population, TunedRequest


class CodingRequest(TunedRequest):
    stimulus: float | None = param(
        None,
        "Compare at",
        "The stimulus at which groups are compared, in the label's unit. "
        "By default the trained one, or else the middle one.",
        empty="auto",
    )
    model: Model = param(
        "gaussian", "Tuning model", "Each cell's curve is its Gaussian fit, or its principal components."
    )

    def position(self, population: Population) -> float:
        """Where on the axis groups are compared."""
        stimuli = population.responses.stimuli
        if self.stimulus is not None and not stimuli[0] <= self.stimulus <= stimuli[-1]:
            raise InputError(
                f"stimulus: {as_text(self.stimulus)} is outside the tested range of {self.label}. "
                f"Choose from {as_text(stimuli[0])} to {as_text(stimuli[-1])}."
            )
        choices = (self.stimulus, self.trained, stimuli[len(stimuli) // 2])
        chosen = next(each for each in choices if each is not None and stimuli[0] <= each <= stimuli[-1])
        return float(to_axis(chosen, self.axis))

    def coding_facts(self, position: float) -> dict[str, Any]:
        return {"stimulus": float(f"{from_axis(position, self.axis):.12g}"), "axis_unit": self.axis_unit}

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        curves = "Gaussian fits" if self.model == "gaussian" else "principal-component reconstructions"
        return (
            f"{super().methods_text(facts)} Cells were modelled as independent Poisson units with their "
            f"{curves} as rates. Intervals hold 95% of {RESAMPLES:,} resamples of sessions and their units."
        )


def resampled_units(population: Population, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return bootstrap_weights(population.responses.units["session"].to_numpy(str)[rows], rng)
