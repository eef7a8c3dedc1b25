"""A tab without a browser: it sends the controller messages, and keeps what the replies would show."""

import orjson

from spikelens.analysis.runtime.jobs import Jobs
from spikelens.dashboard.address import Address
from spikelens.dashboard.controller.messages import Message
from spikelens.dashboard.controller.respond import respond
from spikelens.dashboard.controller.screen import as_json


class QuietJobs(Jobs):
    def prefetch(self, make_requests):
        """It would go on computing beside later tests."""


class Talker:
    def __init__(self, catalog):
        self.catalog, self.jobs, self.turn = catalog, QuietJobs(), 0
        self.address, self.shown, self.cards, self.pickers, self.props = "", {}, {}, {}, {}

    def open(self, address):
        return self.send(address=address)

    def set(self, name, value):
        return self.send({"type": "set", "name": name, "value": value})

    def send(self, *actions, address=None):
        """Send the actions, and ask again until the work is done."""
        self.address = address or self.address
        self._exchange(actions, polling=False)
        while self.reply["progress"]:
            self._exchange([], polling=True)
        return self

    def _exchange(self, actions, polling):
        self.turn += 1
        state = {"tab": "a", "turn": self.turn, "address": self.address, "shown": self.shown}
        message = Message(**state, actions=list(actions), polling=polling)
        self.reply = reply = orjson.loads(as_json(respond(message, self.catalog, self.jobs)))
        self.address, self.shown = reply["address"], reply["shown"]
        for component, props in reply["updates"]:
            self.props.setdefault(str(component), {}).update(props)
            if component == "cards":
                self.cards = {}
        for name, parts in reply["cards"].items():
            self.cards.setdefault(name, {}).update(parts)
        self.pickers |= {key: control["value"] for key, control in reply["controls"].items()}

    @property
    def fields(self):
        return Address.parse(self.address).fields

    @property
    def dropped(self):
        return [text_in(child) for child in self.props["dropped"]["children"]]

    @property
    def messages(self):
        return [
            text_in(card["title"]) for card in self.cards.values() if "message" in card["card"]["className"]
        ]

    def text_of(self, part):
        """The words in one part of the first card."""
        return text_in(next(iter(self.cards.values()))[part])


def text_in(component):
    if isinstance(component, list):
        return " ".join(map(text_in, component))
    if isinstance(component, dict):
        return text_in(component.get("props", component).get("children"))
    return component or ""
