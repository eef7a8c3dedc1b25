"""Independent components of a few units' mean rates, condition by condition."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.params import DURATIONS_MS, param
from ...core.rates import BinnedRequest, bin_param
from ...core.registry import register
from ...core.result import Result
from ...errors import InputError
from ...features.defaults import round_duration_ms
from ...features.filters import Value
from ...features.selection import Selection
from ...features.windows import Windows
from ...text import as_text, counted, listing
from ...work import parallel_map, stage
from . import splines
from .components import Algorithm, Components, demix, shifted_apart
from .curves import Curves
from .separation import separation

_MOST_UNITS, _MOST_CONDITIONS, _MOST_BINS = 16, 200, 10_000
_MOST_UNLISTED = 4  # units that are all demixed without being listed by id
_FEWEST_BINS_PER_UNIT = 4
_MEASURES = ("dependency_removed", "surrogate_mean", "surrogate_95", "p", "trials", "steps", "converged")
_OTHER_COLUMNS = ("unit", "source", "start_ms", "stop_ms", "rate_hz", "source_hz", "weight")


@register
class Ica(BinnedRequest):
    """Independent sources behind the mean rates of two or more units, in each condition."""

    analysis = "ica"

    algorithm: Algorithm = param("potts", "Algorithm", "PottsICA, or scikit-learn's FastICA as a check.")
    set_size: int | None = param(
        None,
        "Units demixed",
        "How many of the chosen units, the most reliable first: all if they are listed by id or at most "
        "four, or else a pair.",
        ge=2,
        le=_MOST_UNITS,
    )
    bin_ms: float | None = bin_param("The width of the bins under the spline.", slider=DURATIONS_MS[:10])
    spline_ms: float | None = param(
        None,
        "Spline period",
        "The spline halves a fluctuation of this period, and removes faster ones. Cross-validated if empty.",
        unit="ms",
        gt=0,
        le=1e7,
        empty="best",
    )
    separation_start_ms: float | None = param(
        None, "Separation from", "Start of the window in which conditions are told apart.", unit="ms"
    )
    separation_stop_ms: float | None = param(
        None, "Separation to", "End of that window, not included.", unit="ms"
    )
    condition: Value | None = param(
        None,
        "Condition",
        "The condition whose curves stand out.",
        options=options.classes,
        empty="most dependent",
        display=True,
    )
    surrogates: int = param(
        19,
        "Surrogates",
        "How often each condition is demixed again with its curves shifted apart in time; 0 for never.",
        ge=0,
        le=199,
        place="folded",
    )

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        start, stop = request.range_ms
        request = request.filled(
            bin_ms=round_duration_ms(context.session, request.span_ms / 200),
            separation_start_ms=0 if start < 0 < stop else start,
            separation_stop_ms=stop,
        )
        chosen, most = len(request.choose(context.session).units), _MOST_UNITS
        if not isinstance(request.units, tuple):
            most = min(_MOST_UNLISTED, len(request.bins) // _FEWEST_BINS_PER_UNIT)
            if chosen <= most and not request.select(context.session).observed.all(axis=1).any():
                most = 2
        return request.filled(set_size=chosen if 2 <= chosen <= most else 2)

    @property
    def separation_ms(self) -> tuple[float, float]:
        """The part of the separation window that lies in the range."""
        assert self.separation_start_ms is not None and self.separation_stop_ms is not None
        first, last = self.range_ms
        start, stop = max(self.separation_start_ms, first), min(self.separation_stop_ms, last)
        if stop - start < 0.001:
            raise InputError(
                f"separation_start_ms: the window from {self.separation_start_ms:g} to "
                f"{self.separation_stop_ms:g} ms lies outside the range, {first:g} to {last:g} ms. Move it."
            )
        return start, stop

    def compute(self, context: Context) -> Result[Self]:
        curves = self._curves(context)
        usable, rates_hz = curves.usable, splines.thinned(curves.rates_hz, curves.period)
        shared = demix(np.hstack(list(rates_hz[usable])), self.algorithm)

        def one(code: int) -> Components | None:
            if not usable[code]:
                return None
            # Shifted before the spline, whose noisier ends would otherwise coincide in the data alone.
            surrogates = splines.smooth(shifted_apart(curves.binned_hz[code], self.surrogates), curves.period)
            return demix(
                rates_hz[code], self.algorithm, splines.thinned(surrogates, curves.period), shared.matrix
            )

        found: list[Components | None] = []
        with stage("Demixing each condition"):
            for components in parallel_map(one, range(len(usable))):
                found.append(components)
                if len(found) < len(usable) and any(found):
                    context.publish(partial(self._result, curves, shared, found))
        return self._result(curves, shared, found)

    def _curves(self, context: Context) -> Curves:
        assert self.set_size is not None
        selection, bins, window = self.select(context.session), self.bins, Windows.single(*self.separation_ms)
        self._check_sizes(selection, len(bins))
        return Curves.measure(selection, bins, self.set_size, self.spline_ms, window)

    def _check_sizes(self, selection: Selection, bins: int) -> None:
        if len(selection.classes) > _MOST_CONDITIONS:
            raise InputError(
                f"label: {self.label} has {len(selection.classes):,} values, more than {_MOST_CONDITIONS} "
                "conditions. Keep some with classes, or choose another label."
            )
        units = max(2, min(self.set_size or 2, len(selection.units)))
        if not (fewest := _FEWEST_BINS_PER_UNIT * units) <= bins <= _MOST_BINS:
            raise InputError(
                f"bin_ms: the range holds {counted(bins, 'bin')}, and demixing {units} units takes from "
                f"{fewest} to {_MOST_BINS:,}. Change bin_ms or the range."
            )

    def _result(self, curves: Curves, shared: Components, found: list[Components | None]) -> Result[Self]:
        """Of the conditions finished so far."""
        selection, bins, done = curves.selection, self.bins, len(found)
        label = f"{self.label}_label" if self.label in (*_MEASURES, *_OTHER_COLUMNS) else str(self.label)
        names, units = pd.Series(selection.classes).array, selection.unit_ids
        matrices = np.array([each.matrix if each else shared.matrix * np.nan for each in found])
        rates_hz, trials = curves.rates_hz[:done], np.bincount(selection.codes)
        rows = [_measures(each, int(trials[code])) for code, each in enumerate(found)]
        main = pd.DataFrame(rows, columns=_MEASURES)
        main.insert(0, label, names[:done])

        # A source's mean is arbitrary. Taken from each condition's own matrix, it would set them apart.
        means_hz = rates_hz.mean(axis=2, keepdims=True)
        code, unit, position = np.indices(rates_hz.shape).reshape(3, -1)
        courses = {
            label: names.take(code),
            "unit": units[unit],
            "source": unit + 1,
            "start_ms": bins.start_ms[position],
            "stop_ms": bins.stop_ms[position],
            "rate_hz": rates_hz.ravel(),
            "source_hz": (matrices @ (rates_hz - means_hz) + shared.matrix @ means_hz).ravel(),
        }
        code, source, unit = np.indices(matrices.shape).reshape(3, -1)
        weights = {
            label: names.take(code),
            "source": source + 1,
            "unit": units[unit],
            "weight": matrices.ravel(),
        }
        tables = {"dependency": main, "curves": pd.DataFrame(courses), "demixing": pd.DataFrame(weights)}
        if done == len(names):
            tables["separation"] = self._separation(curves, shared.matrix, matrices)

        notes = [*selection.notes, *curves.notes]
        stuck = [as_text(names[code]) for code, each in enumerate(found) if each and not each.converged]
        if stuck := stuck + ["all conditions together"] * (not shared.converged):
            notes.append(f"The algorithm did not converge for {listing(stuck)}; those sources are uncertain.")
        spline_ms = curves.period * float(self.bin_ms or 0)
        facts = {**selection.facts(), "unit_ids": units.tolist(), "spline_ms": spline_ms}
        return Result(self, tables, notes, facts)

    def _separation(self, curves: Curves, shared: np.ndarray, own: np.ndarray) -> pd.DataFrame:
        """Empty without two demixed conditions, and trials to spare."""
        kept = curves.usable[curves.selection.codes]
        present, codes = np.unique(curves.selection.codes[kept], return_inverse=True)
        sources = [f"source {index + 1}" for index in range(len(shared))]
        kinds = {
            "unit": ([f"unit {as_text(unit)}" for unit in curves.selection.unit_ids], np.eye(len(shared))),
            "source, one matrix": (sources, shared),
            "source, own matrix": (sources, own[present]),
        }
        rows: list[tuple[Any, ...]] = []
        for kind, (signals, matrices) in kinds.items() if 1 < len(present) < len(codes) else ():
            each = np.broadcast_to(matrices, own[present].shape)
            shares = separation(curves.trials_hz[kept], codes, each, self.seed)
            rows += [(kind, *row, *self.separation_ms) for row in zip(signals, *shares, strict=True)]
        return pd.DataFrame(
            rows, columns=["kind", "signal", "explained", "shuffled_95", "start_ms", "stop_ms"]
        )

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        algorithm = "PottsICA (24 soft bins, β from 1 to 10)" if self.algorithm == "potts" else "FastICA"
        start, stop = self.separation_ms
        text = (
            f"{super().methods_text(facts)} In each condition, the mean rates of units "
            f"{listing(facts['unit_ids'], _MOST_UNITS)} in {self.bin_ms:g} ms bins were fitted by a cubic "
            f"smoothing spline (half amplitude at a period of {facts['spline_ms']:.3g} ms) and demixed by "
            f"{algorithm}. The dependency removed was Σ H(rate) + ln|det W| − Σ H(source)."
        )
        if self.surrogates:
            text += f" It was compared with {self.surrogates} surrogates of circularly shifted curves."
        return f"{text} Separation was the variance between conditions (ε²) from {start:g} to {stop:g} ms."


def _measures(found: Components | None, trials: int) -> tuple[Any, ...]:
    if found is None:
        return np.nan, np.nan, np.nan, np.nan, trials, 0, False
    removed, nulls = found.dependency_removed, found.surrogates
    levels: tuple[float, ...] = (np.nan,) * 3
    if len(nulls):
        needed = np.quantile(nulls, 0.95, method="higher")
        levels = nulls.mean(), float(needed), (1 + (nulls >= removed).sum()) / (1 + len(nulls))
    return removed, *levels, trials, found.steps, found.converged
