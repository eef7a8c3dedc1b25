from spikelens.analysis.methods.lfp import LfpRequest
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page, set_window
from spikelens.dashboard.figures import lfp
from spikelens.dashboard.figures.panel import Link


def _show_channel(result: Result[LfpRequest], click: Click) -> Link:
    return Link({"channel": result.facts["channel_ids"][round(click.y)]})


PAGE = Page(
    LfpRequest,
    title="LFP",
    icon="wave-sine",
    section="Activity",
    order=70,
    cards=[
        Card("evoked", lfp.evoked, on_range=set_window, height=260),
        Card("channels", lfp.channels, on_click=_show_channel, width=6, height=260),
        Card("spectra", lfp.spectra, width=6, height=260),
    ],
)
