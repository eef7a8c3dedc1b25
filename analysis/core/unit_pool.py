"""The units of one session, or of all the sessions of a study side by side."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from ..data.session import Session
from ..data.study import Source
from ..errors import InputError
from ..features.filters import Value, chosen_units
from ..features.selection import Selection
from ..text import as_text, counted, listing
from . import options
from .context import Context
from .sessions import SessionLog, StudyRequest
from .trials import TrialRequest

Measured = TypeVar("Measured")
_MOST_LISTED = 5000  # units in a picker
_LISTING_S = 0.3


def unit_name(source: Source, unit: object, context: Context) -> str:
    """Ids recur in the sessions of a study, so there the session is part of the name."""
    alone = len(context.study.sources) == 1 or as_text(unit) == source.short_name
    return as_text(unit) if alone else f"{source.short_name}/{as_text(unit)}"


def unit_names(request: Any, context: Context) -> list[Value]:
    """For `param(options=...)`: the units that the request selects, in every session.

    A page does not wait long for sessions to be read. Its analysis reads them, and then the list is whole.
    """
    if len(sources := context.study.sources) == 1:
        return options.units(request, context)
    names, deadline = list[Value](), time.monotonic() + _LISTING_S
    for source in request.sources(context) if isinstance(request, StudyRequest) else sources:
        names += [unit_name(source, unit, context) for unit in _chosen_ids(request, source)]
        if len(names) > _MOST_LISTED or time.monotonic() > deadline:
            break
    return names


@cached(
    LRUCache(2000),
    key=lambda request, source: (source.name, source.stamp(), repr(request.units)),
    lock=threading.Lock(),
)
def _chosen_ids(request: TrialRequest, source: Source) -> list[Value]:
    try:
        session = source.load()
        return list(
            session.unit_ids[chosen_units(session.units, own_units(request, source, session))].tolist()
        )
    except InputError:  # the analysis says why
        return []


def class_names(request: TrialRequest, selection: Selection) -> tuple[Value, ...]:
    """A median or quartile differs between sessions, so its classes go by their order."""
    return ("lower", "upper") if isinstance(request.split, str) else selection.classes


def in_order(names: set[Value]) -> list[Value]:
    return sorted(names, key=lambda name: (isinstance(name, str), name))


def own_units(request: TrialRequest, source: Source, session: Session) -> Any:
    """The `units` field for one session of several: of listed names, those that are its own."""
    if not isinstance(request.units, tuple):
        return request.units
    ids = set(map(as_text, session.unit_ids.tolist()))
    bare = (as_text(name).removeprefix(f"{source.short_name}/") for name in request.units)
    return tuple(name for name in bare if name in ids)


def _named_sources(request: TrialRequest, sources: Sequence[Source]) -> Sequence[Source]:
    """Where every listed unit names its session, no other session has to be read."""
    if not isinstance(request.units, tuple):
        return sources
    prefixes = {as_text(name).rpartition("/")[0] or as_text(name) for name in request.units}
    named = [source for source in sources if source.short_name in prefixes]
    return named if len(named) == len(prefixes) else sources


@dataclass(frozen=True, eq=False)
class UnitPool(Generic[Measured]):
    """What was measured of each session's selection. Every unit keeps its own session's trials."""

    request: TrialRequest
    context: Context
    log: SessionLog
    sources: Sequence[Source]
    selections: Sequence[Selection]
    measured: Sequence[Measured]

    @classmethod
    def gather(
        cls, request: TrialRequest, context: Context, measure: Callable[[Selection, list[str]], Measured]
    ) -> Self:
        """`measure` may add notes to the list, or refuse the session."""
        log, sources, found = SessionLog(context.study), context.study.sources, []

        def add(source: Source, selection: Selection) -> None:
            notes = list(selection.notes)
            found.append((source, selection, measure(selection, notes)))
            log.remark(source, notes)

        if len(sources) == 1:
            add(sources[0], request.select(context.session))
        for source, session in log.readable(_named_sources(request, sources)) if len(sources) > 1 else ():
            if (units := own_units(request, source, session)) != ():
                try:
                    add(source, request.replace(units=units).select(session))
                except InputError as error:
                    log.leave_out(source, error)
        if not found:
            raise log.nothing_left("No session has the chosen units and trials.")
        return cls(request, context, log, *zip(*found, strict=True))

    @property
    def pooled(self) -> bool:
        return len(self.context.study.sources) > 1

    @cached_property
    def unit_ids(self) -> np.ndarray:
        if not self.pooled:
            return self.selections[0].unit_ids
        pairs = zip(self.sources, self.selections, strict=True)
        names = [
            unit_name(source, unit, self.context) for source, own in pairs for unit in own.unit_ids.tolist()
        ]
        return np.array(names, object)

    @cached_property
    def classes(self) -> list[Value]:
        if not self.pooled:
            return list(self.selections[0].classes)
        return in_order(
            {name for selection in self.selections for name in class_names(self.request, selection)}
        )

    def by_class(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        """[class, unit, ...] from each session's own; NaN where it lacks the class."""
        if not self.pooled:
            return arrays[0]
        joined, first = np.full((len(self.classes), len(self.unit_ids), *arrays[0].shape[2:]), np.nan), 0
        for selection, own in zip(self.selections, arrays, strict=True):
            joined[self._codes(selection), first : first + own.shape[1]] = own
            first += own.shape[1]
        return joined

    def _codes(self, selection: Selection) -> list[int]:
        return [self.classes.index(name) for name in class_names(self.request, selection)]

    def facts(self) -> dict[str, Any]:
        facts = self.selections[0].facts()
        if not self.pooled:
            return facts
        sizes = np.zeros(len(self.classes), np.int64)
        for selection in self.selections:
            sizes[self._codes(selection)] += np.bincount(selection.codes)
        every = facts["all_classes"] if set(self.classes) <= set(facts["all_classes"]) else self.classes
        classes = {"classes": self.classes, "all_classes": every, "trials_per_class": sizes.tolist()}
        totals = {"trials": int(sizes.sum()), "units": len(self.unit_ids), "sessions": len(self.sources)}
        return facts | classes | totals

    def notes(self) -> list[str]:
        opening = (
            f"This is a pseudo-population of {counted(len(self.sources), 'session')}: each unit is averaged "
            "over its own session's trials."
        )
        notes = [opening] * (len(self.sources) > 1)
        if self.pooled and isinstance(self.request.units, tuple):
            ids = (self.unit_ids, *(selection.unit_ids for selection in self.selections))
            known = {as_text(unit) for each in ids for unit in each.tolist()}
            if lacking := [name for name in self.request.units if as_text(name) not in known]:
                notes.append(f"Left out units that no usable session has: {listing(lacking)}.")
        return notes + self.log.notes()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"remarks": self.log.table()} if self.pooled else {}
