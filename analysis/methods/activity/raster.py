"""One unit's spikes on every trial."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.trials import LabelFields, TrialFields
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import describe_trials, resolve_trials
from ...core.unit_pool import UnitPool
from ...data.activity import SpikeTrains
from ...data.clock import TICKS_PER_MS, ms_to_ticks
from ...errors import InputError
from ...features.defaults import resolution_ms
from ...features.selection import Selection
from ...features.windows import Windows


@register
class Raster(TrialFields, LabelFields, Request):
    """One unit's spike times on each trial, grouped by class."""

    analysis = "raster"
    scope = "any"
    label_use = "optional"

    def resolve(self, context: Context) -> Self:
        return resolve_trials(self, context.session)

    def compute(self, context: Context) -> Result[Self]:
        pool = UnitPool.gather(self, context, lambda selection, notes: None)
        if len(pool.unit_ids) != 1:
            raise InputError("units: a raster shows one unit. Name one.")
        selection = pool.selections[0]
        table = _raster_table(selection, self.range_ms)
        return Result(self, {"spikes": table}, list(selection.notes), selection.facts())

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_trials(self, facts)


def _raster_table(selection: Selection, range_ms: tuple[float, float]) -> pd.DataFrame:
    """A row for each spike. `line` is its trial's position once the trials are sorted by class."""
    trial, time_ms = _spike_times(selection, range_ms)
    line = np.argsort(np.argsort(selection.codes, kind="stable"))
    return pd.DataFrame(
        {
            "trial": selection.rows[trial],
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
