"""The passive and behaving blocks of one session, which a summary over sessions keeps apart."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from ..data.session import Session
from ..data.study import Source
from ..data.table import header_key
from ..features.filters import Value, distinct
from ..text import as_text
from .request import Request

Asked = TypeVar("Asked", bound=Request)


@dataclass(frozen=True, eq=False, repr=False)
class Block(Source):
    """A session's trials of one context. It loads the whole session; `where` selects its trials."""

    where: dict[str, tuple[Value]] = field(default_factory=dict)


def blocks_of(source: Source, session: Session, request: Request) -> list[Source]:
    """A Block for each value of the trials' `context`; the whole session if the Request names that column."""
    column = session.role("context")
    values = distinct(session.trials[column]) if column else []
    if column is None or len(values) < 2:
        return [source]
    settings = {name: value for name, value in request.parameters().items() if name not in ("by", "sessions")}
    if header_key(column) in map(header_key, _words(settings)):
        return [source]
    whole: dict[str, Any] = {each.name: getattr(source, each.name) for each in fields(Source)}
    return [
        replace(Block(**whole, where={column: (value,)}), meta={**source.meta, "context": as_text(value)})
        for value in values
    ]


def within(source: Source, request: Asked) -> Asked:
    """The request on a block's trials alone."""
    if not isinstance(source, Block):
        return request
    return request.replace(where={**(dict(request)["where"] or {}), **source.where})


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _words(item)
