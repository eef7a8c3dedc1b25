"""A tour as one HTML file that opens offline."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment
from plotly.offline import get_plotlyjs

from ...analysis.errors import InputError
from ..components.card import GRAPH_CONFIG
from ..controller.catalog import Catalog
from ..controller.dropping import applicable_view
from ..controller.outcomes import Outcomes
from ..controller.screen import as_json, packed
from ..controller.slots import slots_of
from ..controller.view import pinned_view
from ..library.origin import changed_data
from ..library.tours import Step, Tour
from ..plotting.panel import Panel
from .cards import exhibit_in
from .files import font_rules
from .provenance import methods_paragraph
from .style import inter_faces


def tour_html(tour: Tour, catalog: Catalog, outcomes: Outcomes) -> str:
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_function"] = lambda value, **_: as_json(value).decode()
    template = environment.from_string(files(__package__).joinpath("tour.html").read_text("utf-8"))
    steps = [{"caption": step.caption, **_drawn(step, catalog, outcomes)} for step in tour.steps]
    return template.render(
        tour=tour, steps=steps, config=GRAPH_CONFIG, plotly=get_plotlyjs(), fonts=font_rules(inter_faces())
    )


def _drawn(step: Step, catalog: Catalog, outcomes: Outcomes) -> dict[str, Any]:
    try:
        view, dropped = applicable_view(step.address(), catalog, ())
        pinned = pinned_view(view, catalog)
    except InputError as error:
        return {"cards": [{"title": str(error), "wide": True}]}
    slots, cards = slots_of(view, pinned, outcomes), []
    for slot in slots:
        panel, width = slot.draw() if not step.cards or slot.card.name in step.cards else (None, 0)
        if panel is None:
            continue
        panel = Panel(panel) if isinstance(panel, str) else panel
        exhibit = exhibit_in(slot, panel)
        cards.append(
            {
                "title": panel.title,
                "wide": width > 6 or len(step.cards) == 1,
                "simulated": slot.simulated,
                "figure": panel.plot and packed(panel.plot.figure(width)),
                "table": panel.plot is None
                and panel.table is not None
                and panel.table.to_html(index=False, border=0, na_rep=""),
                "facts": exhibit.facts,
                "caption": exhibit.guide,
            }
        )
    return {
        "cards": cards,
        "warnings": [*changed_data(step.saved_on, catalog.data), *dropped],
        "methods": slots[0].result and methods_paragraph(slots[0].result),
    }
