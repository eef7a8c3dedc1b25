"""What a decoder reads: for each time window, a matrix of trials × features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import settings
from ..data.activity import SpikeTrains
from .normalisation import Baseline, measure_baseline
from .selection import Selection
from .smoothing import Kernel, smoothed_counts
from .windows import Windows


@dataclass(frozen=True, eq=False)
class Features:
    values: np.ndarray  # [window, trial, feature], float32 or float64
    units: np.ndarray  # [feature]: its unit's position in the selection; −1 for a covariate
    are_counts: bool = True
    baseline: Baseline | None = None  # [trial, feature], in the values' own unit
    notes: tuple[str, ...] = ()
    bands: np.ndarray | None = None  # [feature]: its band's name, where all are of the LFP

    def with_baseline(self, selection: Selection, range_ms: tuple[float, float], length_s: float) -> Self:
        """Add the baseline counts that windows of `length_s` are divided by. Covariates get none."""
        measured = measure_baseline(selection, *range_ms)
        before, whole = (
            np.where(self.units >= 0, rates_hz[:, self.units] * length_s, np.nan)
            for rates_hz in (measured.before_hz, measured.range_hz)
        )
        return replace(self, baseline=Baseline(before, whole, ()), notes=(*self.notes, *measured.notes))


def spike_features(selection: Selection, windows: Windows, kernel: Kernel | None = None) -> Features:
    """Spike counts as features, one for each unit.

    A unit is left out if it has no spike in the whole session, or the same counts on every trial. Such a unit
    then cannot change a score.

    Parameters
    ----------
    selection : Selection
        The trials and units.
    windows : Windows
        Of one length, at even steps.
    kernel : Kernel, optional
        Spreads each spike before it is counted.

    Returns
    -------
    Features
    """
    firing = _ever_fires(selection)
    selection, activity = selection.keep_units(firing), selection.session.activity
    _check_size(selection.observed.size * len(windows))
    if kernel:
        values = smoothed_counts(selection, windows, kernel).transpose(2, 0, 1)
    elif selection.ends_at_event(windows.stops[-1]):
        values = selection.counts(windows).transpose(2, 0, 1)
    else:
        assert activity is not None
        values = activity.by_window(
            selection.rows, selection.anchors, selection.units, windows.starts, windows.stops
        )
    units, constant = np.flatnonzero(firing), _is_constant(values)
    if constant.any() and not constant.all():
        values, units = values[..., ~constant], units[~constant]
    return Features(np.ascontiguousarray(values), units)


def _is_constant(values: np.ndarray) -> np.ndarray:
    """bool [unit]: it has spikes, and the same counts on all trials."""
    # Comparing two trials first rules out nearly every unit cheaply.
    constant = values[:, 0].any(axis=0) & (values[:, 0] == values[:, -1]).all(axis=0)
    constant[constant] = (values[..., constant] == values[:, :1, constant]).all(axis=(0, 1))
    return constant


def _ever_fires(selection: Selection) -> np.ndarray:
    activity = selection.session.activity
    assert activity is not None
    if isinstance(activity, SpikeTrains):
        firing = np.diff(activity.offsets)[selection.units] > 0
    else:
        firing = activity.counts.max(axis=0).any(axis=1)[selection.units]
    return firing if firing.any() else ~firing


def with_history(features: Features, earlier: int) -> Features:
    """Give each window the features of the windows before it too.

    Parameters
    ----------
    features : Features
        Those to start from.
    earlier : int
        How many preceding windows to add.

    Returns
    -------
    Features
        Without the first `earlier` windows, which lack a full history.
    """
    if not earlier:
        return features
    _check_size(features.values.size * (earlier + 1))
    windows = len(features.values) - earlier
    values = np.concatenate([features.values[lag : lag + windows] for lag in range(earlier + 1)], axis=2)
    return replace(features, values=values, units=np.tile(features.units, earlier + 1))


def as_one_window(features: Features) -> Features:
    """The features of all windows side by side in a single window, such as units × bins."""
    windows, trials, _ = features.values.shape
    values = features.values.transpose(1, 0, 2).reshape(1, trials, -1)
    return replace(features, values=values, units=np.tile(features.units, windows))


def with_covariate(features: Features, covariate: np.ndarray) -> Features:
    """The features with one more, `covariate` [trial], which is the same in every window."""
    column = np.broadcast_to(covariate[:, None], (*features.values.shape[:2], 1))
    values = np.concatenate([features.values, column], axis=2, dtype=features.values.dtype)
    return replace(features, values=values, units=np.r_[features.units, -1], are_counts=False)


def side_by_side(parts: Sequence[Features]) -> Features:
    """Join the features of several sessions or signals.

    Parameters
    ----------
    parts : sequence of Features
        With the same windows. Those with fewer trials are padded with zeros.

    Returns
    -------
    Features
        Each part's units are numbered after those of the part before.
    """
    trials, units = max(part.values.shape[1] for part in parts), []
    _check_size(trials * sum(part.values[:, 0].size for part in parts))

    def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
        shape = (*arrays[0].shape[:-2], trials, sum(array.shape[-1] for array in arrays))
        out, start = np.zeros(shape, np.result_type(*{array.dtype for array in arrays})), 0
        for array in arrays:
            out[..., : array.shape[-2], start : start + array.shape[-1]] = array
            start += array.shape[-1]
        return out

    first = 0
    for part in parts:
        units.append(np.where(part.units < 0, -1, part.units + first))
        first += part.units.max() + 1
    baseline = None
    if baselines := [part.baseline for part in parts if part.baseline is not None]:
        before, whole = [each.before_hz for each in baselines], [each.range_hz for each in baselines]
        baseline = Baseline(joined(before), joined(whole), ())
    return Features(
        joined([part.values for part in parts]),
        np.concatenate(units),
        all(part.are_counts for part in parts),
        baseline,
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _check_size(values: int) -> None:
    settings.CELLS.check(values, "Trials × features × windows", "Use longer steps or fewer units")
