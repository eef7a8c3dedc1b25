"""The fields that choose trials, units and time, shared by nearly every analysis."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from ..data.session import Session, find_column
from ..errors import InputError
from ..features.defaults import default_label, default_range_ms
from ..features.filters import in_words, is_numeric
from ..features.labels import is_continuous
from ..features.selection import Selection, select
from ..text import as_text, choose_from, counted
from . import options
from .context import Context
from .params import Conditions, Values, param
from .request import Request

_DAY_MS = 86_400_000
_MOST_NAMED = 8


def saved_view(meta: Mapping[str, Any], analysis: str) -> dict[str, Any]:
    """`[view]` in session.toml gives defaults for every analysis, and `[view.<analysis>]` for one."""
    view = meta.get("view", {})
    common = {k: v for k, v in view.items() if k in ("where", "units") or not isinstance(v, Mapping)}
    own = view.get(analysis)
    return common | (dict(own) if isinstance(own, Mapping) else {})


def _classes_text(split: object, facts: Mapping[str, Any]) -> str:
    """As in ", split at its median, into up to 414 (283 trials) and above 414 (275 trials)"."""
    classes, sizes = [as_text(name) for name in facts["classes"]], facts.get("trials_per_class")
    rule = {"median": ", split at its median,", "quartiles": ", split at its quartiles,"}.get(str(split), "")
    if len(classes) > _MOST_NAMED:
        each = (
            f" of {' to '.join(f'{size:,}' for size in sorted({min(sizes), max(sizes)}))} trials"
            if sizes
            else ""
        )
        return f" into {len(classes):,} classes{each} ({classes[0]} to {classes[-1]})"
    if sizes:
        classes = [f"{name} ({counted(size, 'trial')})" for name, size in zip(classes, sizes, strict=True)]
    return f"{rule} into {', '.join(classes[:-1])} and {classes[-1]}"


class TrialRequest(Request):
    # What the label must be: classes to tell apart, a number, classes if given at all, or ignored.
    label_use: ClassVar[Literal["classes", "numeric", "optional", "none"]] = "classes"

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
    where: Conditions | None = param(
        None,
        "Trials",
        'Keeps trials by column: {"difficulty": ["easy"]}, or a range such as '
        '{"reaction_ms": {"min": 200, "max": 600}}, ends included.',
        empty="all",
        place="bar",
    )
    units: Conditions | Values | None = param(
        None,
        "Units",
        'A list of unit ids, or a filter on their columns such as {"area": ["V1"]}.',
        filters="units",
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

    drop_silences: bool = param(
        False,
        "Leave out silences",
        "Treats stretches in which a unit is silent for far longer than its rate allows as not recorded.",
        place="folded",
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

    def wants_classes(self) -> bool:
        """Whether a label that is a measurement is split at its median unless told otherwise."""
        return self.label_use in ("classes", "optional")

    def resolve(self, context: Context) -> Self:
        session = context.session
        request = self._with_saved_view(session)._with_label(session)
        if request.start_ms is not None and request.stop_ms is not None:
            session.event_seconds(request.align)  # which refuses an event that the session lacks
            return request
        start, stop = default_range_ms(session, request.align)
        if request.start_ms is not None and request.start_ms >= stop:
            stop = request.start_ms + stop - start
        elif request.stop_ms is not None and request.stop_ms <= start:
            start = request.stop_ms - (stop - start)
        return request.filled(start_ms=start, stop_ms=stop)

    def _with_saved_view(self, session: Session) -> Self:
        saved = saved_view(session.meta, self.analysis)
        left_alone = {"data"}
        if self.label_use in ("optional", "none") and self.label is None:
            left_alone |= {"label", "classes", "split"}
        elif self.label not in (None, saved.get("label")):
            left_alone |= {"classes", "split"}
        if self.align != saved.get("align", "onset"):
            left_alone |= {"start_ms", "stop_ms"}
        names = (saved.keys() & type(self).model_fields.keys()) - left_alone
        return self.filled(**{name: saved[name] for name in names})

    def _with_label(self, session: Session) -> Self:
        if self.label_use == "none":
            return self.replace(label=None, classes=None, split=None)
        if self.label_use == "optional" and self.label is None:
            return self
        numeric = self.label_use == "numeric"
        label = self.label or default_label(session, numeric)
        if label is None:
            kind = "numeric label" if numeric else "label"
            raise InputError(f"label: {session.name} has no {kind} that varies. Add one to its trials table.")
        column = session.trials[find_column(session.trials, label, "label")]
        if numeric and not is_numeric(column):
            choices = [name for name in session.labels if is_numeric(session.trials[name])]
            raise InputError(
                f"label: {self.analysis} needs a number, not '{label}'. {choose_from('', choices)}"
            )
        unsplit = self.wants_classes() and self.classes is None and self.split is None
        needs_split = unsplit and is_continuous(column)
        return self.filled(label=label, split="median" if needs_split else None)

    def choose(self, session: Session) -> Selection:
        """The trials and units that the fields pick, whether recorded or not."""
        fields = ("align", "label", "classes", "split", "where", "units")
        session = session.without_silences() if self.drop_silences else session
        return select(session, **{name: getattr(self, name) for name in fields})

    def select(self, session: Session, before_ms: float = 0, after_ms: float = 0) -> Selection:
        """Those of them recorded over the range, widened by what a kernel or a baseline reaches."""
        start_ms, stop_ms = self.range_ms
        return self.choose(session).recorded_over(start_ms - before_ms, stop_ms + after_ms)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        start_ms, stop_ms = self.range_ms
        sizes = [counted(facts[f"{noun}s"], noun) for noun in ("unit", "trial") if facts.get(f"{noun}s")]
        amount = f" ({', '.join(sizes)})" if sizes else ""
        text = f"Activity was analysed from {start_ms:g} to {stop_ms:g} ms after {self.align}{amount}."
        if self.label is not None and len(facts.get("classes", ())) > 1:
            text += f" Trials were grouped by {self.label}{_classes_text(self.split, facts)}."
        for noun, conditions in (("trials", self.where), ("units", self.units)):
            if conditions and isinstance(conditions, Mapping):
                text += f" Only {noun} with {in_words(conditions)} were used."
        return text
