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
from .session import Session
from .table import Table, header_key, with_index_columns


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
    return build_session(
        name,
        Description.of(meta, name),
        _table(trials, "trials"),
        None if spikes is None else _table(spikes if is_table else _long_form(spikes), "spikes"),
        units=None if units is None else _table(units, "units"),
        observed=None if observed is None else _table(observed, "observed"),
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
    table, description = _table(trials, "trials"), Description.of(meta, name)
    if header_key(description.column("onset")) not in map(header_key, table.frame.columns):
        table.frame["onset"] = 0.0
    binned = Counts(np.array(_numbers(counts, "counts")), _numbers(edges, "edges"), "counts")
    return build_session(
        name, description, table, binned, units=None if units is None else _table(units, "units")
    )


def from_pynapple(trials: Any, group: Any, *, name: str = "session", **meta: Any) -> Session:
    """Make a session from pynapple's objects.

    Parameters
    ----------
    trials : DataFrame, dict of columns or IntervalSet
        An IntervalSet's starts are the onsets, and its metadata are the labels.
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
    if hasattr(trials, "as_dataframe"):
        trials = trials.as_dataframe().rename(columns={"start": "start_time", "end": "stop_time"})
        trials = trials if "onset" in trials else trials.assign(onset=trials["start_time"])
    return from_spikes(
        trials,
        {unit: train.t for unit, train in group.items()},
        units=pd.DataFrame(group.metadata).drop(columns="rate").assign(unit=list(group)),
        observed={"start": group.time_support.start, "stop": group.time_support.end},
        name=name,
        **meta,
    )


def from_neo(trials: Any, trains: Any, *, name: str = "session", **meta: Any) -> Session:
    """Make a session from Neo's objects.

    Parameters
    ----------
    trials : DataFrame or dict of columns
        A row for each trial, with `onset` and the labels.
    trains : Segment, list of SpikeTrain, or Block
        Trains on one clock, or a Block with a Segment for each trial. A train is observed from its `t_start`
        to its `t_stop`. The trains' names are the units' ids if every train has its own.
    name : str
        The session's name.
    **meta
        Keys of session.toml.

    Returns
    -------
    Session
    """
    segments = [list(getattr(part, "spiketrains", part)) for part in getattr(trains, "segments", [trains])]
    if (
        not segments
        or not segments[0]
        or not all(hasattr(one, "t_stop") for part in segments for one in part)
    ):
        raise InputError("trains: give a list of Neo SpikeTrains, or a Segment or Block that holds some.")
    names = [train.name for train in segments[0]]
    if any([train.name for train in part] != names for part in segments):
        raise InputError("trains: the segments differ in their units. Give each the same ones, in one order.")
    ids = names if all(names) and len(set(names)) == len(names) else list(range(len(names)))
    facts = [
        {key: value for key, value in one.annotations.items() if np.isscalar(value)} for one in segments[0]
    ]
    spikes = [_long_form(dict(zip(ids, map(_seconds, part), strict=True))) for part in segments]
    bounds = np.array([[(_seconds(one.t_start), _seconds(one.t_stop)) for one in part] for part in segments])
    units = pd.DataFrame(facts, index=range(len(ids))).assign(unit=ids)
    if len(segments) == 1:
        observed = {"unit": ids, "start": bounds[0, :, 0], "stop": bounds[0, :, 1]}
        return from_spikes(trials, spikes[0], units=units, observed=observed, name=name, **meta)
    table = _table(trials, "trials").frame
    if len(table) != len(segments):
        raise InputError(
            f"trials: it has {len(table):,} rows for {len(segments):,} segments. Give one for each."
        )
    table = table if "trial" in table else table.assign(trial=range(len(table)))
    table = table.assign(start_time=bounds[..., 0].max(axis=1), stop_time=bounds[..., 1].min(axis=1))
    every = pd.concat([part.assign(trial=trial) for trial, part in zip(table["trial"], spikes, strict=True)])
    return from_spikes(table, every, units=units, name=name, **meta)


def _seconds(quantity: Any) -> np.ndarray:
    return np.asarray(quantity.magnitude, np.float64) * float(quantity.units.rescale("s").magnitude)


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(_seconds(values) if hasattr(values, "rescale") else values)
        return array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what}: give an array of numbers ({error}).") from None


def _long_form(trains: Any) -> pd.DataFrame:
    """A row for each spike. Units with none stay, as categories."""
    if not isinstance(trains, Iterable) or isinstance(trains, str):
        raise InputError("spikes: give a table with unit and time, or a dict or list of each unit's times.")
    by_unit = trains if isinstance(trains, Mapping) else dict(enumerate(trains))
    times = [_numbers(train, f"spikes of unit {unit}") for unit, train in by_unit.items()]
    if not times or any(train.ndim != 1 for train in times):
        raise InputError("spikes: give each unit's times as a flat array of its own.")
    codes = np.repeat(np.arange(len(times), dtype=np.int32), list(map(len, times)))
    units = pd.Categorical.from_codes(codes, pd.Index(list(by_unit), tupleize_cols=False))
    return pd.DataFrame(
        {"unit": units, "time": np.concatenate([train for train in times if len(train)] or times)}, copy=False
    )


def _table(columns: Any, name: str) -> Table:
    try:
        frame = pd.DataFrame(columns)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: give a DataFrame, or a dict of columns of one length ({error}).") from None
    return Table(with_index_columns(frame).rename(columns=str), name)
