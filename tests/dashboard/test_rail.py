from dataclasses import replace

import pytest

from spikelens import InputError
from spikelens.analysis.methods.activity.raster import Raster
from spikelens.dashboard import pages
from spikelens.dashboard.components.page import Page

OWN = Page(Raster, "Raster", [])  # an analysis that has no page of its own


@pytest.fixture(autouse=True)
def no_registered_pages(monkeypatch):
    monkeypatch.setattr(pages, "_added", {})


def test_a_registered_page_gets_an_entry_and_is_replaced_when_registered_again():
    built_in = pages.all_entries()
    pages.register_page(OWN)
    pages.register_page(replace(OWN, title="Spikes"))
    *others, added = pages.all_entries()
    assert others == built_in
    assert (added.title, [page.title for page in added.pages]) == ("Our analyses", ["Spikes"])
    assert pages.all_pages()["raster"].title == "Spikes"


def test_a_registered_page_can_be_the_last_tab_of_a_built_in_entry():
    pages.register_page(OWN, entry="PSTH")
    (entry,) = (entry for entry in pages.all_entries() if entry.title == "PSTH")
    assert [page.name for page in entry.pages] == ["psth", "trial", "population", "lfp", "raster"]


def test_a_built_in_page_cannot_be_replaced():
    with pytest.raises(InputError, match="another name"):
        pages.register_page(pages.all_pages()["psth"])
