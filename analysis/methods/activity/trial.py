"""One trial across all units."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.rates import TraceFields
from ...core.fields.trials import TrialFields
from ...core.params import param
from ...core.problem.reading import unused_time_notes
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import choose_trials, describe_trials, select_trials
from ...core.whole_trial import describe_traces, resolve_whole_trial, trace_bin_ms
from ...data.activity import SpikeTrains
from ...data.clock import TICKS_PER_MS
from ...data.session import Session
from ...errors import InputError
from ...features.normalisation import Normalisation, normalise
from ...features.selection import Selection
from ...features.smoothing import mean_rates
from ...features.windows import Windows
from ...stats.finding import described
from ...text import as_text, counted, listing


@register
class Trial(TraceFields, TrialFields, Request):
    """The spikes of every unit in one trial, raw and smoothed, with that trial's own events."""

    analysis = "trial"

    number: int | None = param(
        None, "Trial number", "Its place in the session, from 1; by default the first chosen.", ge=1, le=10**9
    )
    normalisation: Normalisation = param(
        "none",
        "Normalisation",
        "Divide by the pre-stimulus rate of all chosen trials; `change` also subtracts 1.",
    )

    def resolve(self, context: Context) -> Self:
        session = context.session
        request = resolve_whole_trial(self, session)
        request = request.filled(bin_ms=trace_bin_ms(request, session))
        if request.number is None:
            return request.replace(number=int(select_trials(request, session).rows[0]) + 1)
        return request

    def compute(self, context: Context) -> Result[Any]:
        return _single_trial(self, context.session)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return f"{describe_trials(self, facts)} {describe_traces(self, self.normalisation)}"


def _single_trial(request: Trial, session: Session) -> Result[Trial]:
    assert request.bin_ms is not None
    chosen = choose_trials(request, session)
    numbers = chosen.rows + 1
    if request.number not in numbers:
        raise InputError(
            f"number: trial {request.number} is not among those that pass the filter and have a value in "
            f"{request.align}. Choose from: {listing(numbers.tolist())}."
        )
    trial = chosen.keep_trials(numbers == request.number)
    all_bins = Windows.bins(*request.range_ms, request.bin_ms)
    bins = _recorded_bins(trial, all_bins)
    recorded_ms = float(bins.start_ms[0]), float(bins.stop_ms[-1])
    trial = trial.recorded_over(*recorded_ms)
    rates_hz = mean_rates(trial, bins, request.kernel)
    same_units = chosen.keep_units(np.isin(chosen.units, trial.units))
    normalised, baseline_notes = normalise(rates_hz, request.normalisation, same_units, request.range_ms)
    tables = {"rates": _rates_table(trial, bins, rates_hz, normalised)}
    if isinstance(session.activity, SpikeTrains):
        tables["spikes"] = _spikes_table(session.activity, trial, bins)
    notes = [*trial.notes, *baseline_notes, *unused_time_notes(request, all_bins)]
    if len(bins) < len(all_bins):
        notes.append("This trial was recorded from {:g} to {:g} ms only.".format(*recorded_ms))
    labels = trial.trials[session.labels]
    facts = {
        **trial.facts(),
        "labels": {name: as_text(column.item()) for name, column in labels.items() if column.notna().all()},
        "previous": numbers[numbers < request.number][-1:].tolist(),
        "next": numbers[numbers > request.number][:1].tolist(),
    }
    name = f"trial {as_text(trial.trial_ids.tolist()[0])}"
    if name != f"trial {request.number}":
        name += f" (number {request.number} of the session)"
    spikes, units = counted(int(tables["rates"]["spikes"].sum()), "spike"), counted(len(trial.units), "unit")
    findings = {
        "spikes": described(f"{name}: {spikes} from {units}"),
        "rates": described(f"{name}: rates of up to {rates_hz.max():.0f} Hz"),
    }
    return Result(request, tables, notes, facts, findings=findings)


def _recorded_bins(trial: Selection, bins: Windows) -> Windows:
    """The first unbroken run of recorded bins. If there is none, all bins, which `recorded_over` refuses."""
    anchor = trial.anchors[0]
    ends = trial.session.observed.around(anchor + bins.starts)[1]
    inside = anchor + bins.stops <= ends
    return bins[inside & (ends == ends[inside.argmax()])] if inside.any() else bins


def _rates_table(
    trial: Selection, bins: Windows, rates_hz: np.ndarray, normalised: np.ndarray
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "unit": np.repeat(trial.unit_ids, len(bins)),
            "start_ms": np.tile(bins.start_ms, len(trial.units)),
            "stop_ms": np.tile(bins.stop_ms, len(trial.units)),
            "spikes": trial.counts(bins).ravel().astype(np.int64),
            "rate_hz": rates_hz.ravel(),
            "normalised": normalised.ravel(),
        }
    )


def _spikes_table(activity: SpikeTrains, trial: Selection, bins: Windows) -> pd.DataFrame:
    anchor = trial.anchors[0]
    bounds = [anchor + bins.starts[0], anchor + bins.stops[-1]]
    trains = [train[slice(*train.searchsorted(bounds))] for train in map(activity.train, trial.units)]
    units = np.repeat(trial.unit_ids, [len(train) for train in trains])
    return pd.DataFrame({"unit": units, "time_ms": (np.concatenate(trains) - anchor) / TICKS_PER_MS})
