"""What `information` and `discrimination` share: where groups are compared, and how units are resampled."""

from typing import Any

import numpy as np

from ...errors import InputError
from ...text import as_text
from .fields import CodingFields, StimulusRequest
from .fisher import RESAMPLES, bootstrap_weights
from .responses import Responses
from .stimuli import from_axis, to_axis


def compared_position(responses: Responses, stimulus: float | None) -> float:
    """Where on the axis groups are compared: at `stimulus`, else the trained one, else the middle one."""
    request, stimuli = responses.request, responses.stimuli
    if stimulus is not None and not stimuli[0] <= stimulus <= stimuli[-1]:
        raise InputError(
            f"stimulus: {as_text(stimulus)} is outside the tested range of {request.label}. "
            f"Choose from {as_text(stimuli[0])} to {as_text(stimuli[-1])}."
        )
    choices = (stimulus, request.trained, stimuli[len(stimuli) // 2])
    chosen = next(each for each in choices if each is not None and stimuli[0] <= each <= stimuli[-1])
    return float(to_axis(chosen, request.axis))


def position_facts(request: StimulusRequest, position: float) -> dict[str, Any]:
    """The stimulus at a position, rounded so that it equals the value that was put on the axis."""
    return {"stimulus": float(f"{from_axis(position, request.axis):.12g}"), "axis_unit": request.axis_unit}


def resampled_units(responses: Responses, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[1 + resample, unit]: `bootstrap_weights` of the units in these rows."""
    return bootstrap_weights(responses.units["session"].to_numpy(str)[rows], rng)


def describe_cells(fields: CodingFields) -> str:
    """Sentences for a paper's methods: the model of the cells, and the intervals."""
    curves = "Gaussian fits" if fields.model == "gaussian" else "principal-component reconstructions"
    return (
        f"Cells were modelled as independent Poisson units with their {curves} as rates. "
        f"Intervals hold 95% of {RESAMPLES:,} resamples of sessions and their units."
    )
