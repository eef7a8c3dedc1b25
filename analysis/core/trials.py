"""From the label and trial fields to their defaults, the chosen trials, and their description."""

from collections.abc import Mapping
from typing import Any, TypeVar

from ..data.session import Session, find_column
from ..errors import InputError
from ..features.defaults import default_label, default_range_ms
from ..features.filters import in_words, is_numeric
from ..features.labels import is_continuous
from ..features.selection import Selection, select
from ..text import as_text, choose_from, counted
from .fields.trials import EventFields, LabelFields, TrialFields
from .request import Request

AnyRequest = TypeVar("AnyRequest", bound=Request)
_MOST_NAMED = 8  # classes, in a methods paragraph


def saved_view(meta: Mapping[str, Any], analysis: str) -> dict[str, Any]:
    """`[view]` in session.toml gives defaults for every analysis, and `[view.<analysis>]` for one."""
    view = meta.get("view", {})
    common = {k: v for k, v in view.items() if k in ("where", "units") or not isinstance(v, Mapping)}
    own = view.get(analysis)
    return common | (dict(own) if isinstance(own, Mapping) else {})


def with_saved_view(request: AnyRequest, session: Session) -> AnyRequest:
    """The Request with its unset fields taken from the session's saved view, where they still apply."""
    saved, left_alone = saved_view(session.meta, request.analysis), {"data", "derive"}
    if isinstance(request, LabelFields):
        if request.label_use == "optional" and request.label is None:
            left_alone |= {"label", "classes", "split"}
        elif request.label not in (None, saved.get("label")):
            left_alone |= {"classes", "split"}
    if isinstance(request, EventFields) and request.align != saved.get("align", "onset"):
        left_alone |= {"start_ms", "stop_ms"}
    names = (saved.keys() & type(request).model_fields.keys()) - left_alone
    return request.filled(**{name: saved[name] for name in names})


def resolve_trials(request: AnyRequest, session: Session, split_measurement: bool = True) -> AnyRequest:
    """Fill in the label and the time range of a Request, from the saved view or else from the data.

    Parameters
    ----------
    request : Request
        One with `TrialFields` or `EventFields`, with `LabelFields`, or with both.
    session : Session
        The session that the defaults are taken from; in `resolve`, that is `context.session`.
    split_measurement : bool
        Whether a label that is a measurement is split at its median unless the Request says otherwise.

    Returns
    -------
    Request
        A copy, in which no field that was given has changed.
    """
    request, defaults = with_saved_view(request, session), dict[str, Any]()
    if isinstance(request, LabelFields):
        defaults |= _label_defaults(request, session, request.analysis, split_measurement)
    if isinstance(request, EventFields):
        defaults |= _range_defaults(request, session)
    return request.filled(**defaults)


def _label_defaults(
    fields: LabelFields, session: Session, analysis: str, split_measurement: bool
) -> dict[str, Any]:
    if fields.label_use == "optional" and fields.label is None:
        return {}
    numeric = fields.label_use == "numeric"
    label = fields.label or default_label(session, numeric)
    if label is None:
        wanted = "numeric label" if numeric else "label"
        raise InputError(f"label: {session.name} has no {wanted} that varies. Add one to its trials table.")
    column = session.trials[find_column(session.trials, label, "label")]
    if numeric and not is_numeric(column):
        choices = [name for name in session.labels if is_numeric(session.trials[name])]
        raise InputError(f"label: {analysis} needs a number, not '{label}'. {choose_from('', choices)}")
    may_split = split_measurement and not numeric and fields.classes is None and fields.split is None
    if may_split and is_continuous(column):
        return {"label": label, "split": "median"}
    return {"label": label}


def _range_defaults(fields: EventFields, session: Session) -> dict[str, float]:
    if fields.start_ms is not None and fields.stop_ms is not None:
        session.event_seconds(fields.align)  # which refuses an event that the session lacks
        return {}
    start, stop = default_range_ms(session, fields.align)
    # One given end may lie past the other's default. The range then keeps its usual length.
    if fields.start_ms is not None and fields.start_ms >= stop:
        stop = fields.start_ms + stop - start
    elif fields.stop_ms is not None and fields.stop_ms <= start:
        start = fields.stop_ms - (stop - start)
    return {"start_ms": start, "stop_ms": stop}


def choose_trials(fields: EventFields, session: Session) -> Selection:
    """The trials and units that the fields pick, whether they were recorded over the range or not.

    Parameters
    ----------
    fields : TrialFields or EventFields
        A Request. With `EventFields` alone, all units are kept.
    session : Session
        The recording.

    Returns
    -------
    Selection
        Sorted into classes if the Request has a label.
    """
    label: dict[str, Any] = {}
    if isinstance(fields, LabelFields):
        label = {"label": fields.label, "classes": fields.classes, "split": fields.split}
    units = None
    if isinstance(fields, TrialFields):
        units = fields.units
        if fields.drop_silences:
            session = session.without_silences()
    return select(session, align=fields.align, where=fields.where, units=units, **label)


def select_trials(
    fields: TrialFields, session: Session, before_ms: float = 0, after_ms: float = 0
) -> Selection:
    """Select the trials and units that the fields pick, and that were recorded over the range.

    Parameters
    ----------
    fields : TrialFields
        A resolved Request. If it has `LabelFields` too, the trials are sorted into classes.
    session : Session
        The session to select from.
    before_ms, after_ms : float
        How far beyond the range the recording must reach, as for a kernel or a baseline.

    Returns
    -------
    Selection
        Its `counts(windows)` are `[trial, unit, window]`, and its `notes` say what was left out. A unit may
        be unobserved on some trials; `complete()` leaves out trials or units until none is.
    """
    start_ms, stop_ms = fields.range_ms
    return choose_trials(fields, session).recorded_over(start_ms - before_ms, stop_ms + after_ms)


def describe_trials(fields: EventFields, facts: Mapping[str, Any]) -> str:
    """Describe the range, the sizes, the classes and the filters, for a paper's methods.

    Parameters
    ----------
    fields : TrialFields or EventFields
        A resolved Request.
    facts : dict
        The Result's facts, which include those of `Selection.facts`.

    Returns
    -------
    str
        Whole sentences.
    """
    start_ms, stop_ms = fields.range_ms
    sizes = [counted(facts[f"{noun}s"], noun) for noun in ("unit", "trial") if facts.get(f"{noun}s")]
    amount = f" ({', '.join(sizes)})" if sizes else ""
    text = f"Activity was analysed from {start_ms:g} to {stop_ms:g} ms after {fields.align}{amount}."
    if isinstance(fields, LabelFields) and fields.label is not None and len(facts.get("classes", ())) > 1:
        text += f" Trials were grouped by {fields.label}{_classes_text(fields.split, facts)}."
    units = fields.units if isinstance(fields, TrialFields) else None
    for noun, conditions in (("trials", fields.where), ("units", units)):
        if conditions and isinstance(conditions, Mapping):
            text += f" Only {noun} with {in_words(conditions)} were used."
    return text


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
