"""PSTH: responses over time, of units, trials, the population and the LFP."""

from ...analysis.core.result import Result
from ...analysis.methods.activity.lfp import EvokedLfp
from ...analysis.methods.activity.population import PopulationRates
from ...analysis.methods.activity.psth import Psth
from ...analysis.methods.activity.raster import Raster
from ...analysis.methods.activity.trial import Trial
from ..components.page import Card, Click, Entry, Page, set_window
from ..figures.activity import lfp, population, psth, trial
from ..plotting.panel import Link


def _show_unit(result: Result[Psth], click: Click) -> Link:
    units = result.facts["unit_order"]
    return Link({"unit": units[round(click.y) if len(units) > 1 else 0]})


def _raster_request(result: Result[Psth]) -> Raster:
    return result.request.recast(Raster, units=[psth.chosen_unit(result)])


PSTH = Page(
    Psth,
    "PSTH",
    [
        Card("heatmaps", psth.heatmaps, on_click=_show_unit, on_range=set_window, height=280),
        Card("raster", psth.raster, request=_raster_request, width=6, height=230),
        Card("rates", psth.unit_rates, on_range=set_window, width=6, height=230),
    ],
)


def _open_psth(result: Result[Trial], click: Click) -> Link:
    return Link({"unit": result.table["unit"].unique().tolist()[round(click.y)]}, "psth")


TRIAL = Page(
    Trial,
    "Single trial",
    [
        Card("raster", trial.raster, on_range=set_window, height=340),
        Card("smoothed", trial.smoothed, on_click=_open_psth, height=340),
    ],
)


POPULATION = Page(PopulationRates, "Mean rate", [Card("rates", population.rates, on_range=set_window)])


def _show_channel(result: Result[EvokedLfp], click: Click) -> Link:
    return Link({"channel": result.facts["channel_ids"][round(click.y)]})


LFP = Page(
    EvokedLfp,
    "LFP",
    [
        Card("evoked", lfp.evoked, on_range=set_window, height=260),
        Card("channels", lfp.channels, on_click=_show_channel, width=6, height=260),
        Card("spectra", lfp.spectra, width=6, height=260),
    ],
)

ENTRY = Entry("PSTH", "grid-dots", [PSTH, TRIAL, POPULATION, LFP])
