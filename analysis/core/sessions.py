"""Choosing and grouping the sessions of a study, and saying what became of each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, TypeVar, cast

import pandas as pd

from ..data.session import Session
from ..data.study import Source, Study
from ..errors import InputError
from ..features.filters import Filter, matching_rows
from ..text import as_text, choose_from, counted, listing
from ..work import advance
from .blocks import Block, blocks_of
from .context import Context
from .fields.study import SessionFields, StudyFields
from .request import Request

Found = TypeVar("Found")
_MOST_REMARKS = 6


class SessionLog:
    """Sentences about sessions, each said once for all the sessions that it holds for."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._left_out: dict[str, dict[str, None]] = defaultdict(dict)
        self._remarks: dict[str, dict[str, None]] = defaultdict(dict)

    def leave_out(self, source: Source, why: object, at: str = "") -> None:
        """Record why a session is left out. With `at`, it is left out at that setting only."""
        reason = (
            str(why).replace(f"{source.name} has", "it has").replace(f"{source.short_name} has", "it has")
        )
        if len(self._study.sources) > 1:  # suggestions differ by session, and would keep notes from merging
            reason = re.split(" (?:Did you mean|Choose from)", reason)[0]
        self._left_out[f"{f' at {at}' if at else ''}: {reason}"][_title(source)] = None

    def remark(self, source: Source, notes: Sequence[str]) -> None:
        for note in notes:
            self._remarks[note][source.short_name] = None

    def readable(self, sources: Sequence[Source]) -> Iterator[tuple[Source, Session]]:
        """Each session in turn, with progress. One that cannot be read is left out."""
        for index, source in enumerate(sources):
            advance(index / len(sources))
            try:
                session = source.load()
            except InputError as error:
                self.leave_out(source, error)
            else:
                yield source, session

    def blocks(self, source: Source, session: Session, request: Request) -> list[Source]:
        """`blocks_of`, with a remark that says so."""
        blocks = blocks_of(source, session, request)
        if len(blocks) > 1:
            names = listing(key_text(block, "context") for block in blocks)
            notes = [f"Contexts ({names}) are taken apart. To pool them, list them in where."]
            if unmarked := int(session.trials[session.role("context")].isna().sum()):
                notes.append(f"Left out {counted(unmarked, 'trial')} with no value in context.")
            self.remark(source, notes)
        return blocks

    def nothing_left(self, need: str = "No session can be used.") -> InputError:
        return InputError(" ".join([need, *self._sentences(most=3)[:3]]))

    def notes(self) -> list[str]:
        remarks = [
            note if len(self._study.sources) == 1 else f"{listing(names, 2)}: {note}"
            for note, names in self._remarks.items()
            if note != "The data is simulated."
        ]
        if len(remarks) > _MOST_REMARKS and len(self._study.sources) > 1:
            rest = counted(len(remarks) - _MOST_REMARKS, "further note")
            remarks[_MOST_REMARKS:] = [f"The table 'remarks' holds {rest} on single sessions."]
        return [*self._study.notes, *self._sentences(most=8), *remarks]

    def table(self) -> pd.DataFrame:
        rows = [(name, f"Left out{why}") for why, names in self._left_out.items() for name in names]
        rows += [(name, note) for note, names in self._remarks.items() for name in names]
        return pd.DataFrame(rows, columns=["session", "note"], dtype=str)

    def _sentences(self, most: int) -> list[str]:
        return [
            f"Left out {listing(names, most if len(names) <= most else 2)}{why}"
            for why, names in self._left_out.items()
        ]


def _title(source: Source) -> str:
    if isinstance(source, Block):
        return f"{source.short_name} ({key_text(source, 'context')})"
    return source.short_name


def with_columns(source: Source, tag: str, columns: Callable[[Session], dict[str, Any]]) -> Source:
    """The session with more trials columns. `tag` identifies those columns in the cache key."""
    return replace(source, read=partial(_extended, source, columns), stamp=partial(_tagged, source, tag))


def _extended(source: Source, columns: Callable[[Session], dict[str, Any]]) -> Session:
    session = source.load()
    return replace(session, trials=session.trials.assign(**columns(session)))


def _tagged(source: Source, tag: str) -> str:
    return f"{source.stamp()}:{tag}"


def key_text(source: Source, key: str) -> str:
    return as_text(source.meta.get(key, ""))


def group_name(source: Source, keys: Sequence[Any] | None) -> str:
    """The name of the session's group, such as "tones, passive"."""
    return ", ".join(key_text(source, key) or f"no {key}" for key in keys or ()) or "all"


def varying_keys(sources: Sequence[Source], keys: Sequence[str]) -> list[str]:
    return [key for key in keys if len({key_text(source, key) for source in sources}) > 1]


def chosen_sources(fields: SessionFields | StudyFields, context: Context) -> list[Source]:
    """The study's sessions that pass the `sessions` filter."""
    study = context.study
    if fields.sessions is None:
        return list(study.sources)
    keep = matching_rows(_keys_table(study), cast(Filter, fields.sessions), "sessions")
    if not keep.any():
        raise InputError("sessions: no session passes this filter. Loosen it.")
    return [source for source, kept in zip(study.sources, keep, strict=True) if kept]


def split_keys(fields: StudyFields, context: Context) -> list[str]:
    """`by` checked against the study, or its default."""
    if fields.by is None:
        return varying_keys(chosen_sources(fields, context), fields.usual_split) or ["none"]
    known = context.study.session_keys
    if "context" in fields.by and context.session.role("context"):
        known.append("context")
    keys = [as_text(key) for key in fields.by if key != "none"]
    if unknown := [key for key in keys if key not in known]:
        raise InputError(f"by: no session has the key '{unknown[0]}'. {choose_from(unknown[0], known)}")
    return keys or ["none"]


def group_of(fields: StudyFields, source: Source) -> str:
    """The name of a session's group. The blocks of a session are always in groups of their own."""
    keys = [key for key in fields.by or () if key != "none"]
    if isinstance(source, Block) and "context" not in keys:
        keys.append("context")
    return group_name(source, keys)


def from_first_suitable(
    fields: SessionFields | StudyFields, context: Context, find: Callable[[Context], Found]
) -> Found:
    """What `find` makes of the first chosen session that it does not refuse.

    Defaults are taken in this way, so that every session gets the same.
    """
    errors = []
    for source in chosen_sources(fields, context):
        try:
            return find(context.about(source))
        except InputError as error:
            errors.append(error)
    raise errors[0] if errors else InputError(f"data: {context.study.name} holds no session.")


def _keys_table(study: Study) -> pd.DataFrame:
    columns: dict[str, list[Any]] = {"session": [source.short_name for source in study.sources]}
    for key in study.session_keys:
        values = [source.meta.get(key) for source in study.sources]
        numeric = all(value is None or isinstance(value, Real) for value in values)
        columns[key] = [value if numeric or value is None else as_text(value) for value in values]
    return pd.DataFrame(columns)
