"""Saved views, and tours: ordered views with captions."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from ...analysis import settings
from ...analysis.data.fingerprint import fingerprint
from ...analysis.errors import InputError
from ...analysis.runtime.dispatch import request_class
from ...analysis.text import choose_from
from ..address import Address, fields_for
from .origin import Origin
from .store import Document, Store, read_document


class Step(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    caption: str = ""
    analysis: str
    fields: dict[str, Any] = {}
    pin: Mapping[str, Any] | None = None
    cards: list[str] = []  # those to present; all if none
    as_tables: list[str] = []
    id: str = ""  # stays the same when the step is moved or its caption is edited
    saved_on: dict[str, Origin] = {}  # what each name of data stood for when the step was saved

    def address(self, tour: tuple[str, int] | None = None) -> Address:
        return Address(self.analysis, self.fields, self.pin, tour, frozenset(self.as_tables))


class SavedView(Document):
    view: Step


class Tour(Document):
    description: str = ""
    steps: list[Step] = Field(default_factory=list)

    @field_validator("steps")
    @classmethod
    def _identify(cls, steps: list[Step]) -> list[Step]:
        """A step with no id of its own gets the same one at every reading, which the next edit stores."""
        by_id: dict[str, Step] = {}
        for index, step in enumerate(steps):
            if not step.id or step.id in by_id:
                step = step.model_copy(update={"id": fingerprint([index, step.model_dump_json()])[:12]})
            by_id[step.id] = step
        return list(by_id.values())

    def index_of(self, step_id: str) -> int | None:
        return next((index for index, step in enumerate(self.steps) if step.id == step_id), None)


saved_views = Store("views", SavedView)
own_tours = Store("tours", Tour)


@cache
def shipped_tours() -> dict[str, Tour]:
    paths = sorted((settings.SHIPPED / "data" / "tours").glob("*.json"))
    return {path.stem: read_document(path, Tour) for path in paths}


def find_tour(identity: str) -> Tour:
    return shipped_tours().get(identity) or own_tours.get(identity)


def named_tour(name_or_path: str) -> Tour:
    """For the command line: a tour's identity, its name, or its file."""
    tours = shipped_tours() | own_tours.all()[0]
    for identity, tour in tours.items():
        if name_or_path in (identity, tour.name):
            return tour
    if Path(name_or_path).is_file():
        return read_document(Path(name_or_path), Tour)
    raise InputError(f"There is no tour or file '{name_or_path}'. {choose_from(name_or_path, tours)}")


def tour_requests(name_or_path: str) -> list[dict[str, Any]]:
    """The Request of each step and of each pinned view, with `data` as the server lists it."""
    requests = []
    for step in named_tour(name_or_path).steps:
        for fields in [step.fields, *([] if step.pin is None else [step.pin])]:
            requests.append({"analysis": step.analysis, **fields_for(request_class(step.analysis), fields)})
    return requests
