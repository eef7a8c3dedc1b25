"""What every page and analysis must do, on its demo and on the real recordings."""

from collections import Counter

import plotly.graph_objects as go
import pytest

import spikelens
from spikelens.analysis.core.params import picker_of
from spikelens.analysis.runtime.dispatch import analysis_names, request_class
from spikelens.analysis.stats.finding import Finding
from spikelens.dashboard.address import Address
from spikelens.dashboard.components.page import Page
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.outcomes import Outcomes
from spikelens.dashboard.controller.slots import slots_of
from spikelens.dashboard.controller.view import open_view
from spikelens.dashboard.exports.provenance import methods_paragraph, request_fields
from spikelens.dashboard.pages import all_entries, all_pages
from spikelens.dashboard.plotting.panel import Panel

PAGES = [name for name, page in all_pages().items() if isinstance(page, Page)]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_opens_on_valid_figures_and_its_exports_reproduce_it(name):
    view = open_view(Address(name), Catalog())
    slots = slots_of(view, None, Outcomes())
    for slot in slots:
        panel, _ = slot.draw()
        assert isinstance(panel, Panel), panel
        assert "nan" not in panel.title.lower().split()
        if panel.plot is not None:
            figure = go.Figure(panel.plot.figure())
            assert figure.data or any(shape.path for shape in figure.layout.shapes)  # a raster is paths
    result = slots[0].result
    assert view.request.resolve(view.context).parameters() == view.request.parameters()
    assert spikelens.run(request_fields(result)).table.equals(result.table)
    assert "None" not in methods_paragraph(result)


def panels_of(name):
    slots = slots_of(open_view(Address(name), Catalog()), None, Outcomes())
    return {slot.name: panel for slot in slots if (panel := slot.draw()[0]) is not None}


@pytest.mark.parametrize("name", PAGES)
def test_every_card_is_headed_by_a_finding(name):
    assert [card for card, panel in panels_of(name).items() if not isinstance(panel.heading, Finding)] == []


@pytest.mark.parametrize("name", PAGES)
def test_every_figure_has_its_own_numbers_in_named_columns(name):
    tables = {card: panel.numbers() for card, panel in panels_of(name).items() if panel.plot is not None}
    assert [card for card, table in tables.items() if table.empty or {"x", "y"} & set(table)] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_lists_its_questions_and_no_two_of_its_pickers_have_one_name(name):
    page = all_pages()[name]
    fields = page.request.model_fields.values()
    titles = Counter(info.title for info in fields if picker_of(info).place != "hidden")
    assert page.questions and [title for title, count in titles.items() if count > 1] == []


def test_the_rail_fits_a_small_screen():
    assert len(all_entries()) <= 14


@pytest.mark.parametrize("name", analysis_names())
def test_every_field_is_explained(name):
    analysis = request_class(name)
    assert analysis.__doc__
    assert [
        field for field, info in analysis.model_fields.items() if not (info.title and info.description)
    ] == []
