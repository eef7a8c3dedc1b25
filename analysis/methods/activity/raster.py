"""One unit's spikes on every trial."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.rates import SmoothingFields, bin_param
from ...core.fields.trials import LabelFields, TrialFields
from ...core.problem.reading import unused_time_notes
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import describe_trials, resolve_trials
from ...core.unit_pool import UnitPool
from ...data.activity import SpikeTrains
from ...data.clock import TICKS_PER_MS, ms_to_ticks
from ...errors import InputError
from ...features.defaults import resolution_ms, round_duration_ms
from ...features.selection import Selection
from ...features.smoothing import Kernel, convolve, mean_rates
from ...features.windows import Windows
from ...stats.finding import described
from ...text import counted
from ...wording.units import unit_text
from .findings import by_label


@register
class Raster(SmoothingFields, TrialFields, LabelFields, Request):
    """One unit's spike times on each trial, grouped by class, and its mean rates."""

    analysis = "raster"
    scope = "any"
    label_use = "optional"

    bin_ms: float | None = bin_param("The width of the mean rates' bins.")

    @property
    def bins(self) -> Windows:
        assert self.bin_ms is not None, "resolve the request first"
        return Windows.bins(*self.range_ms, self.bin_ms)

    def resolve(self, context: Context) -> Self:
        request = resolve_trials(self, context.session)
        return request.filled(bin_ms=round_duration_ms(context.session, request.span_ms / 60))

    def compute(self, context: Context) -> Result[Self]:
        pool = UnitPool.gather(self, context, lambda selection, notes: None)
        if len(pool.unit_ids) != 1:
            raise InputError("units: a raster shows one unit. Name one.")
        selection = pool.selections[0]
        spikes, rates = (
            _raster_table(selection, self.range_ms),
            _rates_table(selection, self.bins, self.kernel),
        )
        name, facts = unit_text(pool.unit_ids[0]), selection.facts()
        findings = {
            "spikes": described(
                f"{name}: {counted(len(spikes), 'spike')} in {counted(facts['trials'], 'trial')}"
            ),
            "rates": described(f"{name}: mean rate{by_label(self.label, facts)}"),
        }
        notes = [*selection.notes, *unused_time_notes(self, self.bins)]
        return Result(self, {"spikes": spikes, "rates": rates}, notes, facts, findings=findings)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{describe_trials(self, facts)} Mean rates and their standard errors over trials were computed "
            f"in {self.bin_ms:g} ms bins, with {self.kernel}."
        )


def _rates_table(selection: Selection, bins: Windows, kernel: Kernel) -> pd.DataFrame:
    """Each class's mean rate, and its standard error over trials."""
    counts = selection.counts(bins)[:, 0].astype(np.float64)
    if kernel:  # rescaled at the ends of the range, which at most overstates the error there
        counts = convolve(counts, bins, bins, kernel) / convolve(np.ones(len(bins)), bins, bins, kernel)
    errors = pd.DataFrame(counts / bins.length_s).groupby(selection.codes).sem().to_numpy()
    return pd.DataFrame(
        {
            "class": pd.Series(selection.classes).array.repeat(len(bins)),
            "start_ms": np.tile(bins.start_ms, len(errors)),
            "stop_ms": np.tile(bins.stop_ms, len(errors)),
            "rate_hz": mean_rates(selection, bins, kernel).ravel(),
            "error_hz": errors.ravel(),
        }
    )


def _raster_table(selection: Selection, range_ms: tuple[float, float]) -> pd.DataFrame:
    """A row for each spike. `line` is its trial's position once the trials are sorted by class."""
    trial, time_ms = _spike_times(selection, range_ms)
    line = np.argsort(np.argsort(selection.codes, kind="stable"))
    return pd.DataFrame(
        {
            "trial": selection.trial_ids[trial],
            "class": pd.Series(selection.classes).array.take(selection.codes[trial]),
            "line": line[trial],
            "time_ms": time_ms,
        }
    )


def _spike_times(selection: Selection, range_ms: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Each spike's trial, and its time in ms. Binned data has its spikes at the middle of their bin."""
    activity, anchors = selection.session.activity, selection.anchors
    if not isinstance(activity, SpikeTrains):
        bins = Windows.bins(*range_ms, resolution_ms(selection.session) or 1)
        counts = selection.counts(bins)[:, 0].astype(np.int64)
        trial, position = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(bins))
        return trial, (bins.start_ms + bins.stop_ms)[position] / 2
    train = activity.train(selection.units[0])
    first, last = np.searchsorted(train, anchors + ms_to_ticks(range_ms)[:, None])
    trial = np.repeat(np.arange(len(anchors)), last - first)
    spike = np.arange(len(trial)) + (last - np.cumsum(last - first))[trial]
    return trial, (train[spike] - anchors[trial]) / TICKS_PER_MS
