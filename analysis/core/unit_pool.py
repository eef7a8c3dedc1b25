"""The units of one session, or of all the sessions of a study side by side."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from .fields.study import SessionFields, StudyFields
from .fields.trials import LabelFields, TrialFields
from .sessions import SessionLog, chosen_sources
from .trials import select_trials

Measured = TypeVar("Measured")
Fields = TypeVar("Fields", bound=TrialFields)
_MOST_LISTED = 5000  # units in a picker
_LISTING_S = 0.3


def unit_name(source: Source, unit: object, context: Context) -> str:
    """A unit's id, with its session in front in a study, where ids recur."""
    alone = len(context.study.sources) == 1 or as_text(unit) == source.short_name
    return as_text(unit) if alone else f"{source.short_name}/{as_text(unit)}"


def unit_names(request: Any, context: Context) -> list[Value]:
    """For `param(options=...)`: the units that the request selects, in every session.

    The list stops early if sessions are slow to read, so that a page does not wait. It is whole once the
    analysis has read them.
    """
    sources: Sequence[Source] = context.study.sources
    if len(sources) == 1:
        return options.units(request, context)
    names, deadline = list[Value](), time.monotonic() + _LISTING_S
    if isinstance(request, SessionFields | StudyFields):
        sources = chosen_sources(request, context)
    for source in sources:
        names += [unit_name(source, unit, context) for unit in _chosen_ids(request, source)]
        if len(names) > _MOST_LISTED or time.monotonic() > deadline:
            break
    return names


@cached(
    LRUCache(2000),
    key=lambda request, source: (source.name, source.stamp(), repr(request.units)),
    lock=threading.Lock(),
)
def _chosen_ids(request: TrialFields, source: Source) -> list[Value]:
    try:
        session = source.load()
        return list(
            session.unit_ids[chosen_units(session.units, own_units(request, source, session))].tolist()
        )
    except InputError:  # the analysis says why
        return []


def class_names(request: TrialFields, selection: Selection) -> tuple[Value, ...]:
    """Names of the classes that hold across sessions. A median or quartile does not, so those go by order."""
    if isinstance(request, LabelFields) and isinstance(request.split, str):
        return "lower", "upper"
    return selection.classes


def in_order(names: set[Value]) -> list[Value]:
    """Numbers first, then text, each sorted."""
    return sorted(names, key=lambda name: (isinstance(name, str), name))


def own_units(request: TrialFields, source: Source, session: Session) -> Any:
    """The `units` field for one session of a study: a filter as it is, or the listed units that it has."""
    if not isinstance(request.units, tuple):
        return request.units
    ids = set(map(as_text, session.unit_ids.tolist()))
    bare = (as_text(name).removeprefix(f"{source.short_name}/") for name in request.units)
    return tuple(name for name in bare if name in ids)


def from_each_session(
    request: Fields, sources: Sequence[Source], log: SessionLog, take: Callable[[Fields, Session], Measured]
) -> Iterator[tuple[Source, Measured]]:
    """Apply a function to each session that has some of the Request's units.

    Parameters
    ----------
    request : TrialFields
        A resolved Request. It may list units as "id" or as "session/id".
    sources : sequence of Source
        The sessions to read.
    log : SessionLog
        Records each session that cannot be read, or for which `take` raises `InputError`.
    take : callable
        Gets the Request, with only that session's own of any listed units, and the session.

    Yields
    ------
    source : Source
    taken : object
        What `take` returned for it.
    """
    for source, session in log.readable(_named_sources(request, sources)):
        if (units := own_units(request, source, session)) == ():
            continue
        try:
            taken = take(request.model_copy(update={"units": units}), session)
        except InputError as error:
            log.leave_out(source, error)
        else:
            yield source, taken


def from_usable_sessions(
    request: Fields,
    context: Context,
    sources: Sequence[Source],
    log: SessionLog,
    take: Callable[[Fields, Session], Measured],
) -> list[tuple[Source, Measured]]:
    """`from_each_session` as a list that is never empty. A lone session's error is raised as it is."""
    if len(context.study.sources) == 1:
        return [(sources[0], take(request, context.session))]
    if found := list(from_each_session(request, sources, log, take)):
        return found
    raise log.nothing_left("No session has the chosen units and trials.")


def missing_unit_notes(request: TrialFields, context: Context, found: Iterable[Value]) -> list[str]:
    """A note, if the Request lists units of a study that are not among the ids and names `found`."""
    if len(context.study.sources) == 1 or not isinstance(request.units, tuple):
        return []
    known = set(map(as_text, found))
    missing = [name for name in request.units if as_text(name) not in known]
    return [f"Left out units that no usable session has: {listing(missing)}."] if missing else []


def _named_sources(request: TrialFields, sources: Sequence[Source]) -> Sequence[Source]:
    """Where every listed unit names its session, no other session has to be read."""
    if not isinstance(request.units, tuple):
        return sources
    prefixes = {as_text(name).rpartition("/")[0] or as_text(name) for name in request.units}
    named = [source for source in sources if source.short_name in prefixes]
    return named if len(named) == len(prefixes) else sources


@dataclass(frozen=True, eq=False)
class UnitPool(Generic[Measured]):
    """What was measured of each session's selection. Every unit keeps its own session's trials."""

    request: TrialFields
    context: Context
    log: SessionLog
    sources: Sequence[Source]
    selections: Sequence[Selection]
    measured: Sequence[Measured]

    @classmethod
    def gather(
        cls, request: TrialFields, context: Context, measure: Callable[[Selection, list[str]], Measured]
    ) -> Self:
        """Select the Request's trials and units in every session, and measure each selection.

        Parameters
        ----------
        request : TrialFields
            A resolved Request.
        context : Context
            Holds the session or study.
        measure : callable
            Gets a selection and its list of notes, which it may add to. It raises `InputError` to leave
            the session out.

        Returns
        -------
        UnitPool
        """

        def take(own: TrialFields, session: Session) -> tuple[Selection, Measured, list[str]]:
            selection = select_trials(own, session)
            notes = list(selection.notes)
            return selection, measure(selection, notes), notes

        log = SessionLog(context.study)
        found = from_usable_sessions(request, context, context.study.sources, log, take)
        for source, (_, _, notes) in found:
            log.remark(source, notes)
        selections, measured, _ = zip(*(taken for _, taken in found), strict=True)
        return cls(request, context, log, [source for source, _ in found], selections, measured)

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
        notes = [opening] if len(self.sources) > 1 else []
        ids = (self.unit_ids, *(selection.unit_ids for selection in self.selections))
        found = (unit for each in ids for unit in each.tolist())
        return [*notes, *missing_unit_notes(self.request, self.context, found), *self.log.notes()]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"remarks": self.log.table()} if self.pooled else {}
