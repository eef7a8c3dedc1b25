from spikelens.analysis.methods.breakdown import BreakdownRequest
from spikelens.dashboard.components.page import Card, Page
from spikelens.dashboard.figures import anova, breakdown

PAGE = Page(
    BreakdownRequest,
    title="Breakdown",
    icon="chart-dots-3",
    section="Across sessions",
    order=4,
    cards=[
        Card("by_value", breakdown.by_value),
        Card("overall", breakdown.overall, height=220),
        Card("anova", anova.effects, height=260),
        Card("follow_ups", anova.follow_ups, height=260),
    ],
)
