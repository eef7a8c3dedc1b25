"""Sessions from what is already in Python. Keywords beyond the named ones are those of session.toml."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import InputError
from .building.counts import Counts
from .building.session import build_session
from .description import Description
from .lfp import Lfp
from .neo_trains import matched_trains
from .quantities import in_seconds, is_quantity, without_quantities
from .session import Session
from .table import Table, header_key, with_distinct_names, with_index_columns


def from_spikes(
    trials: Any,
    spikes: Any,
    *,
    units: Any = None,
    observed: Any = None,
    lfp: Lfp | None = None,
    name: str = "session",
    **meta: Any,
) -> Session:
    """Make a session from spike times in seconds.

    Parameters
    ----------
    trials : DataFrame or dict of columns
        A row for each trial, with `onset` and the labels, as in a session folder.
    spikes : DataFrame, dict, list or None
        A table of `unit` and `time`, a dict from each unit's id to its times, or a list of each unit's times.
        None for LFP alone.
    units : DataFrame or dict of columns, optional
        A row for each unit, with `unit` and facts such as its area.
    observed : DataFrame or dict of columns, optional
        The intervals that were recorded: `start`, `stop`, and `unit` if they differ between units.
    lfp : Lfp, optional
        The local field potential.
    name : str
        The session's name.
    **meta
        Keys of session.toml.

    Returns
    -------
    Session
    """
    is_table = isinstance(spikes, pd.DataFrame) or (
        isinstance(spikes, Mapping) and {"unit", "time"} <= set(spikes)
    )
    if lfp is not None:
        if not isinstance(lfp, Lfp):
            raise InputError("lfp: give it as spikelens.Lfp(data, rate_hz, start_s).")
        lfp = lfp if lfp.stamp else replace(lfp, data=np.array(_numbers(lfp.data, "lfp")))
    description = Description.of(meta, name)
    if spikes is not None and not is_table:
        spikes = _long_form(spikes, description.reading.per_second(description.reading.spike_times))
    return build_session(
        name,
        description,
        _table(trials, "trials", description),
        None if spikes is None else _table(spikes, "spikes", description),
        units=None if units is None else _table(units, "units", description),
        observed=None if observed is None else _table(observed, "observed", description),
        lfp=lfp,
    )


def from_counts(
    trials: Any, counts: ArrayLike, edges: ArrayLike, *, units: Any = None, name: str = "session", **meta: Any
) -> Session:
    """Make a session from binned spike counts.

    Parameters
    ----------
    trials : DataFrame or dict of columns
        A row for each trial, with the labels. `onset` is optional.
    counts : array of shape [trial, unit, bin]
        The number of spikes in each bin.
    edges : array of shape [bin + 1]
        The bins' edges, in seconds after onset.
    units : DataFrame or dict of columns, optional
        A row for each unit, with `unit` and facts such as its area.
    name : str
        The session's name.
    **meta
        Keys of session.toml.

    Returns
    -------
    Session
    """
    description = Description.of(meta, name)
    table = _table(trials, "trials", description)
    if header_key(description.column("onset")) not in map(header_key, table.frame.columns):
        table.frame["onset"] = 0.0
    binned = Counts(np.array(_numbers(counts, "counts")), _numbers(edges, "edges"), "counts")
    return build_session(
        name, description, table, binned, units=None if units is None else _table(units, "units", description)
    )


def from_pynapple(trials: Any, group: Any, *, name: str = "session", **meta: Any) -> Session:
    """Make a session from pynapple's objects.

    Parameters
    ----------
    trials : DataFrame, dict of columns, IntervalSet, TsdFrame, Tsd or Ts
        An IntervalSet's starts are the onsets, and its metadata are the labels. A time series' times are the
        onsets, and its values are the labels.
    group : TsGroup
        The spikes. Its metadata describes the units, and its time support is what was observed.
    name : str
        The session's name.
    **meta
        Keys of session.toml.

    Returns
    -------
    Session
    """
    if not hasattr(group, "time_support") or not hasattr(group, "items"):
        raise InputError(f"group: it is a {type(group).__name__}. Give a pynapple TsGroup.")
    reading = Description.of(meta, name).reading
    per_second = reading.per_second(reading.trial_times)
    spikes_per_second = reading.per_second(reading.spike_times)
    support = group.time_support
    return from_spikes(
        _pynapple_trials(trials, per_second),
        {unit: train.t * spikes_per_second for unit, train in group.items()},
        units=with_distinct_names(pd.DataFrame(group.metadata).drop(columns="rate").assign(unit=list(group))),
        observed={"start": support.start * per_second, "stop": support.end * per_second},
        name=name,
        **meta,
    )


def _pynapple_trials(trials: Any, per_second: float) -> Any:
    """pynapple's own times are seconds, and take on the unit that is stated for the other columns."""
    if isinstance(trials, Mapping | pd.DataFrame):
        return trials
    if hasattr(trials, "tot_length"):  # an IntervalSet
        frame, onsets_s = trials.as_dataframe().drop(columns=["start", "end"]), trials.start
        frame = frame.assign(start_time=trials.start * per_second, stop_time=trials.end * per_second)
    elif hasattr(trials, "time_support") and hasattr(trials, "t"):
        values, onsets_s = getattr(trials, "d", np.empty((len(trials), 0))), trials.t
        if values.ndim > 2:
            raise InputError("trials: it has several dimensions a trial. Give a TsdFrame, a column a label.")
        frame = pd.DataFrame(
            values, columns=["label"] if values.ndim == 1 else getattr(trials, "columns", [])
        )
    else:
        return trials
    return frame if "onset" in frame else frame.assign(onset=onsets_s * per_second)


def from_neo(trials: Any, trains: Any, *, name: str = "session", **meta: Any) -> Session:
    """Make a session from Neo's objects.

    Parameters
    ----------
    trials : DataFrame, dict of columns, Event or Epoch
        A row for each trial, with `onset` and the labels. Times that are quantities keep their units.
    trains : Segment, list of SpikeTrain, or Block
        Trains on one clock, or a Block with a Segment for each trial. A train is observed from its `t_start`
        to its `t_stop`. The trains' names are the units' ids if every train has its own. Across segments, a
        unit is known by its Group, else its name, else its annotations, else its position.
    name : str
        The session's name.
    **meta
        Keys of session.toml.

    Returns
    -------
    Session
    """
    description = Description.of(meta, name)
    reading = description.reading
    per_second = reading.per_second(reading.trial_times)
    segments, units = matched_trains(trains)
    ids = units["unit"].tolist()
    spikes = [
        _long_form(dict(zip(ids, part, strict=True)), reading.per_second(reading.spike_times))
        for part in segments
    ]
    bounds = per_second * np.array(
        [[(in_seconds(one.t_start), in_seconds(one.t_stop)) for one in part] for part in segments]
    )
    table = _table(_neo_trials(trials) if is_quantity(trials) else trials, "trials", description).frame
    units = with_distinct_names(units[["unit"]].join(units.drop(columns="unit")))
    if len(segments) == 1:
        observed = {"unit": ids, "start": bounds[0, :, 0], "stop": bounds[0, :, 1]}
        return from_spikes(table, spikes[0], units=units, observed=observed, name=name, **meta)
    if len(table) != len(segments):
        raise InputError(
            f"trials: it has {len(table):,} rows for {len(segments):,} segments. Give one for each."
        )
    table = table if "trial" in table else table.assign(trial=range(len(table)))
    table = table.assign(start_time=bounds[..., 0].max(axis=1), stop_time=bounds[..., 1].min(axis=1))
    every = pd.concat([part.assign(trial=trial) for trial, part in zip(table["trial"], spikes, strict=True)])
    return from_spikes(table, every, units=units, name=name, **meta)


def _neo_trials(events: Any) -> dict[str, Any]:
    """The columns of an Event, an Epoch, or bare times."""
    times = getattr(events, "times", events)
    columns = {"onset": times, **getattr(events, "array_annotations", {})}
    if hasattr(events, "durations"):
        columns |= {"start_time": times, "stop_time": times + events.durations}
    if len(getattr(events, "labels", ())):
        columns["label"] = events.labels
    return columns


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(in_seconds(values) if is_quantity(values) else values)
        return array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what}: give an array of numbers ({error}).") from None


def _long_form(trains: Any, per_second: float) -> pd.DataFrame:
    """A row for each spike. Units with none stay, as categories. Quantities become `per_second` a second."""
    if not isinstance(trains, Iterable) or isinstance(trains, str):
        raise InputError("spikes: give a table with unit and time, or a dict or list of each unit's times.")
    by_unit = trains if isinstance(trains, Mapping) else dict(enumerate(trains))
    times = [_numbers(train, f"spikes of unit {unit}") for unit, train in by_unit.items()]
    for place, train in enumerate(by_unit.values()):
        if is_quantity(train):
            times[place] = times[place] * per_second
    if not times or any(train.ndim != 1 for train in times):
        raise InputError("spikes: give each unit's times as a flat array of its own.")
    codes = np.repeat(np.arange(len(times), dtype=np.int32), list(map(len, times)))
    units = pd.Categorical.from_codes(codes, pd.Index(list(by_unit), tupleize_cols=False))
    return pd.DataFrame(
        {"unit": units, "time": np.concatenate([train for train in times if len(train)] or times)}, copy=False
    )


def _table(columns: Any, name: str, description: Description) -> Table:
    reading = description.reading
    per_second = reading.per_second(reading.spike_times if name == "spikes" else reading.trial_times)
    columns = without_quantities(columns, description.for_table(name), per_second)
    try:
        frame = pd.DataFrame(columns)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: give a DataFrame, or a dict of columns of one length ({error}).") from None
    return Table(with_index_columns(frame).rename(columns=str), name)
