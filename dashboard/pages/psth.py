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
    shape, width_ms = result.facts["drawn_kernel"]
    return result.request.recast(
        Raster, units=[psth.chosen_unit(result)], smoothing=shape, smoothing_ms=width_ms
    )


PSTH = Page(
    Psth,
    "PSTH",
    [
        Card("heatmaps", psth.heatmaps, on_click=_show_unit, on_range=set_window, height=280),
        Card("raster", psth.raster, request=_raster_request, width=6, height=230),
        Card("rates", psth.unit_rates, request=_raster_request, on_range=set_window, width=6, height=230),
        Card("classes", psth.unit_map, on_range=set_window),
    ],
    questions=["How does each unit respond to each class?", "What does one neuron's raster look like?"],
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
    questions=["What did all units do in one trial?"],
)


POPULATION = Page(
    PopulationRates,
    "Mean rate",
    [Card("rates", population.rates, on_range=set_window)],
    questions=["How does the mean firing rate differ between classes and contexts?"],
)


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
    questions=["What is the evoked field potential (ERP), and its power spectrum?"],
)

ENTRY = Entry("PSTH", "grid-dots", [PSTH, TRIAL, POPULATION, LFP])
