"""The fields that choose and group the sessions of a study."""

from typing import Any, ClassVar

from pydantic import BaseModel

from .. import options
from ..params import Conditions, Values, param


def _sessions_param() -> Any:
    return param(
        None,
        "Sessions",
        'Keeps sessions by their keys, such as {"task": ["tones"]}; "session" is the name.',
        filters="sessions",
        empty="all",
    )


class SessionFields(BaseModel, defer_build=True):
    """Which sessions are analysed, for an analysis that does not group them."""

    sessions: Conditions | None = _sessions_param()


class StudyFields(BaseModel, defer_build=True):
    """Which sessions are analysed, and in which groups. A single session is a study of one."""

    # The session keys that it is grouped by unless told otherwise, where they vary.
    usual_split: ClassVar[tuple[str, ...]] = ("task", "context")

    sessions: Conditions | None = _sessions_param()
    by: Values | None = param(
        None,
        "Group by",
        'The session keys that groups are made by; "none" for one group.',
        options=lambda request, context: [*options.session_keys(request, context), "none"],
    )
