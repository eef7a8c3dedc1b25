"""The defaults that a decoding Request takes from the data."""

import math
from typing import Any, TypeVar

from ...data.session import Session
from ...decoding.classifiers import CLOSED_FORM
from ...decoding.metrics import check_metric
from ...errors import InputError
from ...features.defaults import recorded_range_ms, round_duration_ms
from ...features.filters import is_numeric
from ...features.lfp import cut_range_ms, lfp_of
from ...features.spectra import BANDS_HZ
from ..context import Context
from ..fields.decoding import DecodingRequest
from ..fields.folds import PERMUTATIONS
from ..fields.trials import EventFields, TrialFields
from ..fields.windows import SlidingFields
from ..folds import resolved_folds
from ..request import Request
from ..trials import resolve_trials, with_saved_view
from .decoder import refits_each_permutation
from .reading import reach_ms
from .trials import choose_decoded

Decoding = TypeVar("Decoding", bound=DecodingRequest)
Ranged = TypeVar("Ranged", bound=Request)
_PSEUDO_POPULATION_DRAWS = 20
# Trials × channels × samples. It is fixed, so that a default is the same on every machine.
_MOST_FOURIER_VALUES = 50_000_000
_MOST_SLIDING_VALUES = 250_000_000  # windows × trials × features: a gigabyte


def resolve_binned(asked: Decoding, context: Context) -> Decoding:
    """Resolve a Request that decodes its whole range at once."""
    return starting_at_event(resolve_decoding(asked, context), with_saved_view(asked, context.session))


def starting_at_event(resolved: Decoding, asked: TrialFields) -> Decoding:
    """Start the range at the event unless a start was asked for, since earlier time dilutes the counts."""
    start_ms, stop_ms = resolved.range_ms
    if asked.start_ms is None and start_ms < 0 < stop_ms:
        return resolved.replace(start_ms=0)
    return resolved


def resolve_sliding(asked: Decoding, context: Context) -> Decoding:
    """For a Request with `SlidingFields`. A default range leaves room for smoothing and history."""
    request, session = resolve_decoding(asked, context), context.session
    request = request.filled(**_sliding_defaults(request, session))
    return with_room_for(reach_ms(request, session), request, asked, session)


def with_room_for(
    reach: tuple[float, float], request: Ranged, asked: EventFields, session: Session
) -> Ranged:
    """Narrow the ends of a range that were not asked for, so that its reach in ms stays in recorded time."""
    assert isinstance(request, EventFields)
    before_ms, after_ms = reach
    if not before_ms and not after_ms:
        return request
    (first, last), (start_ms, stop_ms) = recorded_range_ms(session, request.align), request.range_ms
    if asked.start_ms is None and start_ms - before_ms < first:
        start_ms += before_ms
    if asked.stop_ms is None and stop_ms + after_ms > last:
        stop_ms -= after_ms
    return request.replace(start_ms=start_ms, stop_ms=stop_ms) if start_ms < stop_ms else request


def _sliding_defaults(request: DecodingRequest, session: Session) -> dict[str, float]:
    assert isinstance(request, SlidingFields)
    window_ms = request.window_ms or round_duration_ms(session, min(request.span_ms / 12, 200))
    step_ms = max(min(window_ms / 2, request.span_ms / 50), request.span_ms / 120)
    return fitting_windows(request, session, window_ms, round_duration_ms(session, step_ms))


def fitting_windows(
    request: DecodingRequest, session: Session, window_ms: float, step_ms: float
) -> dict[str, float]:
    """A default `window_ms` and `step_ms`, lengthened where the features would be too many to hold."""
    assert isinstance(request, SlidingFields)
    width = len(session.units) if request.reads_spikes else 0
    if request.reads_lfp and (lfp := session.lfp) is not None:
        own = window_ms / 1000 * lfp.rate_hz if request.features == "fourier" else 2 * len(BANDS_HZ)
        width += int(own) * len(request.channels or range(lfp.channel_count))
    most_windows = max(2, _MOST_SLIDING_VALUES // max(1, len(session.trials) * width))
    if (factor := math.ceil(request.span_ms / most_windows / step_ms)) > 1 and request.step_ms is None:
        window_ms, step_ms = max(window_ms, factor * step_ms), factor * step_ms
    return {"window_ms": window_ms, "step_ms": step_ms}


def resolve_decoding(asked: Decoding, context: Context) -> Decoding:
    """Fill in the fields that every decoding has. A study of several sessions is a pseudo-population."""
    request = resolve_trials(asked, context.session, split_measurement=not asked.regresses)
    return with_decoding_defaults(request, asked, context)


def with_decoding_defaults(request: Decoding, asked: DecodingRequest, context: Context) -> Decoding:
    """Fill in the folds, test, metric and signal of a `request` whose label and range are resolved.

    `asked` is the same Request as the user gave it.
    """
    session, is_pooled = context.session, len(context.study.sources) > 1
    request = request.replace(**resolved_folds(request, session)).filled(
        permutations=default_permutations(request),
        metric=asked.metric_name,
        features=_default_features(request, session),
    )
    check_metric(request.metric_name, request.regresses)
    if request.regresses:
        _check_numeric_label(request, session)
        request = request.replace(split=None)
    if request.reads_lfp:
        if request.scale == "baseline":
            raise InputError("scale: the LFP has no baseline rate to divide by. Choose zscore.")
        if session.lfp is not None or not is_pooled:  # another session of a study may have some
            request = request.replace(**range_within_lfp(request, asked, session))
    if not is_pooled:
        return request.filled(repeats=1)
    # As in the decoding toolboxes, a given number of folds is the number of pseudo-trials a class.
    request = request.filled(pseudo_trials=0 if asked.folds is None else 1)
    return request.filled(repeats=_PSEUDO_POPULATION_DRAWS if request.pseudo_trials else 1)


def _default_features(request: DecodingRequest, session: Session) -> str:
    """Fourier coefficients are as large as the signal. Their means in bands are taken as it is read."""
    if session.activity is not None:
        return "spikes"
    lfp = lfp_of(session)
    channels = len(request.channels or range(lfp.channel_count))
    samples = min(request.span_ms / 1000 * lfp.rate_hz, lfp.sample_count)
    return "bands" if len(session.trials) * channels * samples > _MOST_FOURIER_VALUES else "fourier"


def default_permutations(request: DecodingRequest) -> int:
    """The test is on by default only where all permutations share one fit."""
    is_quick = request.classifier in CLOSED_FORM and not refits_each_permutation(request)
    return PERMUTATIONS if is_quick else 0


def _check_numeric_label(request: DecodingRequest, session: Session) -> None:
    if not is_numeric(choose_decoded(request, session).column(str(request.label), "label")):
        raise InputError(
            f"label: a regression needs a number, not '{request.label}'. Choose another classifier."
        )


def range_within_lfp(resolved: EventFields, asked: EventFields, session: Session) -> dict[str, Any]:
    """The `start_ms` and `stop_ms` that fit an LFP stored trial by trial. An end that was given is kept."""
    lfp = lfp_of(session)
    if lfp.is_continuous or resolved.align != "onset":
        return {}
    (start_ms, stop_ms), (first, last) = resolved.range_ms, cut_range_ms(lfp)
    start_ms = max(start_ms, first) if asked.start_ms is None else start_ms
    stop_ms = min(stop_ms, last) if asked.stop_ms is None else stop_ms
    return {"start_ms": start_ms, "stop_ms": stop_ms} if start_ms < stop_ms else {}
