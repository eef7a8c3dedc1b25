"""The messages between a browser tab and the server. `assets/spikelens.js` is the other end.

A tab POSTs a `Message` as JSON to `/exchange` when its address changes or the user does something. The
server applies the actions to the address, and answers with a `Reply`: the new address, and those parts of
the screen that the tab does not show yet. The server remembers nothing of a tab but the jobs it waits for.

While a reply has `progress`, the tab asks again with `polling` set. A message that only cancels is
answered with `Cancelled`, and one that is malformed with status 400 and a line of text for each fault.
"""

from typing import Annotated, Any, Literal, Self, TypedDict

import orjson
from pydantic import (
    BaseModel,
    Field,
    FiniteFloat,
    JsonValue,
    NonNegativeInt,
    ValidationError,
    model_validator,
)

from ...analysis.errors import InputError

ComponentId = str | dict[str, str]


class SetPicker(BaseModel):
    """A picker was changed."""

    type: Literal["set"]
    name: str  # a field of the Request, or else "study", "window" or "ready_made"
    value: Any  # as the widget holds it

    @model_validator(mode="after")
    def _window_has_two_ends(self) -> Self:
        if self.name == "window" and not (isinstance(self.value, list) and len(self.value) == 2):
            raise ValueError("the window's value must be [start_ms, stop_ms]")
        return self


class Point(BaseModel):
    """What a card's `on_click` gets as a `Click`."""

    x: JsonValue = None
    y: JsonValue = None
    custom: JsonValue = None
    meta: JsonValue = None


class ClickPoint(BaseModel):
    """A point of a card's figure, or a row of its table, was clicked."""

    type: Literal["click"]
    card: str
    point: Point


class SelectRange(BaseModel):
    """A range was dragged along the x axis of a card's figure."""

    type: Literal["range"]
    card: str
    range: tuple[FiniteFloat, FiniteFloat]  # in either order


class UseRows(BaseModel):
    """A button under a card's table was pressed, with some of its rows ticked."""

    type: Literal["rows"]
    card: str
    button: str  # its text
    rows: list[NonNegativeInt] = Field(min_length=1)  # positions in the table as it was drawn


class SwitchTable(BaseModel):
    """A card was switched between its figure and its numbers."""

    type: Literal["numbers"]
    card: str


class PressButton(BaseModel):
    """A button or key that the tab does not handle by itself. The last three steer a tour."""

    type: Literal["pin", "sweep", "reset", "cancel", "previous", "next", "leave"]


Action = Annotated[
    SetPicker | ClickPoint | SelectRange | UseRows | SwitchTable | PressButton, Field(discriminator="type")
]


class Message(BaseModel):
    """What a tab sends."""

    tab: str  # a random name, under which the server keeps the tab's jobs
    turn: int  # counts the tab's messages, so that a late one cannot cancel a newer one's jobs
    address: str  # such as "psth?data=x", before the actions
    actions: list[Action]  # in the order in which they were done
    shown: dict[str, str]  # the last reply's `shown`; without an entry, that part is sent again
    polling: bool = False
    # Where a narrow screen stacks the cards, how wide they all are, in twelfths of a desktop's page.
    room: int | None = Field(None, ge=1, le=12)
    unseen: list[str] = []  # the cards that are scrolled out of view


class Progress(TypedDict):
    fraction: float
    text: str


class InputState(TypedDict):
    """One input of a picker."""

    id: ComponentId
    value: Any
    stops: list[float] | None  # for a slider, the field's value at each position
    of: str  # the picker's name
    built: bool  # whether this reply's `updates` create the input, with its value


class Reply(TypedDict):
    """What the server answers."""

    address: str  # after the actions
    page: str
    carried: str  # the query that links to other pages end in: the shared pickers' values
    bare: bool  # whether the page has no pickers
    presenting: bool  # whether a tour is on
    updates: list[tuple[ComponentId, dict[str, Any]]]  # properties to set on Dash components
    # By card, its changed parts: "figure" for Plotly, and the properties of each slot of `card_frame`.
    cards: dict[str, dict[str, orjson.Fragment]]
    stale: list[str]  # the cards that still show an earlier result
    controls: dict[str, InputState]  # the inputs that may have changed, by the key in their id
    shown: dict[str, str]  # a digest of each part of the screen, once this reply is applied
    progress: Progress | None  # None when all work is done
    cancelled: bool  # whether the last action was Cancel


class Cancelled(TypedDict):
    """The tab's jobs were dropped, and the screen stays as it is."""

    cancelled: Literal[True]


def read_message(body: bytes) -> Message:
    """Parse a request's body. Raises `InputError`, naming each part that is wrong."""
    try:
        return Message.model_validate_json(body)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}" for each in error.errors()]
        opening = "The server cannot read this message. If Spikelens was upgraded, reload the page."
        raise InputError("\n".join([opening, *faults])) from None
