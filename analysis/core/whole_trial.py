"""Defaults and descriptions for analyses that look at the whole trial, whatever its label."""

from ..data.session import Session
from ..errors import InputError
from ..features.defaults import default_range_ms, round_duration_ms
from ..features.epochs import whole_trial_stop_ms
from ..features.normalisation import Normalisation
from .fields.rates import TraceFields
from .fields.trials import TrialFields
from .trials import AnyRequest, resolve_trials

_NORMALISED = {
    "none": "",
    "baseline": ", and divided by each unit's baseline",
    "change": ", and divided by each unit's baseline, minus 1",
    "zscore": ", and z-scored over time",
    "peak": ", and divided by each unit's peak",
}


def require_order(session: Session) -> None:
    if not session.ordered:
        raise InputError(
            f"data: the order of the trials of {session.name} is unknown, so it has no drift to measure. "
            "Choose a session whose trials are in recorded order."
        )


def resolve_whole_trial(request: AnyRequest, session: Session, split_measurement: bool = True) -> AnyRequest:
    """As `resolve_trials`, but by default the range lasts until the trial's last event has passed."""
    resolved = resolve_trials(request, session, split_measurement)
    fields = dict(resolved)
    usual_stop_ms = default_range_ms(session, fields["align"])[1]
    if dict(request)["stop_ms"] is None and fields["stop_ms"] == usual_stop_ms:
        return resolved.replace(stop_ms=whole_trial_stop_ms(session, fields["align"]))
    return resolved


def trace_bin_ms(fields: TrialFields, session: Session) -> float:
    """The default spacing of a trace's samples: 10 ms, unless that gives under 50 or over 600 of them."""
    return round_duration_ms(session, max(fields.span_ms / 600, min(10, fields.span_ms / 50)))


def describe_traces(fields: TraceFields, normalisation: Normalisation) -> str:
    """A sentence for a paper's methods."""
    scaled = _NORMALISED[normalisation]
    return f"Rates were computed in {fields.bin_ms:g} ms bins with {fields.kernel}{scaled}."
