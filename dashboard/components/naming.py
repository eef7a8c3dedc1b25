"""Fields and verdicts in the reader's words."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from pydantic.fields import FieldInfo

from ...analysis.core.params import picker_of, to_text
from ...analysis.core.request import Request
from ...analysis.methods.population.decode import Decode
from ...analysis.methods.population.timecourse import Timecourse
from ...analysis.stats.finding import UNFINISHED, Finding
from ...analysis.text import listing
from ...analysis.wording.numbers import p_text
from .conditions import to_tags
from .widgets import widget_for

# Quoted text is the user's own. A field of one word could be any word, so it counts only where it is marked,
# or where that word would make no sense.
_FIELD = re.compile(
    r"""(?<!\w)'[^']*'(?!\w)|"[^"]*"
    | `(?P<marked>\w+)`
    | (?:^|(?<=[.:]\ ))(?P<opening>\w+)(?=:\ |\ cannot\ be\ )
    | (?:(?<=with\ )|(?<=in\ ))(?P<bare>where|derive|by|vary)(?=[.,])
    | (?<=\b[Ss]et\ )(?P<set>\w+)(?=\ to\ )
    | (?<![\w/.-])(?P<joined>[^\W_]+(?:_[^\W_]+)+)(?![\w/-]|\.\w)""",
    re.VERBOSE,
)
# For each verdict, its name and what it means.
VERDICTS = {
    "supported": ("Supported", "Its test passes at 0.05, corrected for all that was searched."),
    "no_evidence": ("No evidence", "Its test could have passed, and did not. That does not show absence."),
    "untestable": ("Not tested", "No test was run, or none could have passed with this data."),
    "descriptive": ("Descriptive", "It says what is drawn, and claims nothing."),
}


@cache
def _titles(request_class: type[Request]) -> dict[str, str]:
    """A sweep or a comparison also speaks of the fields of the decoding that it runs."""
    fields = Timecourse.model_fields | Decode.model_fields | request_class.model_fields
    return {name: info.title or name for name, info in fields.items()}


def naming_pickers(text: str, request_class: type[Request] = Decode) -> str:
    """An error or a note, with the names of fields replaced by the titles of their pickers."""

    def title_of(found: re.Match[str]) -> str:
        title = _titles(request_class).get(found[found.lastgroup]) if found.lastgroup else None
        if title is None:
            return found[0]
        return f"“{title}”" if " " in title and found.lastgroup != "opening" else title

    return _FIELD.sub(title_of, text)


@cache
def filter_fields(request_class: type[Request]) -> list[str]:
    return [name for name, info in request_class.model_fields.items() if widget_for(info) == "conditions"]


def value_text(info: FieldInfo, value: Any) -> str:
    """A field's value as its picker shows it."""
    if value is None:
        return picker_of(info).empty
    if isinstance(value, list | tuple) or (isinstance(value, Mapping) and widget_for(info) == "conditions"):
        return listing(to_tags(value), 6)
    return f"{to_text(value)} {picker_of(info).unit}".strip()


def setting_text(info: FieldInfo, value: Any) -> str:
    """Such as "Bin (5 ms)"."""
    return f"{info.title} ({value_text(info, value)})"


def filters_text(request: Request, idle_fields: Collection[str] = ()) -> str:
    """Such as "Trials: difficulty = easy · Units: area = V1"."""
    fields = type(request).model_fields
    active = [
        name for name in filter_fields(type(request)) if getattr(request, name) and name not in idle_fields
    ]
    return " · ".join(
        f"{fields[name].title}: {value_text(fields[name], getattr(request, name))}" for name in active
    )


def verdict_text(heading: Finding | str) -> str:
    """Such as "Supported, p = 0.005", or only p if the title opens with its verdict. A message has none."""
    if isinstance(heading, str) or heading == UNFINISHED:
        return ""
    name, _ = VERDICTS[heading.verdict]
    if heading.p is None:
        return name
    return p_text(heading.p) if heading.text.startswith(name) else f"{name}, {p_text(heading.p)}"
