"""One trial across all units."""

from typing import Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.whole_trial import SmoothedRequest
from ...data.activity import SpikeTrains
from ...data.clock import TICKS_PER_MS
from ...errors import InputError
from ...features.normalisation import Normalisation, normalise
from ...features.selection import Selection
from ...features.smoothing import mean_rates
from ...features.windows import Windows
from ...text import as_text, listing


@register
class Trial(SmoothedRequest):
    """The spikes of every unit in one trial, raw and smoothed, with that trial's own events."""

    analysis = "trial"

    number: int | None = param(
        None, "Trial", "Its place in the session, from 1; by default the first chosen.", ge=1, le=10**9
    )
    normalisation: Normalisation = param(
        "none",
        "Normalisation",
        "Divide by the pre-stimulus rate of all chosen trials; `change` also subtracts 1.",
    )

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        if request.number is None:
            return request.replace(number=int(request.select(context.session).rows[0]) + 1)
        return request

    def compute(self, context: Context) -> Result[Self]:
        chosen = self.choose(context.session)
        numbers = chosen.rows + 1
        if self.number not in numbers:
            raise InputError(
                f"number: trial {self.number} is not among those that pass the filter and have a value in "
                f"{self.align}. Choose from: {listing(numbers.tolist())}."
            )
        one = chosen.keep_trials(numbers == self.number)
        bins = self._recorded_bins(one)
        recorded_ms = float(bins.start_ms[0]), float(bins.stop_ms[-1])
        one = one.recorded_over(*recorded_ms)
        rates_hz = mean_rates(one, bins, self.kernel)
        same_units = chosen.keep_units(np.isin(chosen.units, one.units))
        values, baseline_notes = normalise(rates_hz, self.normalisation, same_units, self.range_ms)
        rates = pd.DataFrame(
            {
                "unit": np.repeat(one.unit_ids, len(bins)),
                "start_ms": np.tile(bins.start_ms, len(one.units)),
                "stop_ms": np.tile(bins.stop_ms, len(one.units)),
                "spikes": one.counts(bins).ravel().astype(np.int64),
                "rate_hz": rates_hz.ravel(),
                "normalised": values.ravel(),
            }
        )
        notes = [*one.notes, *baseline_notes]
        if len(bins) < len(self.bins):
            notes.append("This trial was recorded from {:g} to {:g} ms only.".format(*recorded_ms))
        labels = one.trials[context.session.labels]
        facts = {
            **one.facts(),
            "labels": {
                name: as_text(column.item()) for name, column in labels.items() if column.notna().all()
            },
            "previous": numbers[numbers < self.number][-1:].tolist(),
            "next": numbers[numbers > self.number][:1].tolist(),
        }
        return Result(self, {"rates": rates, **_spike_table(one, bins)}, notes, facts)

    def _recorded_bins(self, one: Selection) -> Windows:
        """The first unbroken run of bins that the trial covers; all bins if none, for the usual error."""
        bins, anchor = self.bins, one.anchors[0]
        ends = one.session.observed.around(anchor + bins.starts)[1]
        inside = anchor + bins.stops <= ends
        return bins[inside & (ends == ends[inside.argmax()])] if inside.any() else bins


def _spike_table(one: Selection, bins: Windows) -> dict[str, pd.DataFrame]:
    activity, anchor = one.session.activity, one.anchors[0]
    if not isinstance(activity, SpikeTrains):
        return {}
    bounds = [anchor + bins.starts[0], anchor + bins.stops[-1]]
    trains = [train[slice(*train.searchsorted(bounds))] for train in map(activity.train, one.units)]
    units = np.repeat(one.unit_ids, [len(train) for train in trains])
    return {
        "spikes": pd.DataFrame({"unit": units, "time_ms": (np.concatenate(trains) - anchor) / TICKS_PER_MS})
    }
