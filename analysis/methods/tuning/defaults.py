"""The stimulus, window, axis and groups that are used unless the Request names others."""

from numbers import Real
from typing import TypeVar

import numpy as np

from ...core.context import Context
from ...core.fields.folds import PERMUTATIONS
from ...core.fields.study import StudyFields
from ...core.sessions import chosen_sources, from_first_suitable, varying_keys
from ...core.trials import choose_trials, resolve_trials, saved_view
from ...data.session import Session, find_column
from ...features.defaults import default_label
from ...features.epochs import response_stop_ms
from ...features.filters import is_numeric
from .fields import PopulationFields, StimulusRequest
from .gaussian import FEWEST_STIMULI
from .stimuli import default_axis, default_period

AnyRequest = TypeVar("AnyRequest", bound=StimulusRequest)
MOST_LEVELS = 50  # of a second label


def resolve_stimulus(request: AnyRequest, context: Context) -> AnyRequest:
    """Fill in a Request's defaults, from the first session that suits it and from the study's keys.

    Parameters
    ----------
    request : StimulusRequest
        It may have `PopulationFields` too.
    context : Context
        Holds the session or study.

    Returns
    -------
    StimulusRequest
        A copy with its label, range, axis and period set.
    """
    resolved = from_first_suitable(request, context, lambda own: with_session_defaults(request, own.session))
    return with_study_defaults(resolved, context)


def with_session_defaults(request: AnyRequest, session: Session) -> AnyRequest:
    """The Request with its label, range, axis and period taken from one session."""
    resolved = request.filled(label=request.label or _default_stimulus(session, request.analysis))
    resolved = resolve_trials(resolved, session)
    own_view = session.meta.get("view", {}).get(request.analysis, {})
    start_is_given = request.start_ms is not None or "start_ms" in own_view
    if not start_is_given and not resolved.stop_event and resolved.range_ms[0] < 0 < resolved.range_ms[1]:
        # Time before the stimulus, or after the response, would dilute the tuning.
        stop_ms = request.stop_ms or saved_view(session.meta, request.analysis).get("stop_ms")
        if stop_ms != resolved.stop_ms:
            stop_ms = response_stop_ms(session, resolved.align, *resolved.range_ms)
        resolved = resolved.replace(start_ms=0, stop_ms=stop_ms)
    label = find_column(session.trials, str(resolved.label), "label")
    values = np.unique(session.trials[label].dropna().to_numpy(np.float64))
    resolved = resolved.replace(label=label).filled(permutations=PERMUTATIONS)
    if resolved.period is None:
        resolved = resolved.replace(period=_default_period(resolved, session, values))
    return resolved.filled(axis="linear" if resolved.period else default_axis(label, values))


def _default_period(request: StimulusRequest, session: Session, values: np.ndarray) -> float:
    """The circle of all the label's values, or else of the chosen trials, which may leave out a blank."""
    if request.axis == "octave":
        return 0.0
    label = str(request.label)
    if period := default_period(label, values[np.isfinite(values)]):
        return period
    chosen = np.array(choose_trials(request.replace(units=None), session).classes, np.float64)
    return default_period(label, chosen[np.isfinite(chosen)])


def idle_stimulus_fields(request: StimulusRequest, context: Context) -> set[str]:
    """For `idle_fields`: a circle has no octaves, an event sets the stop, and one session needs no filter."""
    is_idle = {
        "axis": request.period,
        "stop_ms": request.stop_event,
        "sessions": len(context.study.sources) == 1,
    }
    return {name for name, idle in is_idle.items() if idle}


def with_study_defaults(request: AnyRequest, context: Context) -> AnyRequest:
    """The Request with the trained stimulus that its sessions agree on, and split by the keys that vary."""
    sources = chosen_sources(request, context)
    trained_values = {source.meta.get(f"trained_{request.label}") for source in sources} - {None}
    trained = trained_values.pop() if len(trained_values) == 1 else None
    defaults: dict[str, object] = {"trained": trained if isinstance(trained, Real) else None}
    if isinstance(request, PopulationFields):
        defaults["by"] = varying_keys(sources, StudyFields.usual_split) or ["none"]
    return request.filled(**defaults)


def second_labels(session: Session, label: str | None) -> list[str]:
    """The other numeric labels that vary, such as sound level; those with the most values first."""
    trials = session.trials
    sizes = {name: trials[name].nunique() for name in session.labels if is_numeric(trials[name])}
    usable = [name for name, size in sizes.items() if name != label and 1 < size <= MOST_LEVELS]
    return sorted(usable, key=lambda name: -sizes[name])


def _default_stimulus(session: Session, analysis: str) -> str | None:
    """The first with enough values for a curve of: the saved label, the default one, any numeric one."""
    trials = session.trials
    usable = [
        name
        for name in session.labels
        if is_numeric(trials[name]) and trials[name].nunique() >= FEWEST_STIMULI
    ]
    preferred = saved_view(session.meta, analysis).get("label"), default_label(session, numeric=True)
    return next((name for name in (*preferred, *usable) if name in usable), None)
