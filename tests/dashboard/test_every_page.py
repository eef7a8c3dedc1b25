"""What every page and analysis must do, on its demo and on the real recordings."""

import plotly.graph_objects as go
import pytest

import spikelens
from spikelens.analysis.runtime.dispatch import analysis_names, request_class
from spikelens.dashboard.address import Address
from spikelens.dashboard.components.page import Page
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.outcomes import Outcomes
from spikelens.dashboard.controller.slots import slots_of
from spikelens.dashboard.controller.view import open_view
from spikelens.dashboard.exports.provenance import methods_paragraph, request_fields
from spikelens.dashboard.pages import all_pages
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


@pytest.mark.parametrize("name", analysis_names())
def test_every_field_is_explained(name):
    analysis = request_class(name)
    assert analysis.__doc__
    assert [
        field for field, info in analysis.model_fields.items() if not (info.title and info.description)
    ] == []
