"""Which data a view was saved on. A name such as `day1` can stand for other data on a later day."""

from collections.abc import Callable, Mapping
from math import ceil
from pathlib import PurePath

from pydantic import BaseModel, ConfigDict

from ...analysis.data.fingerprint import fingerprint
from ...analysis.data.study import Source, Study, as_study
from ...analysis.errors import InputError
from ...analysis.runtime import cache

_MOST_SESSIONS_READ = 12  # of a study, so that saving does not wait for hundreds


class Origin(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    place: str  # the end of its path, for the reader
    content: str  # a digest, which a copy in another place shares


def origin_of(data: Source | Study) -> Origin:
    sources = as_study(data).sources
    names = [source.short_name for source in sources] if len(sources) > 1 else []
    contents = [_content(source) for source in sources[:: ceil(len(sources) / _MOST_SESSIONS_READ)]]
    place = "/".join(PurePath(data.reference or data.name).parts[-2:])
    return Origin(place=place, content=fingerprint([names, contents]))


def _content(source: Source) -> str:
    """Of the recording alone: a new description or display name does not make it other data."""
    key = f"origin:{source.stamp()}"
    if (known := cache.read(key)) is None:
        try:
            session = source.load()
        except InputError:
            return "unreadable"
        known = fingerprint([session.trials, session.units, session.activity]).encode()
        cache.write(key, known)
    return known.decode(errors="replace")


def changed_data(saved_on: Mapping[str, Origin], find: Callable[[str], Source | Study]) -> list[str]:
    """A sentence for each name that does not stand for the data on which a view was saved."""
    sentences = []
    for name, then in saved_on.items():
        try:
            now = origin_of(find(name))
        except InputError:
            sentences.append(f"Saved on {then.place}, which this server does not list.")
            continue
        if now.content != then.content:
            what = "whose data has changed since" if now.place == then.place else f"but this is {now.place}"
            sentences.append(f"Saved on {then.place}, {what}. The caption may not fit the figures.")
    return sentences
