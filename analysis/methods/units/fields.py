"""The fields of `selectivity`."""

from typing import Any

from ...core import options
from ...core.context import Context
from ...core.fields.folds import PermutationFields
from ...core.fields.study import SessionFields
from ...core.fields.training import Columns
from ...core.fields.trials import LabelFields, StopEventFields, TrialFields
from ...core.params import DURATIONS_MS, param
from ...features.windows import Windows

_DURATION: dict[str, Any] = {"unit": "ms", "ge": 0.1, "le": 86_400_000, "slider": DURATIONS_MS}


def other_labels(request: Any, context: Context) -> list[str]:
    return [name for name in options.labels(request, context) if name != request.label]


def _covariates(request: Any, context: Context) -> list[str]:
    session = context.session
    clocks = ["trial_number", "time"] if session.origins is None else ["trial_number"]
    return list(dict.fromkeys([*other_labels(request, context), *(clocks if session.ordered else [])]))


class SelectivityFields(PermutationFields, SessionFields, StopEventFields, LabelFields, TrialFields):
    """The windows in which classes are compared, and what is held fixed meanwhile."""

    window_ms: float | None = param(None, "Window length", "How long each window is.", **_DURATION)
    step_ms: float | None = param(None, "Step", "From one window's start to the next.", **_DURATION)
    balance_over: Columns | None = param(
        None,
        "Balance over",
        "Compares only trials that agree in these labels. For choice, balanced over the stimulus, the ROC "
        "area is the choice probability.",
        options=other_labels,
        empty="nothing",
    )
    covariates: Columns | None = param(
        None,
        "Covariates",
        "Fits a linear model of the count, to ask what the label adds to these columns, or to trial_number "
        "or time.",
        options=_covariates,
        empty="none",
    )
    by: str | None = param(
        None,
        "Group units by",
        'The units column within whose values selective units are counted; area by default, or "none".',
        options=lambda request, context: [*options.unit_columns(request, context), "none"],
        place="folded",
    )
    versus: str | None = param(
        None,
        "Second label",
        "Also measures this label, to set each unit's two selectivities against each other.",
        options=other_labels,
        empty="none",
    )

    @property
    def unit_column(self) -> str | None:
        return None if self.by == "none" else self.by

    @property
    def windows(self) -> Windows:
        if self.window_ms is None or self.step_ms is None:  # the range ends at an event
            return Windows.single(*self.range_ms)
        return Windows.sliding(*self.range_ms, self.window_ms, self.step_ms)
