"""Trial-averaged firing rates."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ... import settings
from ...core.context import Context
from ...core.fields.rates import SmoothingFields, bin_param
from ...core.fields.trials import LabelFields, TrialFields
from ...core.params import param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import describe_trials, resolve_trials
from ...core.unit_pool import UnitPool, unit_names
from ...features.defaults import round_duration_ms
from ...features.filters import Value
from ...features.labels import rank_within
from ...features.normalisation import Normalisation, mean_of_known, normalise
from ...features.selection import Selection
from ...features.smoothing import rates_of, spikes_and_seconds
from ...features.windows import Windows
from ...text import counted

Sort = Literal["peak_time", "response", "selectivity", "table_order"]


@register
class Psth(SmoothingFields, TrialFields, LabelFields, Request):
    """Each unit's mean firing rate over time, for each class."""

    analysis = "psth"
    scope = "any"
    label_use = "optional"

    bin_ms: float | None = bin_param()
    normalisation: Normalisation = param(
        "zscore",
        "Heatmap scale",
        "Puts units on one scale: rate over baseline, that minus 1 (change), z-score, or rate over peak. "
        "The table stays in Hz.",
    )
    sort: Sort = param(
        "peak_time",
        "Sort units by",
        "An order taken from the response uses half the trials, and the heatmap shows the other half.",
    )
    unit: Value | None = param(
        None,
        "Unit",
        "The unit whose raster is shown.",
        options=unit_names,
        empty="most selective",
        display=True,
    )

    @property
    def bins(self) -> Windows:
        assert self.bin_ms is not None, "resolve the request first"
        return Windows.bins(*self.range_ms, self.bin_ms)

    def resolve(self, context: Context) -> Self:
        request = resolve_trials(self, context.session)
        return request.filled(bin_ms=round_duration_ms(context.session, request.span_ms / 60))

    def compute(self, context: Context) -> Result[Any]:
        return _psth(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = (
            f"{describe_trials(self, facts)} Spikes were counted in {self.bin_ms:g} ms bins and averaged "
            f"over trials, with {self.kernel}."
        )
        if facts["held_out"]:
            text += " Heatmaps were sorted on alternate trials and show the others."
        return text


def _psth(request: Psth, context: Context) -> Result[Psth]:
    pool = UnitPool.gather(request, context, partial(_class_rates, request))
    size = len(pool.classes) * len(pool.unit_ids) * len(request.bins)
    settings.CELLS.check(size, "Classes × units × bins", "Use longer bins or fewer units")
    rates_hz, sorting_hz, heatmap = map(pool.by_class, zip(*pool.measured, strict=True))
    held_out = any(_sorts_on_half(selection, request.sort) for selection in pool.selections)
    order = _order(sorting_hz, request.sort) if held_out else np.arange(len(pool.unit_ids))
    facts = {
        **pool.facts(),
        "held_out": held_out,
        "unit_order": pool.unit_ids[order].tolist(),
        "most_selective": pool.unit_ids.tolist()[int(np.argmax(_selectivity(rates_hz)))],
    }
    arrays = {"heatmap": heatmap[:, order].astype(np.float32), "mean_hz": mean_of_known(rates_hz, axis=1)}
    tables = {"rates": _rates_table(pool, rates_hz, request.bins, request.label), **pool.tables()}
    return Result(request, tables, pool.notes(), facts, arrays)


def _sorts_on_half(selection: Selection, sort: Sort) -> bool:
    """Whether the order depends on the rates, and every class has a trial for each half."""
    return sort != "table_order" and bool(np.bincount(selection.codes).min() > 1)


def _class_rates(
    request: Psth, selection: Selection, notes: list[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Three arrays [class, unit, bin]: the rates, the rates to sort units by, and the normalised heatmap.

    The last two come from alternate trials of each class. Noise that is sorted and shown on the same
    trials looks like a sequence.
    """
    if partly_recorded := int((~selection.observed.all(axis=0)).sum()):
        notes.append(
            f"Rates of {counted(partly_recorded, 'unit')} come from just the trials on which each was "
            "recorded."
        )
    class_count, groups = len(selection.classes), selection.codes
    if _sorts_on_half(selection, request.sort):
        groups = groups + class_count * (rank_within(selection.codes) % 2)
    sums = spikes_and_seconds(selection, request.bins, request.kernel, groups)
    spikes, seconds = (each.reshape(-1, class_count, *each.shape[1:]) for each in sums)
    halves_hz = rates_of(spikes, seconds)
    heatmap, scale_notes = normalise(halves_hz[0], request.normalisation, selection, request.range_ms)
    notes += scale_notes
    return rates_of(spikes.sum(axis=0), seconds.sum(axis=0)), halves_hz[-1], heatmap


def _rates_table(pool: UnitPool[Any], rates_hz: np.ndarray, bins: Windows, label: str | None) -> pd.DataFrame:
    by_unit = rates_hz.transpose(1, 0, 2)
    unit, code, position = np.nonzero(np.isfinite(by_unit))
    columns = {"start_ms": bins.start_ms[position], "stop_ms": bins.stop_ms[position]}
    columns["rate_hz"] = by_unit[unit, code, position]
    ids = {"unit": pd.Series(pool.unit_ids).infer_objects().array.take(unit)}
    if label is not None:
        name = f"{label}_label" if label in (*ids, *columns) else label
        ids[name] = pd.Series(pool.classes).array.take(code)
    return pd.DataFrame(ids | columns, copy=False)


def _selectivity(rates: np.ndarray) -> np.ndarray:
    """[unit]: the variance between classes, or over time if there is one class, over the mean rate + 1 Hz."""
    mean = mean_of_known(rates)
    variance = mean_of_known((rates - mean) ** 2).mean(axis=1) if len(rates) > 1 else mean.var(axis=1)
    return variance / (mean.mean(axis=1) + 1)


def _order(rates: np.ndarray, sort: Sort) -> np.ndarray:
    mean = mean_of_known(rates)
    if sort == "peak_time":
        key = np.where(mean.any(axis=1), mean.argmax(axis=1), mean.shape[1])
    elif sort == "response":
        key = -np.ptp(mean, axis=1)
    else:
        key = -_selectivity(rates)
    return np.argsort(key, kind="stable")
