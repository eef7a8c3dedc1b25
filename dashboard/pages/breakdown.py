from spikelens.analysis.methods.breakdown import BreakdownRequest
from spikelens.dashboard.components.page import Card, Page
from spikelens.dashboard.figures import breakdown, scores

PAGE = Page(
    BreakdownRequest,
    title="Breakdown",
    icon="chart-dots-3",
    section="Across sessions",
    order=4,
    cards=[
        Card("by_value", breakdown.by_value),
        Card("overall", breakdown.overall, height=220),
        Card("anova", scores.anova, height=260),
        Card("follow_ups", scores.follow_ups, height=260),
    ],
)
