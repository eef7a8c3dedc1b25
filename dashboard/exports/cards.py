"""The card that an export names, with the Results behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...analysis.core.result import Result
from ...analysis.errors import InputError
from ...analysis.text import choose_from
from ..address import Address
from ..controller.catalog import Catalog
from ..controller.links import with_data
from ..controller.outcomes import Outcomes
from ..controller.slots import Slot, slots_of
from ..controller.view import open_view, pinned_view
from ..plotting.panel import Panel
from .figures import Exhibit


@dataclass(frozen=True)
class Exported:
    address: Address
    slot: Slot
    results: Mapping[str, Result[Any]]  # one under "", or "now" and "pinned" for a card that shows both

    @property
    def name(self) -> str:
        return f"{self.address.page}-{self.slot.name}"

    def exhibit(self) -> Exhibit:
        panel, _ = self.slot.draw()
        if not isinstance(panel, Panel):
            raise InputError(panel or "This card has no figure.")
        return exhibit_in(self.slot, panel)


def exhibit_in(slot: Slot, panel: Panel) -> Exhibit:
    return Exhibit(panel, None if slot.is_difference else slot.result, slot.simulated, slot.card.height)


def exported_card(query: Mapping[str, str], catalog: Catalog, outcomes: Outcomes) -> Exported:
    view = open_view(replace(Address.parse(query.get("address", "")), tour=None), catalog)
    slots = {slot.name: slot for slot in slots_of(view, pinned_view(view, catalog), outcomes)}
    slot = slots.get(query.get("card", ""))
    if slot is None:
        raise InputError(f"card: this page has no such card. {choose_from(query.get('card'), slots)}")
    results = {}
    for side, outcome in zip(("now", "pinned") if slot.settings() else ("",), slot.outcomes, strict=False):
        if outcome.result is None:
            raise InputError(outcome.error)
        results[side] = outcome.result
    return Exported(with_data(view), slot, results)
