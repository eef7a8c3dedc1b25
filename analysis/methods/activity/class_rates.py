"""Mean rates by class: their table, and the order of the units in a heatmap."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ... import settings
from ...core.unit_pool import UnitPool
from ...features.labels import rank_within
from ...features.normalisation import mean_of_known, normalise
from ...features.selection import Selection
from ...features.smoothing import Kernel, mean_rates, rates_of, spikes_and_seconds
from ...features.windows import Windows
from ...text import counted

if TYPE_CHECKING:
    from .psth import Psth

Sort = Literal["peak_time", "response", "selectivity", "table_order"]
_VALUES_PER_RATE = 50  # in the table, the sums over halves of the trials, the figures and the cache


class Rates(NamedTuple):
    """Each [class, unit, bin]. Noise that is sorted and shown on the same trials looks like a sequence."""

    listed_hz: np.ndarray
    drawn_hz: np.ndarray
    sorting_hz: np.ndarray  # from alternate trials of each class
    heatmap: np.ndarray  # from the others, normalised


def check_size(curves: int, bins: int) -> None:
    settings.CELLS.check(
        _VALUES_PER_RATE * curves * bins, "Holding these rates", "Use longer bins or fewer units"
    )


def sorts_on_half(selection: Selection, sort: Sort) -> bool:
    """Whether the order depends on the rates, and every class has a trial for each half."""
    return sort != "table_order" and bool(np.bincount(selection.codes).min() > 1)


def class_rates(request: "Psth", kernel: Kernel, selection: Selection, notes: list[str]) -> Rates:
    class_count, groups = len(selection.classes), selection.codes
    if partly_recorded := int((~selection.observed.all(axis=0)).sum()):
        notes.append(
            f"Rates of {counted(partly_recorded, 'unit')} come from just the trials on which each was "
            "recorded."
        )
    if sorts_on_half(selection, request.sort):
        groups = groups + class_count * (rank_within(selection.codes) % 2)
    sums = spikes_and_seconds(selection, request.bins, kernel, groups)
    spikes, seconds = (each.reshape(-1, class_count, *each.shape[1:]) for each in sums)
    halves_hz, drawn_hz = rates_of(spikes, seconds), rates_of(spikes.sum(axis=0), seconds.sum(axis=0))
    heatmap, scale_notes = normalise(halves_hz[0], request.normalisation, selection, request.range_ms)
    notes += scale_notes
    listed_hz = drawn_hz if kernel == request.kernel else mean_rates(selection, request.bins, request.kernel)
    return Rates(listed_hz, drawn_hz, halves_hz[-1], heatmap)


def rates_table(pool: UnitPool[Any], rates_hz: np.ndarray, bins: Windows, label: str | None) -> pd.DataFrame:
    by_unit = rates_hz.transpose(1, 0, 2)
    unit, code, position = np.nonzero(np.isfinite(by_unit))
    columns = {"start_ms": bins.start_ms[position], "stop_ms": bins.stop_ms[position]}
    columns["rate_hz"] = by_unit[unit, code, position]
    ids = {"unit": pd.Series(pool.unit_ids).infer_objects().array.take(unit)}
    if label is not None:
        name = f"{label}_label" if label in (*ids, *columns) else label
        ids[name] = pd.Series(pool.classes).array.take(code)
    return pd.DataFrame(ids | columns, copy=False)


def modulation(rates: np.ndarray) -> np.ndarray:
    """[unit]: the variance between classes, or over time if there is one class, over the mean rate + 1 Hz."""
    mean = mean_of_known(rates)
    variance = mean_of_known((rates - mean) ** 2).mean(axis=1) if len(rates) > 1 else mean.var(axis=1)
    return variance / (mean.mean(axis=1) + 1)


def row_order(rates: np.ndarray, sort: Sort) -> np.ndarray:
    mean = mean_of_known(rates)
    if sort == "peak_time":
        key = np.where(mean.any(axis=1), mean.argmax(axis=1), mean.shape[1])
    elif sort == "response":
        key = -np.ptp(mean, axis=1)
    else:
        key = -modulation(rates)
    return np.argsort(key, kind="stable")
