"""Evoked field potentials and their spectra."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.signals import Channels, channel_options
from ...core.fields.trials import EventFields, LabelFields, silences_param
from ...core.params import param
from ...core.problem.defaults import range_within_lfp
from ...core.problem.trials import without_units
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import choose_trials, describe_trials, resolve_trials
from ...data.session import Session
from ...features.defaults import default_range_ms
from ...features.lfp import LfpSelection, cut_range_ms, lfp_of, samples_in
from ...features.windows import Windows
from ...stats.finding import described
from ...text import counted
from ...wording.columns import event_name
from ...wording.literature import cite
from ...work import advance

_FEWEST_SAMPLES = 8  # for a spectrum


def _shown_channels(request: Any, context: Context) -> list[int]:
    return list(request.channels or channel_options(request, context))


@register
class EvokedLfp(EventFields, LabelFields, Request):
    """The local field potential: each channel's evoked trace and power spectrum, for each class."""

    analysis = "lfp"
    label_use = "optional"

    channel: int | None = param(
        None,
        "Channel",
        "The channel whose traces and spectra are shown.",
        options=_shown_channels,
        empty="largest response",
        display=True,
    )
    subtract_baseline: bool = param(
        True,
        "Subtract baseline",
        "Takes each trial's mean before the event from its trace, also if the window starts later.",
    )
    segment_ms: float = param(
        250,
        "Spectral segment",
        "Spectra average over half-overlapping segments; longer ones resolve finer frequencies.",
        unit="ms",
        ge=1,
        le=100_000,
        slider=(50, 100, 200, 250, 500, 1000, 2000),
    )
    channels: Channels | None = param(
        None,
        "LFP channels",
        "The LFP's channels to keep, numbered from 0.",
        options=channel_options,
        empty="all",
        place="folded",
    )
    drop_silences: bool = silences_param()

    def resolve(self, context: Context) -> Self:
        request = resolve_trials(self, context.session)
        return request.replace(**range_within_lfp(request, self, context.session))

    def idle_fields(self, context: Context) -> set[str]:
        session = context.session
        is_idle = {
            "subtract_baseline": _baseline_start_ms(self, session) is None,
            "drop_silences": session.activity is None,
            "channels": lfp_of(session).channel_count == 1,
            "channel": len(_shown_channels(self, context)) == 1,
        }
        return {name for name, idle in is_idle.items() if idle}

    def compute(self, context: Context) -> Result[Any]:
        return _evoked_lfp(self, context.session)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        baseline = ""
        if facts["baseline_subtracted"]:
            baseline = ", less each trial's mean from {:g} to {:g} ms,".format(*facts["baseline_ms"])
        return (
            f"{describe_trials(self, facts)} Field potentials{baseline} were averaged over trials. "
            f"Spectra from {facts['response_from_ms']:g} ms on were each trial's Welch estimate, with "
            f"half-overlapping Hann segments of {facts['segment_ms']:.4g} ms, averaged {cite('Welch, 1967')}."
        )


def _baseline_start_ms(request: EvokedLfp, session: Session) -> float | None:
    """The range's start if that is before the event, or else the default range's; None if neither is."""
    if (start_ms := request.range_ms[0]) >= 0:
        start_ms = default_range_ms(session, request.align)[0]
        if not lfp_of(session).is_continuous and request.align == "onset":
            start_ms = max(start_ms, cut_range_ms(lfp_of(session))[0])
    return start_ms if -start_ms * lfp_of(session).rate_hz >= 1000 else None


def _evoked_lfp(request: EvokedLfp, session: Session) -> Result[EvokedLfp]:
    if request.drop_silences:
        session = session.without_silences()
    chosen, (start_ms, stop_ms) = without_units(choose_trials(request, session)), request.range_ms
    first_ms = _baseline_start_ms(request, session) if request.subtract_baseline else None
    selection = LfpSelection.of(chosen, request.channels, start_ms if first_ms is None else first_ms, stop_ms)
    baseline_ms = None if first_ms is None else (first_ms, min(0.0, stop_ms))
    rate_hz = selection.lfp.rate_hz
    samples = samples_in(request.span_ms / 1000, rate_hz)
    time_ms = start_ms + selection.offset_ms(start_ms) + np.arange(samples) * 1000 / rate_hz
    before_event = int(np.count_nonzero(time_ms < 0))
    periods = _periods(before_event, samples)
    segment = max(_FEWEST_SAMPLES, round(request.segment_ms / 1000 * rate_hz))
    mean, error, spectra = _class_means(
        selection, request.range_ms, _levels(selection, baseline_ms), periods, segment
    )
    by_period = [
        _table(selection, period=name, frequency_hz=frequency_hz, power=power)
        for name, (frequency_hz, power) in spectra.items()
    ]
    tables = {
        "evoked": _table(selection, time_ms=time_ms, mean=mean, standard_error=error),
        "spectra": pd.concat(by_period, ignore_index=True),
    }
    response_start = periods["response"].start
    facts = {
        **selection.facts(),
        "channel_ids": list(selection.channels),
        "unit": selection.lfp.unit,
        "baseline_subtracted": baseline_ms is not None,
        "baseline_ms": baseline_ms and list(baseline_ms),
        "response_from_ms": 0 if response_start else start_ms,
        "segment_ms": 1000 * min(segment, samples - response_start) / rate_hz,
    }
    notes = list(selection.notes)
    if first_ms is not None and first_ms < start_ms:
        notes.append(
            f"The baseline is the mean over the {-first_ms:g} ms before {event_name(request.align)}."
        )
    amount = f"{counted(len(selection.channels), 'channel')} over {counted(len(selection.rows), 'trial')}"
    return Result(
        request, tables, notes, facts, findings={"channels": described(f"Mean potential of {amount}")}
    )


def _levels(selection: LfpSelection, baseline_ms: tuple[float, float] | None) -> np.ndarray:
    """[trial, channel, 1]: the mean over the baseline, or 0 without one."""
    levels = np.zeros((len(selection.rows), len(selection.channels), 1))
    for trials, cut in selection.cut(Windows.single(*baseline_ms)) if baseline_ms else ():
        levels[trials] = cut[0].mean(axis=-1, keepdims=True, dtype=np.float64)
    return levels


def _periods(before_event: int, samples: int) -> dict[str, slice]:
    """The samples of each spectrum. If too few follow the event, the whole range counts as the response."""
    response_start = before_event if samples - before_event >= _FEWEST_SAMPLES else 0
    periods = {"response": slice(response_start, samples)}
    if response_start >= _FEWEST_SAMPLES:
        periods["baseline"] = slice(0, response_start)
    return periods


def _class_means(
    selection: LfpSelection,
    range_ms: tuple[float, float],
    levels: np.ndarray,
    periods: Mapping[str, slice],
    segment: int,
) -> tuple[np.ndarray, np.ndarray, dict[str, tuple[np.ndarray, np.ndarray]]]:
    """The mean trace, its standard error, and each period's frequencies and mean power.

    All but the frequencies are [class, channel, point]. They are summed in one pass over the recording.
    """
    sizes = np.bincount(selection.codes)
    sums, squares, power, frequencies, done = 0.0, 0.0, dict.fromkeys(periods, 0.0), {}, 0
    for trials, cut in selection.cut(Windows.single(*range_ms)):
        traces, in_class = cut[0] - levels[trials], np.eye(len(sizes))[selection.codes[trials]].T
        sums += np.tensordot(in_class, traces, 1)
        squares += np.tensordot(in_class, traces**2, 1)
        for name, period in periods.items():
            frequencies[name], density = _welch(traces[..., period], selection.lfp.rate_hz, segment)
            power[name] += np.tensordot(in_class, density, 1)
        done += len(trials)
        advance(done / len(selection.rows))
    count = sizes[:, None, None]
    mean = sums / count
    error = np.sqrt((squares / count - mean**2).clip(0) / np.where(count > 1, count - 1, np.nan))
    return mean, error, {name: (frequencies[name], power[name] / count) for name in periods}


def _table(selection: LfpSelection, **columns: Any) -> pd.DataFrame:
    """A row for each class, channel and point, from columns that broadcast to that shape."""
    shape = np.broadcast_shapes(*map(np.shape, columns.values()))
    code, channel, _ = np.indices(shape).reshape(3, -1)
    ids: dict[str, Any] = {"channel": np.array(selection.channels)[channel]}
    ids["class"] = pd.Series(selection.classes).array.take(code)
    return pd.DataFrame(ids | {name: np.broadcast_to(each, shape).ravel() for name, each in columns.items()})


def _welch(traces: np.ndarray, rate_hz: float, segment: int) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and the power density at each.

    References
    ----------
    Welch (1967). The use of fast Fourier transform for the estimation of power spectra. IEEE Transactions on
    Audio and Electroacoustics 15, 70-73.
    """
    from scipy.signal import welch

    frequencies, density = welch(traces, rate_hz, nperseg=min(segment, traces.shape[-1]))
    return frequencies, density
