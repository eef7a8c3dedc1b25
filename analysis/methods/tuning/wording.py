"""Stimuli and steps as they stand in a sentence or on an axis."""

from collections.abc import Callable, Iterable

import numpy as np

from ...wording.columns import amount, noun, unit_of
from ...wording.numbers import rounded
from .fields import StimulusRequest


def unit_column(request: StimulusRequest) -> str:
    """A name that ends in the stimulus's unit. A circle of 180 or 360 is in degrees by default."""
    name = request.stimulus_name
    return f"{name}_deg" if request.period in (180, 360) and unit_of(name) == noun(name) else name


def stimulus_text(request: StimulusRequest, stimulus: float, digits: int = 4) -> str:
    return amount(unit_column(request), rounded(stimulus, digits))


def step_unit(request: StimulusRequest) -> str:
    """The unit of widths, steps and thresholds."""
    return "octaves" if request.axis == "octave" else unit_of(unit_column(request))


def step_text(request: StimulusRequest, step: float, digits: int = 2) -> str:
    """A width, step or threshold, with its unit if the label has one."""
    if request.axis != "octave":
        return stimulus_text(request, step, digits)
    number = rounded(step, digits)
    return "1 octave" if number == "1" else f"{number} octaves"


def at_stimulus(request: StimulusRequest, stimulus: float) -> str:
    if stimulus == request.trained:
        return "the trained stimulus"
    return f"{noun(request.stimulus_name)} {stimulus_text(request, stimulus)}"


def extent(values: Iterable[float], write: Callable[[float], str]) -> str:
    """One value, or the least and the greatest of several. It names no winner."""
    least, greatest = (write(float(end)) for end in np.quantile(list(values), [0, 1], method="nearest"))
    number, _, unit = least.partition(" ")
    if least == greatest:
        return least
    return f"{number if greatest.endswith(f' {unit}') else least} to {greatest}"
