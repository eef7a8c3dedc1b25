"""From the label and trial fields to their defaults, the chosen trials, and their description."""

from collections.abc import Mapping
from typing import Any, TypeVar

from ..data.session import Session, find_column
from ..errors import InputError
from ..features.decodable import require_two_classes, with_matched_windows, without_stray_classes
from ..features.defaults import default_label, default_range_ms
from ..features.endings import usual_delay_ms
from ..features.filters import in_words, is_numeric
from ..features.labels import is_continuous
from ..features.selection import Selection, select
from ..text import choose_from, counted, joined
from ..wording.columns import amount, event_name, noun
from ..wording.rules import describe_rule
from .fields.folds import FOLDS, FoldFields
from .fields.trials import EventFields, LabelFields, StopEventFields, TrialFields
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
    if stop_event(request) is not None:
        left_alone |= {"start_ms", "stop_ms", "bin_ms"}
    names = (saved.keys() & type(request).model_fields.keys()) - left_alone
    return request.filled(**{name: saved[name] for name in names})


def stop_event(fields: object) -> str | None:
    """The event at which a Request's range ends, if it has one."""
    return fields.stop_event if isinstance(fields, StopEventFields) else None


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
        A copy, in which no field that was given has changed, except that `stop_event` sets `stop_ms`.
    """
    request, defaults = with_saved_view(request, session), dict[str, Any]()
    if isinstance(request, LabelFields):
        defaults |= _label_defaults(request, session, request.analysis, split_measurement)
    if isinstance(request, EventFields) and (event := stop_event(request)) is not None:
        start_ms = request.start_ms or 0.0
        stop_ms = usual_delay_ms(session, request.align, event, start_ms)
        return request.replace(start_ms=start_ms, stop_ms=stop_ms).filled(**defaults)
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
    chosen = select(session, align=fields.align, where=fields.where, units=units, **label)
    event = stop_event(fields)
    return chosen if event is None else chosen.ending_at(event, *fields.range_ms)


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
        be unobserved on some trials; `complete()` leaves out trials or units until none is. For a
        Request with `FoldFields`, it has been through `for_decoding`.
    """
    start_ms, stop_ms = fields.range_ms
    selection = choose_trials(fields, session).recorded_over(start_ms - before_ms, stop_ms + after_ms)
    return for_decoding(fields, selection) if isinstance(fields, FoldFields) else selection


def for_decoding(fields: FoldFields, selection: Selection, is_regression: bool = False) -> Selection:
    """Without stray classes, unless they were asked for, and with windows whose length tells no class."""
    if isinstance(fields.folds, str) and fields.folds in selection.session.derived:
        has_fold = selection.column(fields.folds, "folds").notna().to_numpy()
        selection = selection.keep_trials(has_fold, f"with no value in {fields.folds}")
    if not is_regression:
        require_two_classes(selection)
    if not (isinstance(fields, LabelFields) and fields.classes):
        selection = without_stray_classes(selection, fields.folds if isinstance(fields.folds, int) else FOLDS)
    return with_matched_windows(selection, is_regression)


def describe_trials(fields: EventFields, facts: Mapping[str, Any]) -> str:
    """Describe the range, the labels, the classes, the filters and what was left out, for a paper's methods.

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
    sentences = _range_sentences(fields, facts)
    rules = {**(fields.derive or {}), **facts.get("derived", {})}
    sentences += [describe_rule(name, rule) for name, rule in rules.items()]
    if isinstance(fields, LabelFields) and fields.label is not None and len(facts.get("classes", ())) > 1:
        sentences.append(f"Trials were grouped by {noun(fields.label)}{_classes_text(fields, facts)}.")
    units = fields.units if isinstance(fields, TrialFields) else None
    for rows, conditions in (("trials", fields.where), ("units", units)):
        if conditions and isinstance(conditions, Mapping):
            sentences.append(f"Only {rows} with {in_words(conditions)} were used.")
    if isinstance(fields, TrialFields) and fields.drop_silences:
        sentences.append("Stretches of silence far too long for a unit's rate were treated as not recorded.")
    return " ".join([*sentences, *_exclusion_sentences(facts)])


def _range_sentences(fields: EventFields, facts: Mapping[str, Any]) -> list[str]:
    (start_ms, stop_ms), zero = fields.range_ms, event_name(fields.align)
    if (event := stop_event(fields)) is None:
        return [f"Activity was analysed from {start_ms:g} to {stop_ms:g} ms after {zero}."]
    start = f"{start_ms:g} ms after {zero}" if start_ms else zero
    sentences = [f"Rates were measured on each trial from {start} to {event_name(event)}."]
    if facts.get("matched_windows"):
        sentences.append(
            "Since the length of these windows depended on the label, they were shortened until it did not."
        )
    return sentences


def _exclusion_sentences(facts: Mapping[str, Any]) -> list[str]:
    """Those of several sessions have no counts, since the facts hold the counts of one."""
    is_one_session = facts.get("sessions", 1) == 1
    parts = [
        f"{counted(size, rows) if is_one_session else f'{rows}s'} {why.replace('_', ' ')}"
        for size, rows, why in facts.get("left_out", ())
    ]
    return [f"We excluded {joined(parts, len(parts))}."] if parts else []


def _classes_text(fields: LabelFields, facts: Mapping[str, Any]) -> str:
    """As in ", split at its median, into up to 414 ms (283 trials) and above 414 ms (275 trials)"."""
    classes, sizes = [amount(fields.label, name) for name in facts["classes"]], facts.get("trials_per_class")
    rule = f", split at its {fields.split}," if isinstance(fields.split, str) else ""
    if len(classes) > _MOST_NAMED:
        each = (
            f" of {' to '.join(f'{size:,}' for size in sorted({min(sizes), max(sizes)}))} trials"
            if sizes
            else ""
        )
        return f" into {len(classes):,} classes{each} ({classes[0]} to {classes[-1]})"
    if sizes:
        classes = [f"{name} ({counted(size, 'trial')})" for name, size in zip(classes, sizes, strict=True)]
    return f"{rule} into {joined(classes)}"
