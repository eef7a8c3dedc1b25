from spikelens.analysis.methods.decode import DecodeRequest
from spikelens.dashboard.components.page import Card, Page
from spikelens.dashboard.figures import decode

PAGE = Page(
    DecodeRequest,
    "One window",
    "target-arrow",
    "Decoding",
    15,
    [
        Card("score", decode.score, width=6, height=380),
        Card("predictions", decode.predictions, width=6, height=380),
    ],
)
