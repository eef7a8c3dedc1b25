from ...analysis.methods.activity.population import PopulationRates
from ..components.page import Card, Page, set_window
from ..figures.activity import population

PAGE = Page(
    PopulationRates,
    title="Mean rate",
    icon="chart-area-line",
    section="Across sessions",
    order=6,
    cards=[Card("rates", population.rates, on_range=set_window)],
)
