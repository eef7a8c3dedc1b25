"""An address may hold fields that its page's analysis lacks."""

import pytest
from synthetic import planted_session

from spikelens.analysis.core.params import picker_of
from spikelens.analysis.runtime.dispatch import IGNORED_FIELDS
from spikelens.analysis.runtime.jobs import Jobs
from spikelens.dashboard.address import Address
from spikelens.dashboard.components.page import Page
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.messages import Message
from spikelens.dashboard.controller.respond import respond
from spikelens.dashboard.controller.view import open_view
from spikelens.dashboard.library.tours import Step
from spikelens.dashboard.pages import all_pages

PAGES = {name: page for name, page in all_pages().items() if isinstance(page, Page)}


@pytest.fixture(scope="module")
def catalog():
    return Catalog([planted_session()])


def test_the_label_is_carried_through_a_page_that_has_none(catalog):
    actions = [{"type": "set", "name": "seed", "value": 3}]
    message = Message(tab="a", turn=1, address="driven?label=stimulus&classes=s1", actions=actions, shown={})
    reply = respond(message, catalog, Jobs())
    assert open_view(Address.parse(reply["address"]), catalog).error is None
    assert not {"label", "classes", "split"} & reply["controls"].keys()
    carried = Address.parse("psth" + reply["carried"]).fields
    assert (carried["label"], carried["classes"], "seed" in carried) == ("stimulus", "s1", False)


@pytest.mark.parametrize("name", sorted(IGNORED_FIELDS.keys() & PAGES.keys()))
def test_a_stored_view_opens_with_the_fields_that_its_analysis_ignored(name):
    step = Step(analysis=name, fields=dict.fromkeys(IGNORED_FIELDS[name], 1))
    stored, plain = (open_view(address, Catalog()) for address in (step.address(), Address(name)))
    assert stored.error is None
    assert stored.request.parameters() == plain.request.parameters()


def test_a_misspelt_field_is_still_named(catalog):
    assert "Did you mean 'bin_ms'?" in open_view(Address("psth", {"bin_mss": 5}), catalog).error


@pytest.mark.parametrize("name", PAGES)
def test_a_picker_depends_only_on_fields_of_its_own_page(name):
    fields = PAGES[name].request.model_fields
    assert {key for info in fields.values() for key in picker_of(info).when} <= fields.keys()
