"""The points of an analysis over sessions: one child Request for each session and setting."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core.blocks import within
from ...core.context import Context
from ...core.result import Result
from ...core.sessions import SessionLog
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...features.filters import distinct
from ...features.labels import is_continuous
from ...text import as_text, counted
from ..population.decode import Decode
from . import protocol
from .fields import SessionwiseRequest
from .naming import setting_words

DRAWS = 20  # of matched training trials or units; the seed then moves a score by about 0.005
FEWEST_DRAWS = 5


def draws_for(sessions: int) -> int:
    """A mean over many sessions averages their draws too, so each needs fewer."""
    return min(DRAWS, max(FEWEST_DRAWS, 4 * DRAWS // max(sessions, 1)))


class Draws(NamedTuple):
    """How often a matched point is decoded, and on how many of its units."""

    repeats: int
    units: int | None = None  # None for all
    unit_ids: tuple[Any, ...] = ()  # that they are drawn from


@dataclass(frozen=True)
class Point:
    """One child Request. `setting` is what was varied to get it; `tags` are its analysis's own labels."""

    source: Source
    request: Any
    setting: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, Any] = field(default_factory=dict)
    draws: Draws | None = None

    @property
    def setting_text(self) -> str:
        return setting_words(type(self.request), self.setting)


Outcomes = Iterator[tuple[Point, Result[Any] | InputError]]
PointRunner = Callable[[Context, Sequence[Point]], Outcomes]


def run_apart(context: Context, points: Sequence[Point]) -> Outcomes:
    """Run each point as a Request of its own, through the cache."""
    return zip(points, context.run_each([point.request for point in points]), strict=True)


def decode_request(request: SessionwiseRequest, source: Source, /, **changes: Any) -> Decode:
    """The `decode` of one session with the Request's fields and these changes; untested unless asked."""
    fields = {
        "permutations": getattr(request, "permutations", 0),
        "test_beyond": False,
        **label_resets(request, changes),
        **changes,
    }
    return request.recast(Decode, **{**fields, "data": source})


def label_resets(request: SessionwiseRequest, changes: Mapping[str, Any]) -> dict[str, None]:
    """The fields to clear if `changes` name another label, since classes and a split belong to theirs."""
    return {} if changes.get("label", request.label) == request.label else {"classes": None, "split": None}


def make_point(
    request: SessionwiseRequest, source: Source, child: Any, setting: Mapping[str, Any], **tags: Any
) -> Point:
    """A Point of `child`, kept to the trials of `source` if that is a block, and under the preset."""
    child = within(source, child)
    if request.preset == "houck":
        child = child.replace(
            data=protocol.with_trial_filters(source, child.label),
            validation="test",
            train_where={**(child.train_where or {}), protocol.TRAINS: [True]},
            test_where={**(child.test_where or {}), protocol.TESTED: [True]},
        )
    return Point(source, child, setting, tags)


def decode_point(
    request: SessionwiseRequest, source: Source, setting: Mapping[str, Any], **tags: Any
) -> Point:
    """The Point that decodes a session or block with the fields of `setting` changed."""
    return make_point(request, source, decode_request(request, source, **setting), setting, **tags)


def with_every_label(
    request: SessionwiseRequest, source: Source, session: Session, labels: Sequence[Any], log: SessionLog
) -> SessionwiseRequest:
    """The Request on the trials that have a value in all of `labels`, so that their scores are comparable."""
    columns = session.trials[list(dict.fromkeys(session.role(as_text(label)) for label in labels))]
    known = columns.notna()
    incomplete = int((known.any(axis=1) & ~known.all(axis=1)).sum())
    if not incomplete:
        return request
    both = " and ".join(columns)
    log.remark(source, [f"Left out {counted(incomplete, 'trial')} with a value in only one of {both}."])
    present = {
        name: {"min": float(column.min())} if is_continuous(column) else distinct(column)
        for name, column in columns.items()
        if column.hasnans
    }
    return request.replace(where=present | dict(request.where or {}))
