"""The conditions that a filter's picker suggests, from all the sessions in view."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

import pandas as pd
from cachetools import LRUCache, cached

from ...analysis.data.session import Session
from ...analysis.data.study import Source
from ...analysis.errors import InputError
from ..components.conditions import Suggestions, merged_tags, suggestions_for
from .view import View

_READING_S = 0.1  # of one reply; the rest of a large study is read while the tab asks again
_known: LRUCache[str, dict[str, Suggestions]] = LRUCache(5000)


def readable_sessions(sources: Sequence[Source]) -> Iterator[Session]:
    for source in sources:
        with suppress(InputError):  # the analysis names it
            yield source.load()


def read_suggestions(view: View) -> float:
    """Read some more of the view's sessions. Returns the share of them whose suggestions are known."""
    sources, deadline = view.context.study.sources, time.monotonic() + _READING_S
    for done, (source, stamp) in enumerate(zip(sources, view.stamps, strict=True)):
        if stamp not in _known and done and time.monotonic() > deadline:
            return done / len(sources)
        _of_session(source, stamp)
    return 1.0


def suggested_tags(view: View, table_name: str) -> list[str]:
    if table_name == "sessions":
        rows = [source.meta for source in view.study.sources]
        return merged_tags(
            [suggestions_for(pd.DataFrame(rows, columns=view.study.session_keys).astype("str"))]
        )
    first, *others = view.stamps
    known = [_of_session(view.context.study.sources[0], first), *(_known.get(stamp, {}) for stamp in others)]
    return merged_tags([each[table_name] for each in known if each])


@cached(_known, key=lambda source, stamp: stamp, lock=threading.Lock())
def _of_session(source: Source, stamp: str) -> dict[str, Suggestions]:
    for session in readable_sessions([source]):
        return {
            "units": suggestions_for(session.units),
            "trials": suggestions_for(session.trials[session.labels]),
        }
    return {}
