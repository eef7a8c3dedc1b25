"""The mean firing rate over units and sessions."""

from collections.abc import Mapping
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from ...core.blocks import within
from ...core.context import Context
from ...core.fields.rates import bin_param
from ...core.fields.study import StudyFields
from ...core.fields.trials import LabelFields, TrialFields
from ...core.problem.reading import unused_time_notes
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.sessions import SessionLog, chosen_sources, from_first_suitable, group_of, split_keys
from ...core.trials import describe_trials, resolve_trials, select_trials, with_saved_view
from ...core.unit_pool import class_names, in_order
from ...data.session import Session
from ...errors import InputError
from ...features.behaviour import first_reactions_ms, stimulus_label
from ...features.defaults import round_duration_ms
from ...features.selection import Selection
from ...features.smoothing import Kernel, mean_rates
from ...features.windows import Windows
from ...stats.finding import described
from ...text import as_text, counted
from ...work import chunks
from .findings import by_label, study_counts

Rates = TypeVar("Rates", bound="PopulationRates")
MOST_CLASSES = 50
_VALUES_PER_CHUNK = 2_000_000


@register
class PopulationRates(StudyFields, TrialFields, LabelFields, Request):
    """The firing rate averaged over all units and sessions, for each class and context."""

    analysis = "population"
    scope = "study"

    bin_ms: float | None = bin_param()

    def resolve(self, context: Context) -> Self:
        request = from_first_suitable(self, context, lambda first: _with_defaults(self, first.session))
        return request.replace(by=split_keys(request, context))

    def compute(self, context: Context) -> Result[Any]:
        return _population_rates(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{describe_trials(self, facts)} Rates in {self.bin_ms:g} ms bins were averaged over trials, "
            "then over a session's units, then over sessions. The standard error is over sessions, or over "
            "trials where there is one session."
        )


def _with_defaults(request: Rates, session: Session) -> Rates:
    request = with_saved_view(request, session).filled(label=stimulus_label(session))
    request = resolve_trials(request, session)
    return request.filled(bin_ms=round_duration_ms(session, request.span_ms / 80))


def _population_rates(request: PopulationRates, context: Context) -> Result[PopulationRates]:
    assert request.bin_ms is not None
    log, bins = SessionLog(context.study), Windows.bins(*request.range_ms, request.bin_ms)
    curves: dict[tuple[str, Any], list[np.ndarray]] = {}
    reactions: dict[str, list[float]] = {}
    firsts: dict[tuple[str, Any], Selection] = {}  # of each curve that has one session so far
    units: dict[str, int] = {}
    trials = 0
    for source, session in log.readable(chosen_sources(request, context)):
        for block in log.blocks(source, session, request):
            group = group_of(request, block)
            try:
                selection = select_trials(within(block, request), session)
                if len(selection.classes) > MOST_CLASSES:
                    raise InputError(f"it has over {MOST_CLASSES} classes. Choose some, or use split.")
                rates_hz = np.nanmean(mean_rates(selection, bins, Kernel()), axis=1)
            except InputError as error:
                log.leave_out(block, error)
                continue
            log.remark(source, selection.notes)
            units[source.name], trials = (
                max(units.get(source.name, 0), len(selection.units)),
                trials + len(selection.rows),
            )
            for code, name in enumerate(class_names(request, selection)):
                if (group, name) in curves:
                    firsts.pop((group, name), None)
                else:
                    firsts[group, name] = selection.keep_trials(selection.codes == code)
                curves.setdefault((group, name), []).append(rates_hz[code])
            if (first_ms := first_reactions_ms(session, request.align, selection.rows)) is not None:
                reactions.setdefault(group, []).append(first_ms)
    if not curves:
        raise log.nothing_left()
    parts = [_mean_over_sessions(*key, np.array(each), bins, firsts.get(key)) for key, each in curves.items()]
    facts = {
        **study_counts(context, units.keys()),
        "units": sum(units.values()),
        "trials": trials,
        "classes": in_order({name for _, name in curves}),
        "first_reactions_ms": {group: float(np.median(times)) for group, times in reactions.items()},
    }
    tables = {"rates": pd.concat(parts, ignore_index=True), "remarks": log.table()}
    amount = f"{counted(sum(units.values()), 'unit')} in {counted(len(units), 'session')}"
    findings = {"rates": described(f"Mean rate of {amount}{by_label(request.label, facts)}")}
    return Result(
        request, tables, [*log.notes(), *unused_time_notes(request, bins)], facts, findings=findings
    )


def _error_over_trials(selection: Selection, bins: Windows) -> np.ndarray:
    """[bin]: the standard error of the rate averaged over units."""
    trials, means = np.arange(len(selection.rows)), []
    for part in chunks(len(trials), _VALUES_PER_CHUNK // (len(selection.units) * len(bins))):
        some = selection.keep_trials((trials >= part.start) & (trials < part.stop))
        means.append(some.counts(bins).mean(axis=1, where=some.observed[..., None]))
    return pd.DataFrame(np.concatenate(means) / bins.length_s).sem().to_numpy()


def _mean_over_sessions(
    group: str, name: Any, curves: np.ndarray, bins: Windows, only: Selection | None
) -> pd.DataFrame:
    """The rows of one group and class, from Hz [session, bin]. `only` holds a lone session's trials."""
    error = (
        curves.std(axis=0, ddof=1) / np.sqrt(len(curves)) if only is None else _error_over_trials(only, bins)
    )
    times = {"start_ms": bins.start_ms, "stop_ms": bins.stop_ms}
    rates = {"rate_hz": curves.mean(axis=0), "error_hz": error, "sessions": len(curves)}
    return pd.DataFrame({"group": group, "class": as_text(name), **times, **rates})
