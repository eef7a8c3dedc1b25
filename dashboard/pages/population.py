from spikelens.analysis.methods.population import PopulationRequest
from spikelens.dashboard.components.page import Card, Page, set_window
from spikelens.dashboard.figures import population

PAGE = Page(
    PopulationRequest,
    title="Mean rate",
    icon="chart-area-line",
    section="Across sessions",
    order=6,
    cards=[Card("rates", population.rates, on_range=set_window)],
)
