from ...analysis.methods.studies.breakdown import Breakdown
from ..components.page import Card, Page
from ..figures.studies import anova, breakdown

PAGE = Page(
    Breakdown,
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
