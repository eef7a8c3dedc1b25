"""The fields that the analyses of a numeric stimulus share."""

from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, model_validator

from ...core import options
from ...core.context import Context
from ...core.fields.folds import PermutationFields
from ...core.fields.study import SessionFields
from ...core.fields.trials import LabelFields, StopEventFields, TrialFields
from ...core.params import Values, param
from ...core.request import Request
from .stimuli import Axis

Model = Literal["gaussian", "pca"]


class StimulusRequest(SessionFields, PermutationFields, StopEventFields, TrialFields, LabelFields, Request):
    """The trials of a session or a study, with a numeric label as the stimulus axis."""

    scope = "any"
    label_use = "numeric"
    # A constant and not a field: a stimulus axis is never split into two classes.
    split: ClassVar[None] = None  # type: ignore[misc]

    label: str | None = param(
        None,
        "Stimulus",
        "The numeric trials column that rates are set against.",
        options=options.numeric_labels,
        resets=("classes", "axis", "period", "trained", "second_label", "stimulus", "step"),
        place="bar",
    )
    axis: Axis | None = param(
        None,
        "Axis",
        "Widths, steps and thresholds are in the label's unit (linear) or in octaves. "
        "Octaves are the default for a frequency with log-spaced values.",
        resets=("step",),
    )
    period: float | None = param(
        None,
        "Period",
        "The length of the circle that the stimuli lie on: 360 for direction, 180 for orientation, 0 for a "
        "line. By default, evenly spaced stimuli whose steps add up to 180, 360, π or 2π are on a circle.",
        ge=0,
        le=1e9,
        resets=("axis", "step"),
        empty="auto",
    )
    trained: float | None = param(
        None,
        "Trained stimulus",
        "Marked in the figures, in the label's unit. By default the session key trained_<label>.",
        empty="none",
    )

    @model_validator(mode="after")
    def _check_circle(self) -> Self:
        if self.period and self.axis == "octave":
            raise ValueError("period: an octave axis does not wrap. Set period to 0, or axis to linear.")
        return self

    @property
    def stimulus_name(self) -> str:
        """The name that figures and sentences take the stimulus's noun and unit from."""
        return str(self.label)

    @property
    def axis_unit(self) -> str:
        """The unit of widths, steps and thresholds."""
        return "octaves" if self.axis == "octave" else str(self.label)

    @property
    def window_s(self) -> float:
        """The length of the window in which spikes are counted."""
        return self.span_ms / 1000


def _group_keys(request: Any, context: Context) -> list[str]:
    return [*options.session_keys(request, context), *options.unit_columns(request, context), "none"]


class PopulationFields(BaseModel, defer_build=True):
    """How units are grouped, and which of them the population models are made of."""

    by: Values | None = param(
        None,
        "Group by",
        'The session keys and units columns that groups are made by; "none" for one group.',
        options=_group_keys,
    )
    min_r2: float = param(
        0.6,
        "R² above",
        "Units whose fit explains no more than this stay out of the population models.",
        ge=0,
        le=1,
        slider=(0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    )
    components: int | None = param(
        None,
        "Components",
        "How many the PCA model keeps; by default as many as predict held-out trials best.",
        ge=1,
        le=200,
        empty="best",
        place="folded",
    )


class CodingFields(BaseModel, defer_build=True):
    """The model of the cells that a stimulus is read from, and the stimulus at which groups are compared."""

    stimulus: float | None = param(
        None,
        "Compare at",
        "The stimulus at which groups are compared, in the label's unit. "
        "By default the trained one, or else the middle one (on a circle, the first presented).",
        empty="auto",
    )
    model: Model = param(
        "gaussian",
        "Tuning model",
        "Each cell's curve is its fit (Gaussian, or von Mises on a circle), or its principal components.",
    )
