"""The defaults of an analysis over sessions. They come from one session, so that all get the same."""

from collections.abc import Callable
from typing import Any, TypeVar

from ...core.context import Context
from ...core.sessions import from_first_suitable, split_keys
from ...core.trials import with_saved_view
from ...data.study import Source
from ...features.behaviour import stimulus_label
from ..population.decode import Decode
from . import protocol
from .fields import SessionwiseRequest
from .points import decode_request

Sessionwise = TypeVar("Sessionwise", bound=SessionwiseRequest)


def resolve_sessionwise(
    asked: Sessionwise,
    context: Context,
    first_child: Callable[[Sessionwise, Source], Any] = decode_request,
) -> Sessionwise:
    """Fill in the preset, label, range, metric, features and groups from the first session that suits.

    Parameters
    ----------
    asked : SessionwiseRequest
        The Request as it was given.
    context : Context
        The context of its study.
    first_child : callable
        From the Request and a session to a Request that will be run on that session. A session suits if
        that Request can be resolved.

    Returns
    -------
    SessionwiseRequest
        A resolved copy.
    """

    def with_defaults(session_context: Context) -> Sessionwise:
        session, request = session_context.session, asked
        if request.preset == "houck":
            request = request.replace(**protocol.FIXED)
            if request.stop_ms is None:
                request = request.filled(**protocol.paper_window(session))
        request = with_saved_view(request, session).filled(label=stimulus_label(session))
        child = first_child(request, session_context.study.sources[0]).resolve(session_context)
        request = request.filled(split=child.split, start_ms=child.start_ms, stop_ms=child.stop_ms)
        if isinstance(child, Decode):
            request = request.filled(metric=child.metric, features=child.features)
        return request

    request = from_first_suitable(asked, context, with_defaults)
    request = request.replace(by=split_keys(request, context))
    if request.preset == "houck" and "task" in context.study.session_keys:
        request = request.filled(kind="task")
    return request


def without_split_by(request: Sessionwise, key: str | None) -> Sessionwise:
    """The Request with `key` taken out of `by`: what the arms differ in cannot also make the groups."""
    return request.replace(by=[other for other in request.by or () if other != key] or ["none"])
