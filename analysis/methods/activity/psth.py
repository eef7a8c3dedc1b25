"""Trial-averaged firing rates."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ... import settings
from ...core.context import Context
from ...core.params import param
from ...core.rates import RatesRequest, bin_param
from ...core.registry import register
from ...core.result import Result
from ...core.unit_pool import UnitPool, unit_names
from ...features.defaults import round_duration_ms
from ...features.filters import Value
from ...features.labels import rank_within
from ...features.normalisation import Normalisation, mean_of_known, normalise
from ...features.selection import Selection
from ...features.smoothing import rates_of, spikes_and_seconds
from ...text import counted

Sort = Literal["peak_time", "response", "selectivity", "table_order"]


@register
class Psth(RatesRequest):
    """Each unit's mean firing rate over time, for each class."""

    analysis = "psth"
    scope = "any"
    label_use = "optional"

    bin_ms: float | None = bin_param()  # again, to be the first picker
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

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        return request.filled(bin_ms=round_duration_ms(context.session, request.span_ms / 60))

    def compute(self, context: Context) -> Result[Self]:
        pool = UnitPool.gather(self, context, self._measure)
        size = len(pool.classes) * len(pool.unit_ids) * len(self.bins)
        settings.CELLS.check(size, "Classes × units × bins", "Use longer bins or fewer units")
        rates, sorting, shown = map(pool.by_class, zip(*pool.measured, strict=True))
        order = np.arange(len(pool.unit_ids))
        if held_out := any(map(self._holds_out, pool.selections)):
            order = _order(sorting, self.sort)
        facts = {
            **pool.facts(),
            "held_out": held_out,
            "unit_order": pool.unit_ids[order].tolist(),
            "most_selective": pool.unit_ids.tolist()[int(np.argmax(_selectivity(rates)))],
        }
        arrays = {"heatmap": shown[:, order].astype(np.float32), "mean_hz": mean_of_known(rates, axis=1)}
        return Result(self, {"rates": self._table(pool, rates), **pool.tables()}, pool.notes(), facts, arrays)

    def _holds_out(self, selection: Selection) -> bool:
        return self.sort != "table_order" and bool(np.bincount(selection.codes).min() > 1)

    def _measure(self, selection: Selection, notes: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each [class, unit, bin]: rates, those to sort by, and those to show on the heatmap's scale.

        The last two are from alternate trials of each class: sorting noise by itself would draw a sequence.
        """
        if partly := int((~selection.observed.all(axis=0)).sum()):
            notes.append(
                f"Rates of {counted(partly, 'unit')} come from just the trials on which each was recorded."
            )
        count, held_out = len(selection.classes), self._holds_out(selection)
        groups = selection.codes + count * held_out * (rank_within(selection.codes) % 2)
        sums = spikes_and_seconds(selection, self.bins, self.kernel, groups)
        spikes, seconds = (each.reshape(-1, count, *each.shape[1:]) for each in sums)
        halves = rates_of(spikes, seconds)
        shown, scale_notes = normalise(halves[0], self.normalisation, selection, self.range_ms)
        notes += scale_notes
        return rates_of(spikes.sum(axis=0), seconds.sum(axis=0)), halves[-1], shown

    def _table(self, pool: UnitPool[Any], rates: np.ndarray) -> pd.DataFrame:
        by_unit = rates.transpose(1, 0, 2)
        unit, code, position = np.nonzero(np.isfinite(by_unit))
        columns = {"start_ms": self.bins.start_ms[position], "stop_ms": self.bins.stop_ms[position]}
        columns["rate_hz"] = by_unit[unit, code, position]
        ids = {"unit": pd.Series(pool.unit_ids).infer_objects().array.take(unit)}
        if self.label is not None:
            name = f"{self.label}_label" if self.label in (*ids, *columns) else self.label
            ids[name] = pd.Series(pool.classes).array.take(code)
        return pd.DataFrame(ids | columns, copy=False)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = (
            f" Spikes were counted in {self.bin_ms:g} ms bins and averaged over trials, with {self.kernel}."
        )
        if facts["held_out"]:
            text += " Heatmaps were sorted on alternate trials and show the others."
        return super().methods_text(facts) + text


def _selectivity(rates: np.ndarray) -> np.ndarray:
    """[unit]: variance between classes (or, with one, over time) against the Poisson noise of the mean."""
    mean = mean_of_known(rates)
    spread = mean_of_known((rates - mean) ** 2).mean(axis=1) if len(rates) > 1 else mean.var(axis=1)
    return spread / (mean.mean(axis=1) + 1)


def _order(rates: np.ndarray, sort: Sort) -> np.ndarray:
    mean = mean_of_known(rates)
    if sort == "peak_time":
        key = np.where(mean.any(axis=1), mean.argmax(axis=1), mean.shape[1])
    elif sort == "response":
        key = -np.ptp(mean, axis=1)
    else:
        key = -_selectivity(rates)
    return np.argsort(key, kind="stable")
