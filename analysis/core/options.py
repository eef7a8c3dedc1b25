"""Choices that the data offers to a field, for `param(options=...)`."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import LRUCache, TTLCache, cached

from ..data.session import Session, find_column
from ..data.snapshot import snapshot_identity
from ..data.study import Source
from ..errors import InputError
from ..features.filters import Value, chosen_units, distinct, is_numeric
from ..features.labels import is_continuous
from .context import Context

_READING_S = 0.3


@dataclass(frozen=True, eq=False)
class _Tables:
    """What pickers need of a session. It outlives the session's spikes in memory."""

    trials: pd.DataFrame
    units: pd.DataFrame
    events: list[str]


@cached(WeakKeyDictionary[Session, _Tables](), key=lambda session: session, lock=threading.Lock())
def _tables_of(session: Session) -> _Tables:
    return _Tables(session.trials[session.labels], session.units, session.events)


_known: LRUCache[str, _Tables] = LRUCache(2000)


@cached(_known, key=lambda source: source.stamp(), lock=threading.Lock())
def _read_tables(source: Source) -> _Tables:
    return _tables_of(source.load())


# One change on screen asks for the options of many pickers.
@cached(TTLCache(8, ttl=1), key=lambda context: (snapshot_identity(), context), lock=threading.Lock())
def _tables(context: Context) -> list[_Tables]:
    """Those of every session that can be read.

    Reading stops early if sessions are slow, so that a page does not wait. Each call gets further.
    """
    found, deadline = [_tables_of(context.session)], time.monotonic() + _READING_S
    for source in context.study.sources[1:]:
        with suppress(InputError):  # the analysis says why
            if time.monotonic() < deadline or source.stamp() in _known:
                found.append(_read_tables(source))
    return found


def study_table(context: Context, table: Literal["trials", "units"]) -> pd.DataFrame:
    """The labels of the trials, or the units table, of all sessions one below another.

    A column that holds text in one session and numbers in another is text.
    """
    return _joined(tuple(_tables(context)), table)


@cached(LRUCache(8), lock=threading.Lock())
def _joined(sessions: tuple[_Tables, ...], table: str) -> pd.DataFrame:
    joined = pd.concat([getattr(each, table) for each in sessions], ignore_index=True)
    mixed = [name for name, dtype in joined.dtypes.items() if dtype == np.object_]
    return joined.astype(dict.fromkeys(mixed, "str"))


def labels(request: Any, context: Context) -> list[str]:
    return list(dict.fromkeys(name for each in _tables(context) for name in each.trials))


def numeric_labels(request: Any, context: Context) -> list[str]:
    return [str(name) for name, column in study_table(context, "trials").items() if is_numeric(column)]


def _label_column(request: Any, context: Context) -> pd.Series:
    trials = study_table(context, "trials")
    if request.label in context.session.trials and request.label not in trials:
        trials = context.session.trials  # an event or an id, given as the label
    return trials[find_column(trials, request.label, "label")]


def classes(request: Any, context: Context) -> list[Value]:
    if request.label is None:
        return []
    column = _label_column(request, context)
    return [] if is_continuous(column) else distinct(column)


def splits(request: Any, context: Context) -> list[Value]:
    """The two rules, and thresholds worth trying."""
    if request.label is None:
        return []
    column = _label_column(request, context)
    if not is_numeric(column):
        return []
    values = column.quantile([0.1, 0.25, 0.75, 0.9], "lower") if is_continuous(column) else column
    return ["median", "quartiles", *(float(value) for value in distinct(values[values < column.max()]))]


def events(request: Any, context: Context) -> list[str]:
    return list(dict.fromkeys(event for each in _tables(context) for event in each.events))


def later_events(request: Any, context: Context) -> list[str]:
    """The events that as a rule follow the start of the range; none for the LFP, or for a range in bins."""
    session = context.session
    if getattr(request, "bin_ms", None) or getattr(request, "reads_lfp", False) or session.activity is None:
        return []
    start_s = session.event_seconds(request.align) + (request.start_ms or 0) / 1000
    delays_s = {event: session.event_seconds(event) - start_s for event in session.events}
    return [event for event, delay in delays_s.items() if (delay > 0).sum() > (delay <= 0).sum()]


def units(request: Any, context: Context) -> list[Value]:
    """The ids of the units that the request selects."""
    table = context.session.units
    return list(table["unit"].iloc[chosen_units(table, request.units)].tolist())


def unit_columns(request: Any, context: Context) -> list[str]:
    return list(dict.fromkeys(name for each in _tables(context) for name in each.units if name != "unit"))


def session_keys(request: Any, context: Context) -> list[str]:
    return context.study.session_keys
