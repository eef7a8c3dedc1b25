"""Changes to saved work. Each names what it acts on by its identity, so that a repeat does no harm."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from ...analysis.errors import InputError
from .store import Store, editing, new_id
from .tours import SavedView, Step, Tour, own_tours, saved_views

Shelf = Literal["views", "tours"]
Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]
_STORES: dict[Shelf, Store[Any]] = {"views": saved_views, "tours": own_tours}


@dataclass(frozen=True)
class Done:
    """What happened, in a sentence, and the edits that reverse it."""

    sentence: str
    undo: Sequence["Edit"] = ()


class Remove(BaseModel):
    type: Literal["remove"] = "remove"
    shelf: Shelf
    of: str

    def apply(self) -> Done:
        name = _STORES[self.shelf].get(self.of).name
        _STORES[self.shelf].remove(self.of)
        return Done(f"Removed “{name}”.", [Restore(shelf=self.shelf, of=self.of)])


class Restore(BaseModel):
    type: Literal["restore"] = "restore"
    shelf: Shelf
    of: str

    def apply(self) -> Done:
        _STORES[self.shelf].restore(self.of)
        return Done(f"“{_STORES[self.shelf].get(self.of).name}” is back.")


class Rename(BaseModel):
    type: Literal["rename"] = "rename"
    of: str
    text: Trimmed

    def apply(self) -> Done:
        before = own_tours.get(self.of).name
        if not self.text:
            raise InputError(f"A tour needs a name, so this one is still called “{before}”.")
        if before != self.text and _tour_called(self.text) is not None:
            raise InputError(f"Another tour is called “{self.text}”. Choose another name.")
        own_tours.edit(self.of, lambda tour: tour.model_copy(update={"name": self.text}))
        return Done(f"Renamed “{before}” to “{self.text}”.", [Rename(of=self.of, text=before)])


class Caption(BaseModel):
    type: Literal["caption"] = "caption"
    of: str
    step: str
    text: str
    was: str | None = None  # the caption that its writer last saw

    def apply(self) -> Done:
        steps, index = _steps_around(self.of, self.step)
        before = steps[index].caption
        steps[index] = steps[index].model_copy(update={"caption": self.text})
        _set_steps(self.of, steps)
        undo = [Caption(of=self.of, step=self.step, text=before)]
        if self.was is not None and before not in (self.was, self.text):
            return Done(f"Saved the caption, in place of one written meanwhile: “{before}”", undo)
        return Done("Saved the caption.", undo)


class Move(BaseModel):
    type: Literal["move"] = "move"
    of: str
    step: str
    to: int = Field(ge=0)

    def apply(self) -> Done:
        steps, index = _steps_around(self.of, self.step)
        steps.insert(self.to, steps.pop(index))
        _set_steps(self.of, steps)
        undo = [Move(of=self.of, step=self.step, to=index)]
        return Done(f"Moved the step to place {min(self.to + 1, len(steps))}.", undo)


class Drop(BaseModel):
    type: Literal["drop"] = "drop"
    of: str
    step: str

    def apply(self) -> Done:
        steps, index = _steps_around(self.of, self.step)
        step = steps.pop(index)
        _set_steps(self.of, steps)
        return Done(f"Took step {index + 1} out of the tour.", [Insert(of=self.of, step=step, at=index)])


class Insert(BaseModel):
    type: Literal["insert"] = "insert"
    of: str
    step: Step
    at: int | None = Field(default=None, ge=0)  # by default at the end

    def apply(self) -> Done:
        tour = own_tours.get(self.of)
        if (index := tour.index_of(self.step.id)) is None:
            index = len(tour.steps) if self.at is None else min(self.at, len(tour.steps))
            _set_steps(self.of, [*tour.steps[:index], self.step, *tour.steps[index:]])
        return Done(f"It is step {index + 1} of “{tour.name}”.", [Drop(of=self.of, step=self.step.id)])


class AddView(BaseModel):
    type: Literal["add"] = "add"
    of: str
    tour: str  # its identity; if empty, the tour named after the view

    def apply(self) -> Done:
        saved = saved_views.get(self.of)
        step = saved.view.model_copy(update={"id": new_id()})
        done = Insert(of=self.tour, step=step).apply() if self.tour else add_step(saved.name, step)
        return Done(f"Added “{saved.name}”. {done.sentence}", done.undo)


Edit = Remove | Restore | Rename | Caption | Move | Drop | Insert | AddView


def apply_all(edits: Iterable[Edit]) -> Done:
    with editing():
        each = [edit.apply() for edit in edits]
    undo = [edit for done in reversed(each) for edit in done.undo]
    return Done(" ".join(done.sentence for done in each), undo)


def add_step(tour_name: str, step: Step) -> Done:
    """Add a step to the user's tour of that name, creating the tour if there is none."""
    step = step.model_copy(update={"id": step.id or new_id()})
    with editing():
        if (identity := _tour_called(tour_name)) is None:
            identity = own_tours.add(Tour(name=tour_name, steps=[step]))
        return Insert(of=identity, step=step).apply()


def save(name: str, step: Step, tour_name: str) -> Done:
    """Keep a view, and add it to a tour if one is named. A step of one id is kept once."""
    with editing():
        views, saved = saved_views.all()[0], SavedView(name=name, view=step)
        if identity := next((key for key, other in views.items() if other.view.id == step.id), None):
            saved_views.edit(identity, lambda _: saved)
        else:
            identity = saved_views.add(saved)
        try:
            added = add_step(tour_name, step) if tour_name else Done("")
        except InputError as error:
            raise InputError(f"The view is saved, but is not in the tour. {error}") from None
    return Done(
        f"Saved “{name}”. {added.sentence}".strip(), [*added.undo, Remove(shelf="views", of=identity)]
    )


def _tour_called(name: str) -> str | None:
    return next((identity for identity, tour in own_tours.all()[0].items() if tour.name == name), None)


def _steps_around(identity: str, step_id: str) -> tuple[list[Step], int]:
    """A tour's steps, and the index of one of them."""
    tour = own_tours.get(identity)
    if (index := tour.index_of(step_id)) is None:
        raise InputError(f"That step has been taken out of “{tour.name}”, so nothing was changed.")
    return list(tour.steps), index


def _set_steps(identity: str, steps: list[Step]) -> None:
    own_tours.edit(identity, lambda tour: tour.model_copy(update={"steps": steps}))
