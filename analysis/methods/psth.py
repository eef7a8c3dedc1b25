"""Trial-averaged firing rates."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from spikelens.analysis.features.defaults import round_duration_ms
from spikelens.analysis.features.filters import Value
from spikelens.analysis.features.normalisation import Normalisation, normalise
from spikelens.analysis.features.selection import Selection
from spikelens.analysis.features.smoothing import Kernel, Smoothing, mean_rates
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.requests import options
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.fields import DURATIONS_MS, param
from spikelens.analysis.requests.result import Result
from spikelens.analysis.requests.trials import TrialRequest
from spikelens.analysis.text import counted

Sort = Literal["peak_time", "response", "selectivity", "table_order"]


class Psth(TrialRequest):
    """Each unit's mean firing rate over time, for each class."""

    analysis = "psth"
    label_use = "optional"

    bin_ms: float | None = param(
        None, "Bin", "The width of each bin.", unit="ms", gt=0, le=1e7, slider=DURATIONS_MS
    )
    smoothing: Smoothing = param("none", "Smoothing", "A Gaussian kernel, or a causal exponential one.")
    smoothing_ms: float = param(
        30,
        "Kernel width",
        "A Gaussian's full width at half maximum, or an exponential's time constant.",
        unit="ms",
        gt=0,
        le=10_000,
        slider=DURATIONS_MS[3:-2],
        when={"smoothing": ["gaussian", "exponential"]},
    )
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
        options=options.units,
        empty="most selective",
        display=True,
    )

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        return request.filled(bin_ms=round_duration_ms(context.session, request.span_ms / 60))

    @property
    def kernel(self) -> Kernel:
        return Kernel(self.smoothing, self.smoothing_ms)

    @property
    def bins(self) -> Windows:
        assert self.bin_ms is not None
        return Windows.bins(*self.range_ms, self.bin_ms)

    def compute(self, context: Context) -> Result[Self]:
        selection, bins = self.select(context.session), self.bins
        rates = mean_rates(selection, bins, self.kernel)
        notes = list(selection.notes)
        if partly := int((~selection.observed.all(axis=0)).sum()):
            notes.append(
                f"Rates of {counted(partly, 'unit')} come from just the trials on which each was recorded."
            )
        shown, order = rates, np.arange(len(selection.units))
        held_out = self.sort != "table_order" and np.bincount(selection.codes).min() > 1
        if held_out:
            sorting, shown = self._halves(selection)
            order = _order(sorting, self.sort)
        scaled, scale_notes = normalise(shown, self.normalisation, selection, self.range_ms)
        facts = {
            **selection.facts(),
            "held_out": bool(held_out),
            "unit_order": selection.unit_ids[order].tolist(),
            "most_selective": selection.unit_ids.tolist()[int(np.argmax(_selectivity(rates)))],
        }
        arrays = {
            "heatmap": scaled[:, order].astype(np.float32),
            "mean_hz": np.nan_to_num(rates).mean(axis=1),
        }
        return Result(self, {"rates": self._table(selection, rates)}, [*notes, *scale_notes], facts, arrays)

    def _halves(self, selection: Selection) -> tuple[np.ndarray, np.ndarray]:
        """Rates from alternate trials of each class. Sorting noise by itself would draw a sequence."""
        half = pd.Series(selection.codes).groupby(selection.codes).cumcount().to_numpy() % 2
        count = len(selection.classes)
        rates = mean_rates(selection, self.bins, self.kernel, selection.codes + count * half)
        return rates[count:], rates[:count]

    def _table(self, selection: Selection, rates: np.ndarray) -> pd.DataFrame:
        by_unit = rates.transpose(1, 0, 2)
        unit, code, position = np.nonzero(np.isfinite(by_unit))
        columns = {"start_ms": self.bins.start_ms[position], "stop_ms": self.bins.stop_ms[position]}
        columns["rate_hz"] = by_unit[unit, code, position]
        ids = {"unit": selection.session.units["unit"].array.take(selection.units[unit])}
        if self.label is not None:
            name = f"{self.label}_label" if self.label in (*ids, *columns) else self.label
            ids[name] = pd.Series(selection.classes).array.take(code)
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
    rates = np.nan_to_num(rates)
    spread = rates.var(axis=0).mean(axis=1) if len(rates) > 1 else rates[0].var(axis=1)
    return spread / (rates.mean(axis=(0, 2)) + 1)


def _order(rates: np.ndarray, sort: Sort) -> np.ndarray:
    mean = np.nan_to_num(rates).mean(axis=0)
    if sort == "peak_time":
        key = np.where(mean.any(axis=1), mean.argmax(axis=1), mean.shape[1])
    elif sort == "response":
        key = -np.ptp(mean, axis=1)
    else:
        key = -_selectivity(rates)
    return np.argsort(key, kind="stable")
