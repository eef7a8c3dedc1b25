"""Any value of any picker gives figures or a sentence: never a fault, and never an earlier figure.

Each picker is driven on the first page that has it, to its last value. SPIKELENS_EVERY_PICKER=1 drives it
through every value, which takes too long for CI.
"""

import os

import pytest
from playwright.sync_api import TimeoutError as StillComputing

from spikelens.analysis.core.params import literal_choices, picker_of, to_text
from spikelens.dashboard.address import Address
from spikelens.dashboard.components.naming import naming_pickers
from spikelens.dashboard.components.page import Page
from spikelens.dashboard.components.widgets import widget_for
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.outcomes import Outcomes
from spikelens.dashboard.controller.pickers import options_of, presets_of
from spikelens.dashboard.controller.slots import slots_of
from spikelens.dashboard.controller.view import open_view
from spikelens.dashboard.pages import all_pages

PAGES = {name: page for name, page in all_pages().items() if isinstance(page, Page)}
EVERY_VALUE = bool(os.environ.get("SPIKELENS_EVERY_PICKER"))
UNASKED = "address => document.documentElement.dataset.busy === 'false' && spikelens.here() === address"


def first_page_of_each_picker():
    pages = {}
    # The atlas decodes a whole study for each change, so it gets only the pickers that no other page has.
    for name, page in sorted(PAGES.items(), key=lambda item: item[0] == "atlas"):
        for field, info in page.request.model_fields.items():
            if picker_of(info).place != "hidden":
                pages.setdefault((field, info.description), name)
    return pages


def changes(view, field):
    """The (component, properties) that the field's widget sends, one for each value to try."""
    info = type(view.request).model_fields[field]
    widget, named, offered = widget_for(info), literal_choices(info.annotation), list(options_of(view, field))
    if widget == "switch":
        return [({"switch": field}, {"checked": not getattr(view.request, field)})]
    if widget == "number" and offered:
        positions = range(len(offered)) if EVERY_VALUE else [len(offered) - 1]
        return [({"input": f"{field}.slider"}, {"value": position}) for position in positions]
    values = [*named, *offered[:25]][0 if EVERY_VALUE else -1 :] or [3]
    texts = values if widget in ("number", "conditions") else map(to_text, values)
    return [
        (
            {"input": field},
            {"value": [text] if widget in ("conditions", "choices", "list", "typed choice") else text},
        )
        for text in texts
    ]


def go(tab, address):
    with tab.page.expect_response("**/exchange"):
        tab.page.evaluate("address => spikelens.go(address)", str(address))
    tab.page.wait_for_timeout(50)


def assert_current(tab, catalog):
    try:
        tab.page.wait_for_selector(
            "html[data-busy=false]", state="attached", timeout=3000 if EVERY_VALUE else 700
        )
    except StillComputing:
        return  # and shows its progress; the next change replaces it
    view = open_view(Address.parse(tab.page.url), catalog)
    drawn = filter(None, (slot.draw()[0] for slot in slots_of(view, None, Outcomes())))
    titles = [
        naming_pickers(panel, view.page.request) if isinstance(panel, str) else panel.title for panel in drawn
    ]
    assert tab.settle().page.locator(".card:not(.unused) h2").all_text_contents() == titles, tab.page.url
    assert not any("a fault in it" in title for title in titles), tab.page.url


@pytest.mark.parametrize("name", PAGES)
def test_every_picker(demo, name):
    catalog, tab = Catalog(), demo.open(name)
    view, trials = open_view(Address(name), catalog), []
    for (field, _), page in first_page_of_each_picker().items():
        if page == name:
            picker = picker_of(PAGES[name].request.model_fields[field])
            needs = picker.when
            address = Address(name, {key: values[0] for key, values in needs.items()})
            is_fixed = not needs and picker.options is None
            trials += [(address, change, is_fixed) for change in changes(open_view(address, catalog), field)]
    presets = list(presets_of(view))[: None if EVERY_VALUE else 1]
    trials += [(Address(name), ({"input": "ready_made"}, {"value": preset}), False) for preset in presets]
    assert (tab.messages(), tab.collisions()) == ([], [])
    for address, change, is_fixed in trials:
        if is_fixed:  # the picker is the same at any address, so its starting one need not be painted
            tab.page.evaluate("address => history.replaceState(null, '', address)", str(address))
        else:
            go(tab, address)
        tab.page.evaluate("async ([id, props]) => { dash_clientside.set_props(id, props) }", change)
        tab.page.wait_for_timeout(60)
        if is_fixed and tab.page.evaluate(UNASKED, str(address)):  # it had that value already
            go(tab, address)
        assert_current(tab, catalog)
