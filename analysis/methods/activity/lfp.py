"""Evoked field potentials and their spectra."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.signals import Channels, channel_options, within_lfp, without_units
from ...core.trials import TrialRequest
from ...features.lfp import LfpSelection, samples_in
from ...features.windows import Windows
from ...work import advance

_FEWEST_SAMPLES = 8  # for a spectrum


def _shown_channels(request: Any, context: Context) -> list[int]:
    return list(request.channels or channel_options(request, context))


@register
class EvokedLfp(TrialRequest):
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
        True, "Subtract baseline", "Takes each trial's mean before the event from its trace."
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

    def resolve(self, context: Context) -> Self:
        return within_lfp(super().resolve(context).replace(units=None), self, context.session)

    def compute(self, context: Context) -> Result[Self]:
        selection = LfpSelection.of(
            without_units(self.choose(context.session)), self.channels, *self.range_ms
        )
        rate_hz, sizes = selection.lfp.rate_hz, np.bincount(selection.codes)
        samples = samples_in(self.span_ms / 1000, rate_hz)
        time_ms = (
            self.range_ms[0] + selection.offset_ms(self.range_ms[0]) + np.arange(samples) * 1000 / rate_hz
        )
        before = int(np.count_nonzero(time_ms < 0))
        # A range that hardly passes the event is one period.
        response = before if samples - before >= _FEWEST_SAMPLES else 0
        periods = {"response": slice(response, samples)}
        if response >= _FEWEST_SAMPLES:
            periods["baseline"] = slice(0, response)
        segment = max(_FEWEST_SAMPLES, round(self.segment_ms / 1000 * rate_hz))

        sums, squares, power, frequencies, done = 0.0, 0.0, dict.fromkeys(periods, 0.0), {}, 0
        for trials, cut in selection.cut(Windows.single(*self.range_ms)):
            traces, members = cut[0].astype(np.float64), np.eye(len(sizes))[selection.codes[trials]].T
            if self.subtract_baseline and before:
                traces -= traces[..., :before].mean(axis=-1, keepdims=True)
            sums += np.tensordot(members, traces, 1)
            squares += np.tensordot(members, traces**2, 1)
            for name, period in periods.items():
                frequencies[name], density = _welch(traces[..., period], rate_hz, segment)
                power[name] += np.tensordot(members, density, 1)
            advance((done := done + len(trials)) / len(selection.rows))

        count = sizes[:, None, None]
        mean = sums / count
        error = np.sqrt((squares / count - mean**2).clip(0) / np.where(count > 1, count - 1, np.nan))
        spectra = [
            self._table(selection, period=name, frequency_hz=frequencies[name], power=power[name] / count)
            for name in periods
        ]
        tables = {
            "evoked": self._table(selection, time_ms=time_ms, mean=mean, standard_error=error),
            "spectra": pd.concat(spectra, ignore_index=True),
        }
        facts = {
            **selection.facts(),
            "channel_ids": list(selection.channels),
            "unit": selection.lfp.unit,
            "baseline_subtracted": bool(self.subtract_baseline and before),
            "response_from_ms": 0 if response else self.range_ms[0],
            "segment_ms": 1000 * min(segment, samples - response) / rate_hz,
        }
        return Result(self, tables, list(selection.notes), facts)

    def _table(self, selection: LfpSelection, **columns: Any) -> pd.DataFrame:
        """A row for each class, channel and point, from columns that broadcast to that shape."""
        shape = np.broadcast_shapes(*map(np.shape, columns.values()))
        code, channel, _ = np.indices(shape).reshape(3, -1)
        ids: dict[str, Any] = {"channel": np.array(selection.channels)[channel]}
        ids["class"] = pd.Series(selection.classes).array.take(code)
        return pd.DataFrame(
            ids | {name: np.broadcast_to(each, shape).ravel() for name, each in columns.items()}
        )

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        baseline = ", less each trial's mean before the event," * facts["baseline_subtracted"]
        return (
            f"{super().methods_text(facts)} Field potentials{baseline} were averaged over trials. "
            f"Spectra from {facts['response_from_ms']:g} ms on were each trial's Welch estimate, with "
            f"half-overlapping Hann segments of {facts['segment_ms']:.4g} ms, averaged."
        )


def _welch(traces: np.ndarray, rate_hz: float, segment: int) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and the power density at each."""
    from scipy.signal import welch

    frequencies, density = welch(traces, rate_hz, nperseg=min(segment, traces.shape[-1]))
    return frequencies, density
