"""Times that cannot be what they claim: another unit, another clock, or a clock that restarts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from ...text import counted
from ..activity import SpikeTrains
from ..clock import TICKS_PER_SECOND
from ..description import state
from ..table import Table, header_key
from .ids import Id
from .trials import LONGEST_S

_SAMPLE = 100_000  # spikes, which tell as much as all of them
_TELLING_SPIKES = 50  # so many are not missing by chance
_BOUNDS = ("start_time", "stop_time")
_OWN_CLOCKS = "With a trial column, both count from the same moment of each trial, so the onset is often 0. "
_STATE_UNITS = 'spike_times = "ms" (or "us", or "samples" with a sample_rate), and likewise trial_times'


def check_scale(
    spikes: Table, times: np.ndarray, per_second: float, codes: np.ndarray, trials: Table, stated: bool
) -> None:
    """Refuse spikes and trials whose times cannot be in one unit on one clock."""
    onsets = np.sort(trials.frame["onset"].dropna())
    bounds = trials.frame.filter(["onset", *_BOUNDS]).to_numpy()
    first, last = times.min() / per_second, times.max() / per_second
    earliest, latest = np.nanmin(bounds), np.nanmax(bounds)
    reach, trial_reach = max(abs(first), abs(last), 1), max(abs(earliest), abs(latest), 1)
    step = max(1, len(times) // _SAMPLE)
    typical = np.median(np.abs(times[::step])) / per_second
    clocks = len(trials) if "trial" in spikes else 1
    busiest = np.bincount(codes[::step]).max() * step
    busiest_hz = busiest / max(last - first, 1) / clocks
    # A few trials early in a long recording also leave most spikes far beyond them. But rates are then the
    # usual ones, or the spikes, taken as ms, would end long before the trials do.
    slowest_hz = 0.5 if clocks > 1 or reach > 300 * trial_reach else 0.05
    stretched = typical > 30 * trial_reach and busiest_hz < slowest_hz
    if clocks > 1:
        own = _ranges(times[::step] / per_second, spikes.frame["trial"].iloc[::step].to_numpy())
        far_spaced = (own["max"] - own["min"]).median() >= 100
    else:
        far_spaced = len(onsets) > 4 and np.median(np.diff(onsets)) >= 100
    shrunk = np.median(np.abs(onsets)) > (3 if far_spaced else 30) * reach
    sparse = far_spaced and busiest >= 100 and busiest_hz < 0.2
    both_stretched = sparse and not _crowd_at(onsets, np.sort(times[::step]) / per_second)
    apart = first > latest + 60 or last < earliest - 60 or reach > LONGEST_S
    if apart or (not stated and (stretched or shrunk or both_stretched)):
        why = "They must share a clock and a unit. " + _OWN_CLOCKS * (clocks > 1)
        if not (apart or stretched or shrunk):
            why = "Then trials take minutes and all units are nearly silent, so the unit seems wrong. "
        raise spikes.error(
            f"spike times span {first:,.6g} to {last:,.6g}, and the trials span {earliest:,.6g} to "
            f"{latest:,.6g}, both taken as seconds. {why}"
            + state(_STATE_UNITS + '; "s" for both if they are seconds' * (not apart))
        )


def _ranges(seconds: np.ndarray, trials: np.ndarray) -> pd.DataFrame:
    return pd.Series(seconds).groupby(trials, sort=False).agg(["min", "max", "size"])


def _crowd_at(onsets: np.ndarray, seconds: np.ndarray) -> bool:
    """Whether the sorted spikes gather around the onsets, as where only the trials were recorded."""
    near = np.diff(np.searchsorted(seconds, [onsets - 2, onsets + 2]), axis=0).sum()
    return bool(near > 10 + 3 * len(seconds) * 4 * len(onsets) / max(1, np.ptp(seconds)))


def check_own_clocks(spikes: Table, seconds: np.ndarray, lanes: np.ndarray, onsets: pd.Series) -> None:
    """Refuse spikes that lie far from their trials' `onsets`, which are indexed by lane.

    That is what happens when one table counts from each trial's start, and the other from the session's.
    """
    step = max(1, len(seconds) // _SAMPLE)
    own = _ranges(seconds[::step], lanes[::step]).join(onsets.rename("onset"), how="inner").dropna()
    away = own["onset"].clip(own["min"], own["max"]) - own["onset"]
    all_s, usual_s = max(1, np.ptp(seconds)), max(1, (own["max"] - own["min"]).median())
    if len(own) < 4 or away.abs().median() <= usual_s:
        return
    # A sparse unit's one spike may lie anywhere in its trial, so only several show where the trial is.
    scattered = own["size"].median() >= 5 and away.quantile(0.75) - away.quantile(0.25) > usual_s
    if scattered or np.ptp(own["onset"]) > 3 * all_s or away.abs().median() > 10 * all_s:
        raise spikes.error(
            f"spike times span {seconds.min():,.6g} to {seconds.max():,.6g} s and the onsets "
            f"{onsets.min():,.6g} to {onsets.max():,.6g} s, and most trials have no spike near their onset. "
            f"{_OWN_CLOCKS}Or they differ in their unit. {state(_STATE_UNITS)}"
        )


def beyond_the_spikes(trains: SpikeTrains, onsets: pd.Series) -> list[str]:
    """A note, if trials lie so far before the first spike or after the last that the recording was off."""
    first, last = trains.ticks.min() / TICKS_PER_SECOND, trains.ticks.max() / TICKS_PER_SECOND
    margin_s = max(2.0, _TELLING_SPIKES * (last - first) / len(trains.ticks))
    beyond = int(((onsets < first - margin_s) | (onsets > last + margin_s)).sum())
    note = (
        f"Spikes run from {first:g} to {last:g} s, which leaves {counted(beyond, 'trial')} outside and "
        "silent. If nothing was recorded then, add a table named observed, or set drop_silences."
    )
    return [note] if beyond and len(trains.ticks) >= _TELLING_SPIKES else []


def check_restarts(
    spikes: Table, trains: SpikeTrains, falls: np.ndarray, ids: Sequence[Id], onsets: pd.Series
) -> None:
    """`trains` are still in the file's order, in which each unit's time `falls` back so many times."""
    fallen = np.flatnonzero(falls)
    # Among shuffled spikes, a short train can look like a restart by chance.
    if not len(fallen) or falls.sum() >= 0.25 * len(trains.ticks):
        return
    busiest = trains.train(fallen[np.diff(trains.offsets)[fallen].argmax()])
    reaches_the_end = trains.ticks.max() / TICKS_PER_SECOND >= onsets.quantile(0.99, interpolation="lower")
    if reaches_the_end and _is_listed_by_trial(busiest, len(onsets)):
        return
    for unit in fallen.tolist():
        if restart := _restart(train := trains.train(unit)):
            before, after = train[restart - 1 : restart + 1] / TICKS_PER_SECOND
            raise spikes.error(
                f"the clock restarts: the times of unit {ids[unit]} rise to {before:g} s, fall back to "
                f"{after:g} s and rise again over the same span. Put all blocks on one clock, or make each "
                "block a session. If the rows are only out of order, sort them by time."
            )


def _is_listed_by_trial(train: np.ndarray, trial_count: int) -> bool:
    """Whether sorting only moves whole pieces, as when trials are listed by condition.

    Blocks that cover the same time mingle instead, and half of their pieces are single spikes.
    """
    cuts = np.flatnonzero(np.diff(np.argsort(train, kind="stable")) != 1)
    lengths = np.diff(np.r_[-1, cuts, len(train) - 1])
    return 2 < len(lengths) <= trial_count + 2 and (lengths == 1).mean() < 0.15 and np.median(lengths) >= 4


def _restart(train: np.ndarray) -> int | None:
    """The first spike after a fall by most of the span, if later spikes then lie among the earlier ones."""
    span, falls = np.ptp(train), train[:-1] - train[1:]
    so_far = np.maximum.accumulate(train[:-1]) - train.min()
    far = (falls > so_far / 2) & (falls > span / 20)
    if falls[~far].clip(0).sum(dtype=float) > span / 10:
        return None
    cuts = np.flatnonzero(far) + 1
    for cut, (earlier, later) in zip(cuts, pairwise(np.split(train, cuts)), strict=False):
        if len(np.unique(np.searchsorted(np.sort(earlier), later))) >= 4:
            return int(cut)
    return None


def misnamed_events(trials: pd.DataFrame) -> tuple[dict[str, bool], list[str]]:
    """On one clock: whether a column is an event, where its values say otherwise than its name; and notes."""
    onsets, events, notes = trials["onset"], {}, []
    bounded = all(end in trials for end in _BOUNDS)
    for name, times in trials.select_dtypes("float").items():
        timed = times.notna() & onsets.notna()
        if timed.sum() < 5 or name in ("onset", *_BOUNDS):
            continue
        times, span = times[timed], np.ptp(onsets[timed])
        if name.endswith("_time"):
            if np.ptp(times) < 0.05 * span or (times - onsets).abs().median() > max(span, 60):
                events[name] = False
                notes.append(
                    f"{name} ({times.min():g} to {times.max():g}) does not follow the onsets, so it is a "
                    "label, and no event to align to."
                )
        elif header_key(name) == "offset" and (times - onsets[timed]).between(0, 60).all() and span > 0:
            events[name] = bool(np.ptp(times) > span / 2)  # the onset's twin, which needs no _time either
        elif bounded and (times % 1).any() and times.between(*(trials[end][timed] for end in _BOUNDS)).all():
            events[name] = True
    return events, notes
