"""What `information` and `discrimination` share: where groups are compared, and how units are resampled."""

from typing import Any

import numpy as np

from ...errors import InputError
from ...text import as_text
from .fields import CodingFields
from .fisher import RESAMPLES, bootstrap_weights
from .responses import Responses

FEWEST_SUBJECTS = 3  # to serve as the replicates of a test


def compared_position(responses: Responses, stimulus: float | None) -> float:
    """Where on the axis groups are compared: at `stimulus`, else the trained one, else the middle one."""
    request, stimuli = responses.request, responses.stimuli
    if request.period:  # a circle has no middle, and takes the first stimulus presented
        given = request.trained if stimulus is None else stimulus
        return 0.0 if given is None else float(responses.scale.positions(given))
    if stimulus is not None and not stimuli[0] <= stimulus <= stimuli[-1]:
        raise InputError(
            f"stimulus: {as_text(stimulus)} is outside the tested range of {request.label}. "
            f"Choose from {as_text(stimuli[0])} to {as_text(stimuli[-1])}."
        )
    choices = (stimulus, request.trained, stimuli[len(stimuli) // 2])
    chosen = next(each for each in choices if each is not None and stimuli[0] <= each <= stimuli[-1])
    return float(responses.scale.positions(chosen))


def position_facts(responses: Responses, position: float) -> dict[str, Any]:
    """The stimulus at a position, rounded so that it equals the value that was put on the axis."""
    stimulus = float(f"{responses.scale.values(position):.12g}")
    return {"stimulus": stimulus, "axis_unit": responses.request.axis_unit}


def resampled_units(responses: Responses, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[1 + resample, unit]: `bootstrap_weights` of these units, by subject or, with few, by session."""
    subjects, sessions = responses.subjects[rows], responses.units["session"].to_numpy(str)[rows]
    return bootstrap_weights(subjects if len(set(subjects)) >= FEWEST_SUBJECTS else sessions, rng)


def idle_coding_fields(request: CodingFields) -> set[str]:
    """For `idle_fields`: only the PCA model has components."""
    return set() if request.model == "pca" else {"components"}


def describe_cells(fields: CodingFields) -> str:
    """Sentences for a paper's methods: the model of the cells, and the intervals."""
    curves = "fitted curves" if fields.model == "gaussian" else "principal-component reconstructions"
    return (
        f"Cells were modelled as independent Poisson units with their {curves} as rates. Intervals hold 95% "
        f"of {RESAMPLES:,} resamples of subjects (of sessions, with under three subjects) and their units."
    )
