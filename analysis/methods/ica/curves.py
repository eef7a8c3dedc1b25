"""The few units that are demixed, and their smooth mean rates in each condition."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...decoding.metrics import correlation
from ...errors import InputError
from ...features.labels import rank_within
from ...features.selection import Selection
from ...features.smoothing import Kernel, mean_rates
from ...features.windows import Windows
from ...text import counted, listing
from . import splines
from .components import has_full_rank, is_flat

_COARSE_BINS = 25


@dataclass(frozen=True, eq=False)
class Curves:
    selection: Selection
    binned_hz: np.ndarray  # [condition, unit, bin]
    rates_hz: np.ndarray  # the same, through the spline
    usable: np.ndarray  # bool [condition]
    trials_hz: np.ndarray  # [trial, unit], in the separation window
    period: float  # of the spline, in bins
    notes: list[str]
    candidates: int  # how many units these were chosen from

    @classmethod
    def measure(
        cls, selection: Selection, bins: Windows, count: int, spline_ms: float | None, window: Windows
    ) -> Self:
        bin_ms = float(bins.stop_ms[0] - bins.start_ms[0])
        candidates = len(selection.units)
        selection, notes = most_reliable(selection, bins, count)
        together = np.asarray(selection.observed.all(axis=1))
        selection = selection.keep_trials(together, "on which some of these units were not recorded")
        binned = mean_rates(selection, bins, Kernel())
        period = splines.best_period(binned) if spline_ms is None else spline_ms / bin_ms
        if not 2 <= period <= len(bins):
            raise InputError(
                f"spline_ms: it must lie between two bins ({2 * bin_ms:g} ms) and the range "
                f"({len(bins) * bin_ms:g} ms). Change it, or leave it out."
            )
        rates_hz = splines.smooth(binned, period)
        usable = np.array([has_full_rank(each) for each in rates_hz])
        if not usable.all():
            flat = selection.unit_ids[is_flat(rates_hz).any(axis=0)]
            why = f"a unit is silent or flat ({listing(flat)})" if len(flat) else "one rate copies the others"
            if not usable.any():
                raise InputError(f"units: no condition can be demixed, as {why}. Choose other units.")
            skipped = listing(name for name, ok in zip(selection.classes, usable, strict=True) if not ok)
            notes.append(f"Nothing is demixed at {selection.label} {skipped}, where {why}.")
        trials_hz = selection.counts(window)[..., 0] / window.length_s
        return cls(selection, binned, rates_hz, usable, trials_hz, period, notes, candidates)


def most_reliable(selection: Selection, bins: Windows, count: int) -> tuple[Selection, list[str]]:
    """The `count` units whose time courses repeat best between alternate trials, or all that fire.

    Units are not chosen by their similarity to each other, which would inflate the measured dependency.
    """
    merged = max(1, len(bins) // _COARSE_BINS)
    stops = bins.stops[merged - 1 :: merged]
    coarse, conditions = Windows(bins.starts[::merged][: len(stops)], stops), len(selection.classes)
    half = rank_within(selection.codes) % 2
    rates = np.zeros((2 * conditions, len(selection.units), len(coarse)))
    found = mean_rates(selection, coarse, Kernel(), selection.codes + conditions * half)
    rates[: len(found)] = np.nan_to_num(found)
    halves = rates.reshape(2, conditions, *rates.shape[1:])

    firing = halves.any(axis=(0, 3)).sum(axis=0)  # in how many conditions
    if np.count_nonzero(firing) < 2:
        silent = selection.unit_ids[firing == 0]
        why = f" Silent in this range: {listing(silent)}." if len(silent) else ""
        raise InputError(
            f"units: independent components need two or more units that fire, not {np.count_nonzero(firing)}."
            f"{why} Choose more units, or another range."
        )
    if np.count_nonzero(firing) <= count:
        return selection.keep_units(firing > 0, "silent in this range"), []

    courses = (halves - halves.mean(axis=3, keepdims=True)).transpose(0, 2, 1, 3).reshape(2, len(firing), -1)
    reliability = correlation(courses[0], courses[1]) * selection.observed.mean(axis=0)
    ranked, chosen = np.lexsort((-reliability, -firing))[: np.count_nonzero(firing)], list[int]()
    for unit in ranked:
        if len(chosen) == count:
            break
        together = selection.observed[:, [*chosen, unit]].all(axis=1).any()
        if together and has_full_rank(courses[:, [*chosen, unit]].sum(axis=0)):
            chosen.append(unit)
    if len(chosen) < 2:
        raise InputError(
            "units: their rates are flat, copies of one another, or never recorded together. Choose others."
        )
    kept = selection.keep_units(np.isin(np.arange(len(firing)), chosen))
    note = (
        f"Of {counted(len(firing), 'unit')}, those with the most reliable time courses are demixed: "
        f"{listing(kept.unit_ids)}. List others in units."
    )
    return kept, [note]
