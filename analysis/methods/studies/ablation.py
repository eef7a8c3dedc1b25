"""Which frequency bands of the LFP carry the label."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.problem.reading import range_bins
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import from_first_suitable
from ...errors import InputError
from ...features.lfp import lfp_of, samples_in
from ...features.spectra import BANDS_HZ, band_members, empty_bands_note
from ...stats.corrections import bonferroni
from ...stats.paired import t_test
from .defaults import resolve_sessionwise
from .description import describe_sessionwise
from .fields import SessionwiseRequest
from .summaries import mean_scores
from .sweep import Sweep, run_sweep
from .sweeping import value_text

_KEYS = ["kept", "band", "with_dc", "group"]


@register
class Ablation(SessionwiseRequest):
    """Which bands of the LFP carry the label: each alone and each left out, with and without DC."""

    analysis = "ablation"
    scope = "any"
    usual_split = ()

    features: Literal["fourier", "bands"] = param(
        "bands", "Features", "Each band's mean Fourier coefficient, or all its coefficients."
    )

    def resolve(self, context: Context) -> Self:
        return resolve_sessionwise(self, context)

    def compute(self, context: Context) -> Result[Any]:
        return ablate_bands(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = " Decoding was repeated with each band alone and with each left out, both with and without DC."
        if facts.get("sessions", 0) > 1:
            text += " The loss from leaving a band out was tested by a paired t test, Bonferroni-corrected."
        return describe_sessionwise(self, facts) + text


def ablate_bands(request: Ablation, context: Context) -> Result[Ablation]:
    """A sweep over sets of bands, and over spikes where there are any to compare with."""

    def sampling(session_context: Context) -> tuple[int, float, bool]:
        session = session_context.session
        rate_hz, length_s = lfp_of(session).rate_hz, range_bins(request, request.bin_ms).length_s.sum()
        return samples_in(length_s, rate_hz), rate_hz, session.activity is not None

    samples, rate_hz, has_spikes = from_first_suitable(request, context, sampling)
    members = band_members(samples, rate_hz)
    asked = [band for band in BANDS_HZ if band in (request.bands or BANDS_HZ)]
    empty = [band for band in asked if not len(members[band])]
    notes = [empty_bands_note(empty, samples, rate_hz)] if empty else []
    if len(asked) - len(empty) < 2:
        sentences = ["bands: fewer than two are left to compare.", *notes]
        raise InputError(" ".join([*sentences, "Lengthen the window, or keep more."]))
    arms = _arms([band for band in asked if band not in empty])
    grids: list[dict[str, Any]] = [{"bands": [list(bands) for bands in arms["bands"].unique()]}]
    arms["bands"] = arms["bands"].map(value_text)
    if has_spikes:
        grids.append({"features": ["spikes"]})
        arms.loc[len(arms)] = ["spikes", "", False, ""]

    def reduce(swept: Result[Sweep]) -> Result[Ablation]:
        points = arms.merge(swept.tables["points"].drop(columns="features", errors="ignore"), on="bands")
        means = mean_scores(points, _KEYS).merge(_changes(points), how="left", on=_KEYS)
        tables = {"bands": means, "points": points, "remarks": swept.tables["remarks"]}
        facts = {**swept.facts, "bands": asked, "empty_bands": empty}
        return Result(request, tables, [*notes, *swept.notes], facts)

    return run_sweep(request.recast(Sweep, grid_of=grids).resolve(context), context, reduce)


def _arms(bands: list[str]) -> pd.DataFrame:
    """The sets of bands to decode: all, each alone and each left out, in a series with DC and one without.

    DC alone and DC left out belong to the series with DC.
    """
    oscillations, rows = [band for band in bands if band != "DC"], []
    for with_dc in (True, False) if "DC" in bands else (False,):
        base = ("DC",) if with_dc else ()
        every = (*base, *oscillations)
        rows.append(("all", "", with_dc, every))
        for band in every:
            rows.append(("alone", band, with_dc, base if band == "DC" else (*base, band)))
            if others := tuple(other for other in every if other != band):
                rows.append(("without", band, with_dc, others))
    return pd.DataFrame(rows, columns=["kept", "band", "with_dc", "bands"])


def _changes(points: pd.DataFrame) -> pd.DataFrame:
    """For each band left out: the mean change from all bands, and its p corrected over bands."""
    series = ["session", "group", "with_dc"]
    whole = points.loc[points["kept"] == "all", [*series, "score"]]
    pairs = points[points["kept"] == "without"].merge(whole, on=series, suffixes=("", "_all"))
    changes = pairs.assign(change=pairs["score"] - pairs["score_all"]).groupby(_KEYS, sort=False)["change"]
    table = changes.agg(change="mean", p=lambda each: t_test(each.to_numpy())[1]).reset_index()
    return table.assign(p=table.groupby(["with_dc", "group"])["p"].transform(bonferroni))
