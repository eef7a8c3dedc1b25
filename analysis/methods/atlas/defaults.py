"""The defaults of an atlas. They come from its first sessions, so that all sessions get the same."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from ...core.context import Context
from ...core.problem.defaults import fitting_windows
from ...core.sessions import chosen_sources, from_first_suitable
from ...core.trials import with_saved_view
from ...data.session import Session, find_column
from ...errors import InputError
from ...features.defaults import round_duration_ms
from ...features.filters import chosen_units
from ...features.labels import is_continuous
from ...text import choose_from
from .fields import UNIT_COUNT, timecourse_of
from .unit_sets import group_members

if TYPE_CHECKING:
    from .atlas import Atlas

MOST_LABELS = 8
_SAMPLED_SESSIONS = 3  # so that one odd session does not decide which labels there are
_MOST_CLASSES, _FEWEST_TRIALS = 50, 5
_OF_LABEL = ("label", "classes", "split")
_OF_TIMECOURSE = ("start_ms", "stop_ms", "metric", "features", "permutations")


def resolve_atlas(asked: "Atlas", context: Context) -> "Atlas":
    """Fill in the labels, the groups, the range and the windows."""
    request = asked.filled(labels=asked.label)
    if request.labels is None:
        request = request.replace(labels=_default_labels(request, context))
    else:
        for label in request.label_names:
            _check_column(request, context, "trials", label, "labels")
    request = from_first_suitable(request, context, lambda own: _with_session_defaults(request, own))
    if request.split_by is not None and request.split_by not in context.study.session_keys:
        try:
            _check_column(request, context, "trials", request.split_by, "split_by")
        except InputError:
            choices = [*context.study.session_keys, *context.session.labels]
            raise InputError(
                f"split_by: '{request.split_by}' is neither a session key nor a trials column. "
                f"{choose_from(request.split_by, choices)}"
            ) from None
    return _with_groups(request, context)


@cached(WeakKeyDictionary[Session, list[str]](), key=lambda session: session, lock=threading.Lock())
def suitable_labels(session: Session) -> list[str]:
    """The labels with classes that recur, and the measurements that are no clock or counter."""

    def suits(label: str) -> bool:
        column = session.trials[label].dropna()
        if is_continuous(column):
            return not column.is_monotonic_increasing and not column.is_monotonic_decreasing
        codes = session.coded(label)[1]
        sizes = np.bincount(codes[codes >= 0])
        return len(sizes) <= _MOST_CLASSES and int((sizes >= _FEWEST_TRIALS).sum()) >= 2

    return [label for label in session.labels if label != session.role("context") and suits(label)]


def _readable(request: "Atlas", context: Context) -> Iterator[Session]:
    for source in chosen_sources(request, context):
        with suppress(InputError):
            yield context.about(source).session


def _check_column(request: "Atlas", context: Context, table: str, name: str, field: str) -> None:
    """Refuse a column that no session has."""
    from_first_suitable(request, context, lambda own: find_column(getattr(own.session, table), name, field))


def _default_labels(request: "Atlas", context: Context) -> list[str]:
    offered = filter(None, map(suitable_labels, _readable(request, context)))
    labels = dict.fromkeys(label for some in islice(offered, _SAMPLED_SESSIONS) for label in some)
    labels.pop(request.split_by or "", None)
    if not labels:
        raise InputError(
            f"labels: {context.session.name} has no label with {_FEWEST_TRIALS} trials in each of two "
            "classes. Add one to its trials table, or name one in labels."
        )
    return list(labels)[:MOST_LABELS]


def _with_session_defaults(asked: "Atlas", context: Context) -> "Atlas":
    """With the range and test of the first label that this session can decode, and coarser windows."""
    session, errors = context.session, []
    # A saved label is one of many here. Its classes and split apply when a session decodes it.
    request = with_saved_view(asked, session).replace(**{name: getattr(asked, name) for name in _OF_LABEL})
    for label in request.label_names:
        try:
            timecourse = timecourse_of(request, label).resolve(context)
        except InputError as error:
            errors.append(error)
            continue
        request = request.filled(**{name: getattr(timecourse, name) for name in _OF_TIMECOURSE})
        window_ms = request.window_ms or round_duration_ms(session, min(request.span_ms / 8, 100))
        step_ms = max(min(window_ms / 2, request.span_ms / 16), request.span_ms / 40)
        as_asked, step_ms = timecourse.replace(step_ms=request.step_ms), round_duration_ms(session, step_ms)
        return request.filled(**fitting_windows(as_asked, session, window_ms, step_ms))
    raise errors[0]


def _with_groups(request: "Atlas", context: Context) -> "Atlas":
    """Areas are the default groups, if any is large enough. A single group uses all its units."""
    if request.reads_lfp and request.unit_column:
        raise InputError('by: the LFP has no units to group. Set by to "none", or features to spikes.')
    if request.by == "none" or request.reads_lfp:
        return request.filled(by="none", unit_count=0)
    if request.by is not None:
        _check_column(request, context, "units", request.by, "by")
        if request.unit_count is not None:
            return request
    column, needed = request.by or "area", request.fewest_units if request.unit_count is None else 1
    found = _large_groups(request, context, column, needed)
    defaults: dict[str, Any] = {"by": column if found else "none", "unit_count": 0}
    if len(found) > 1:
        defaults["unit_count"] = UNIT_COUNT
    return request.filled(**defaults)


def _large_groups(request: "Atlas", context: Context, column: str, needed: int) -> set[str]:
    """The groups with enough units, from as few sessions as tell whether there are none, one or more."""
    found: set[str] = set()
    has_column = False
    for index, session in enumerate(_readable(request, context)):
        with suppress(InputError):
            members = group_members(session, chosen_units(session.units, request.units), column)
            found |= {name for name, units in members.items() if len(units) >= needed}
            has_column = True
        if len(found) > 1 or (not has_column and request.by is None and index + 1 >= _SAMPLED_SESSIONS):
            break
    return found
