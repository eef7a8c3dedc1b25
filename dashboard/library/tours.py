"""Saved views, and tours: ordered views with captions."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ...analysis import settings
from ...analysis.errors import InputError
from ...analysis.runtime.dispatch import request_class
from ...analysis.text import choose_from
from ..address import Address, fields_for
from .store import Document, Store, read_document


class Step(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    caption: str = ""
    analysis: str
    fields: dict[str, Any] = {}
    pin: Mapping[str, Any] | None = None
    cards: list[str] = []  # those to present; all if none

    def address(self, tour: tuple[str, int] | None = None) -> Address:
        return Address(self.analysis, self.fields, self.pin, tour)


class SavedView(Document):
    view: Step


class Tour(Document):
    description: str = ""
    steps: list[Step] = Field(default_factory=list)


saved_views = Store("views", SavedView)
own_tours = Store("tours", Tour)


@cache
def shipped_tours() -> dict[str, Tour]:
    paths = sorted((settings.SHIPPED / "data" / "tours").glob("*.json"))
    return {path.stem: read_document(path, Tour) for path in paths}


def find_tour(identity: str) -> Tour:
    return shipped_tours().get(identity) or own_tours.get(identity)


def add_step(tour_name: str, step: Step) -> None:
    """Add a step to the user's tour of that name, creating the tour if there is none."""
    for identity, tour in own_tours.all()[0].items():
        if tour.name == tour_name:
            return own_tours.edit(identity, lambda old: old.model_copy(update={"steps": [*old.steps, step]}))
    own_tours.add(Tour(name=tour_name, steps=[step]))
    return None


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
