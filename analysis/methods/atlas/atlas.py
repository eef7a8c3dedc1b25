"""Where and when each label is encoded: a time course for each group of units, over sessions and subjects."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal, Self

from ...core.context import Context
from ...core.fields.study import SessionFields
from ...core.params import Values, param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import chosen_sources, from_first_suitable, key_text
from ...data.study import Source
from ...errors import InputError
from ...work import stage
from .defaults import resolve_atlas
from .description import describe_atlas
from .fields import AtlasRequest, timecourse_of
from .gathering import Gathering
from .session import SessionAtlas, decode_session

_FIRST_ROWS = 3
_PUBLISH_EVERY_S = 0.5


@register
class Atlas(SessionFields, AtlasRequest):
    """Where and when each label can be decoded, over the sessions and animals of a study."""

    analysis = "atlas"
    scope = "any"

    order: Literal["onset", "peak"] = param(
        "onset", "Order rows by", "When a row becomes significant, or how high its score peaks.", display=True
    )
    thin_lines: Literal["animals", "sessions", "none"] = param(
        "animals", "Thin lines", "What is drawn behind the mean of each chosen row.", display=True
    )
    rows: Values | None = param(
        None,
        "Chosen rows",
        'The rows whose time courses are drawn, each as "label: group". Two are tested against each other.',
        display=True,
        place="hidden",
    )

    def resolve(self, context: Context) -> Self:
        return self.replace(**dict(resolve_atlas(self, context)))

    def compute(self, context: Context) -> Result[Any]:
        return map_study(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_atlas(self, facts)

    def idle_fields(self, context: Context) -> set[str]:
        timecourse = timecourse_of(self, self.label_names[0])
        idle = from_first_suitable(self, context, timecourse.idle_fields) & type(self).model_fields.keys()
        if self.label is None:  # `labels` chooses; these show only while they narrow the atlas
            idle |= {name for name in ("label", "classes", "split") if getattr(self, name) is None}
        if self.split_by is None:
            idle.add("match_blocks")
        if self.unit_column is None:
            idle.add("fewest_units")
        if len(context.study.sources) == 1:
            idle |= {"sessions", "thin_lines"}
        return idle


def map_study(request: Atlas, context: Context) -> Result[Atlas]:
    """Decode every session on its own, average over sessions and subjects, and test the whole atlas at once.

    Parameters
    ----------
    request : Atlas
        A resolved Request.
    context : Context
        Runs and caches each session's Request, and receives the atlas so far.

    Returns
    -------
    Result
        The tables `atlas`, `sessions`, `rows`, `left_out` and `remarks`.
    """
    sources = sorted(chosen_sources(request, context), key=lambda source: key_text(source, "subject"))
    requests = [_of_session(request, source) for source in sources]

    def untested(labels: list[str], most_groups: int | None) -> Result[Atlas]:
        """Rows to look at while the first session's permutations run. They are too brief to cache."""
        start = Gathering(request, context.study, len(sources))
        with stage(None, 0, 0):
            first = requests[0].replace(permutations=0, labels=labels)
            start.add(sources[0], decode_session(first, context.about(sources[0]), most_groups))
        return start.result(is_finished=False)

    if request.permutations:
        labels = request.label_names
        if len(labels) > 1 or request.unit_column:
            with suppress(InputError):
                context.publish(partial(untested, labels[:1], _FIRST_ROWS))
        with suppress(InputError):
            context.publish(partial(untested, labels, None))
    gathering, published_at = Gathering(request, context.study, len(sources)), -float("inf")
    with stage("Decoding each session"):
        for source, result in zip(sources, context.run_each(requests), strict=True):
            if isinstance(result, InputError):
                if len(sources) == 1:
                    raise result
                gathering.log.leave_out(source, result)
                continue
            gathering.add(source, result)
            if source is not sources[-1] and time.monotonic() - published_at > _PUBLISH_EVERY_S:
                context.publish(lambda: gathering.result(is_finished=False))
                published_at = time.monotonic()
    if not gathering:
        raise gathering.log.nothing_left()
    return gathering.result(is_finished=True)


def _of_session(request: Atlas, source: Source) -> SessionAtlas:
    """It holds nothing of the other sessions, nor a split by a session key, so that neither recomputes it."""
    is_session_key = request.split_by in source.meta and request.split_by != "context"
    return request.recast(SessionAtlas, data=source, split_by=None if is_session_key else request.split_by)
