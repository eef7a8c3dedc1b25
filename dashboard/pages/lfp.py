from ...analysis.core.result import Result
from ...analysis.methods.activity.lfp import EvokedLfp
from ..components.page import Card, Click, Page, set_window
from ..figures.activity import lfp
from ..plotting.panel import Link


def _show_channel(result: Result[EvokedLfp], click: Click) -> Link:
    return Link({"channel": result.facts["channel_ids"][round(click.y)]})


PAGE = Page(
    EvokedLfp,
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
