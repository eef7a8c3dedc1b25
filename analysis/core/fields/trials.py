"""The fields that choose a label, trials, units and time, shared by nearly every analysis."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, model_validator

from ...data.derived import checked_rules
from .. import options
from ..params import Conditions, Values, param

_DAY_MS = 86_400_000


class LabelFields(BaseModel, defer_build=True):
    """The trials column that is analysed, and how it is made into classes."""

    # What the label must be: classes to tell apart, a number, or classes if one is given at all.
    label_use: ClassVar[Literal["classes", "numeric", "optional"]] = "classes"

    label: str | None = param(
        None,
        "Label",
        "The trials column that says what was shown or done.",
        options=options.labels,
        resets=("classes", "split"),
        empty="none",
        place="bar",
    )
    classes: Values | None = param(
        None,
        "Classes",
        "The label's values to keep; all by default.",
        options=options.classes,
        empty="all",
        place="bar",
    )
    split: Literal["median", "quartiles"] | float | None = param(
        None,
        "Split",
        "Makes two classes of a numeric label: at its median, its outer quartiles, or a threshold.",
        options=options.splits,
        empty="none",
        place="bar",
    )


Derive = Annotated[dict[str, Any], AfterValidator(checked_rules)]


def derive_param() -> Any:
    """The Context of a Request with this field hands out sessions that already have the new labels."""
    return param(
        None,
        "New labels",
        'Makes labels from other columns, each by one rule: {"last_choice": {"previous": "choice"}}. '
        "The rules are previous, cross, merge and difference.",
        empty="none",
        place="bar",
    )


class EventFields(BaseModel, defer_build=True):
    """Which trials are analysed, and over which time around which event."""

    derive: Derive | None = derive_param()
    where: Conditions | None = param(
        None,
        "Trials",
        'Keeps trials by column: {"difficulty": ["easy"]}, or by min, max, above, below and not, as in '
        '{"reaction_ms": {"min": 200, "below": 600}, "outcome": {"not": ["aborted"]}}.',
        empty="all",
        place="bar",
    )
    align: str = param(
        "onset", "Align to", "The event at time zero: a time column.", options=options.events, place="bar"
    )
    start_ms: float | None = param(
        None,
        "Start",
        "Where the range starts, after the event.",
        unit="ms",
        ge=-_DAY_MS,
        le=_DAY_MS,
        place="bar",
    )
    stop_ms: float | None = param(
        None, "Stop", "Where the range stops, not included.", unit="ms", ge=-_DAY_MS, le=_DAY_MS, place="bar"
    )

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.start_ms is not None and self.stop_ms is not None and self.stop_ms <= self.start_ms:
            raise ValueError(
                f"stop_ms ({self.stop_ms:g}) is not after start_ms ({self.start_ms:g}). Move one of them."
            )
        return self

    @property
    def range_ms(self) -> tuple[float, float]:
        assert self.start_ms is not None and self.stop_ms is not None, "resolve the request first"
        return self.start_ms, self.stop_ms

    @property
    def span_ms(self) -> float:
        return self.range_ms[1] - self.range_ms[0]


class StopEventFields(BaseModel, defer_build=True):
    """A range that ends at an event, for an analysis that counts the spikes of its whole range at once."""

    stop_event: str | None = param(
        None,
        "Stop at",
        "Ends the range at each trial's own time of this event, such as offset_time, and takes rates. "
        "The range's stated stop is then the event's median time.",
        options=options.later_events,
        resets=("stop_ms",),
        empty="a fixed time",
    )

    @model_validator(mode="after")
    def _check_one_window(self) -> Self:
        fields = dict(self)
        if self.stop_event is not None and fields.get("bin_ms") is not None:
            raise ValueError("bin_ms: a range that ends at an event is one bin. Clear bin_ms or stop_event.")
        if self.stop_event is not None and fields.get("features") not in (None, "spikes"):
            raise ValueError("stop_event: the LFP's spectra need windows of one length. Clear stop_event.")
        return self


def silences_param() -> Any:
    return param(
        False,
        "Leave out silences",
        "Treats stretches in which a unit is silent for far longer than its rate allows as not recorded.",
        place="folded",
    )


class TrialFields(EventFields):
    """The trials and the time range, and the units whose spikes are counted there."""

    units: Conditions | Values | None = param(
        None,
        "Units",
        'A list of unit ids, or a filter on their columns such as {"area": ["V1"]}.',
        filters="units",
        empty="all",
        place="bar",
    )
    drop_silences: bool = silences_param()
