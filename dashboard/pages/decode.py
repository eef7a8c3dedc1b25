from ...analysis.methods.population.decode import Decode
from ..components.page import Card, Page
from ..figures.population import decode

PAGE = Page(
    Decode,
    "One window",
    "target-arrow",
    "Decoding",
    15,
    [
        Card("score", decode.score, width=6, height=380),
        Card("predictions", decode.predictions, width=6, height=380),
    ],
)
