"""A page's address, `<analysis>?<field>=<value>&...`, which holds all of a tab's state."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode

from ..analysis.core.fields.trials import LabelFields, TrialFields
from ..analysis.core.params import from_text, to_text
from ..analysis.core.request import Request
from ..analysis.runtime.dispatch import without_ignored_fields

HOME = "atlas"
# The pickers in the bar, which are kept when the page changes, even through a page that lacks some.
SHARED_FIELDS = ("data", *LabelFields.model_fields, *TrialFields.model_fields)


def fields_for(request_class: type[Request], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of an address that its analysis takes.

    Left out are the shared ones that it only carries for the next page, and those that an earlier release
    accepted and ignored. An unknown field stays, so that the Request can name it.
    """
    carried = set(SHARED_FIELDS) - request_class.model_fields.keys()
    own = {name: value for name, value in fields.items() if name not in carried}
    return without_ignored_fields(request_class.analysis, own)


@dataclass(frozen=True)
class Address:
    page: str = HOME
    fields: Mapping[str, Any] = field(default_factory=dict)
    pin: Mapping[str, Any] | None = None  # the fields of a pinned view of the same page
    tour: tuple[str, int] | None = None  # the tour being presented, and its step from 1
    as_tables: frozenset[str] = frozenset()  # the cards that show their numbers in place of their figure

    @classmethod
    def parse(cls, text: str) -> Self:
        path, _, query = text.partition("?")
        texts = dict(parse_qsl(query))
        pin, tour, step = from_text(texts.pop("pin", "null")), texts.pop("tour", ""), texts.pop("step", "1")
        as_tables = frozenset(filter(None, texts.pop("as_tables", "").split(",")))
        return cls(
            unquote(path.strip("/").rsplit("/")[-1]) or HOME,
            {name: value if name == "data" else from_text(value) for name, value in texts.items()},
            pin if isinstance(pin, dict) else None,
            (tour, int(step) if step.isdecimal() and len(step) < 9 else 1) if tour else None,
            as_tables,
        )

    def __str__(self) -> str:
        texts = {name: value if name == "data" else to_text(value) for name, value in self.fields.items()}
        if self.pin is not None:
            texts["pin"] = json.dumps(self.pin, separators=(",", ":"))
        if self.tour is not None:
            texts.update(tour=self.tour[0], step=self.tour[1])
        if self.as_tables:
            texts["as_tables"] = ",".join(sorted(self.as_tables))
        query = urlencode(texts, safe="/[],:", quote_via=quote)
        return quote(self.page, safe="") + (f"?{query}" if query else "")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A field changed to None goes back to its default. The field changed last comes last."""
        kept = {name: value for name, value in self.fields.items() if name not in changes}
        return replace(
            self, fields=kept | {name: value for name, value in changes.items() if value is not None}
        )

    def on_page(self, page: str) -> Self:
        """Another page, or this one's defaults, with the shared pickers kept."""
        shared = {name: value for name, value in self.fields.items() if name in SHARED_FIELDS}
        return type(self)(page, shared, self.pin if page == self.page else None, self.tour)
