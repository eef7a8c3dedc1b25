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
from ...features.spectra import BANDS_HZ, band_members, band_range, empty_bands_note
from ...stats.claims import Evidence, claim, least_p
from ...stats.corrections import bonferroni
from ...stats.finding import UNFINISHED, Finding
from ...stats.permutation import ALPHA
from ...text import joined
from .defaults import resolve_sessionwise
from .description import decoded_noun, describe_sessionwise
from .fields import SessionwiseRequest, idle_over_sessions
from .ranking import Entry, against_chance, best_of, describe_ranking, difference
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

    def idle_fields(self, context: Context) -> set[str]:
        idle = idle_over_sessions(self, context)
        return idle if context.session.activity is None else idle - {"units", "drop_silences"}

    def compute(self, context: Context) -> Result[Any]:
        return ablate_bands(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{describe_sessionwise(self, facts)} Decoding was repeated with each band alone and with each "
            f"left out, both with and without DC. {describe_ranking(facts, self.replicate, 'band')} The "
            "change from leaving a band out was tested as a difference too, with Bonferroni's correction "
            "over bands."
        )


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

    def reduce(swept: Result[Sweep], entries: list[Entry], is_finished: bool) -> Result[Ablation]:
        scored = swept.tables["points"].drop(columns="features", errors="ignore").assign(entry=entries)
        points = arms.merge(scored, on="bands")
        means = mean_scores(points, _KEYS, request.metric).merge(
            _changes(request, points), how="left", on=_KEYS
        )
        tables = {"bands": means, "points": points.drop(columns="entry"), "remarks": swept.tables["remarks"]}
        facts = {**swept.facts, "varied": [], "bands": asked, "empty_bands": empty}
        findings = dict.fromkeys(("best", "left_out"), UNFINISHED)
        if is_finished:
            findings = {
                "best": _best_alone(request, points, context),
                "left_out": _needed(request, points, context),
            }
        return Result(request, tables, [*notes, *swept.notes], facts, findings=findings)

    return run_sweep(request.recast(Sweep, grid_of=grids, match=False).resolve(context), context, reduce)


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


def _changes(request: Ablation, points: pd.DataFrame) -> pd.DataFrame:
    """For each band left out: the mean change from all bands, and its p corrected over bands."""
    series = ["session", "group", "with_dc"]
    whole = points.loc[points["kept"] == "all", [*series, "score", "entry"]]
    pairs = points[points["kept"] == "without"].merge(whole, on=series, suffixes=("", "_all"))
    rows = []
    for keys, part in pairs.groupby(_KEYS, sort=False):
        test = difference(part["entry_all"].tolist(), part["entry"].tolist(), request.replicate)
        rows.append((*keys, (part["score"] - part["score_all"]).mean(), test.evidence.p))
    table = pd.DataFrame(rows, columns=[*_KEYS, "change", "p"]).astype({"change": float, "p": float})
    return table.assign(p=table.groupby(["with_dc", "group"])["p"].transform(bonferroni))


def _band_name(band: str) -> str:
    return band if band == "DC" else f"{band.rstrip('0123456789')} ({band_range(band)})"


def _best_alone(request: Ablation, points: pd.DataFrame, context: Context) -> Finding:
    alone = points[(points["kept"] == "alone") & (~points["with_dc"] | (points["band"] == "DC"))]
    entries = [
        entry._replace(name=_band_name(band))
        for entry, band in zip(alone["entry"], alone["band"], strict=True)
    ]
    found = f"alone, the best band for {decoded_noun(request)} is"
    return best_of(entries, "band", found, request.replicate, context)


def _needed(request: Ablation, points: pd.DataFrame, context: Context) -> Finding:
    """The bands without which the score falls, over all groups, provided that all bands beat chance."""
    series = points[points["with_dc"] == points["with_dc"].max()]
    whole = series["entry"][series["kept"] == "all"].tolist()
    left_out = series[series["kept"] == "without"].groupby("band", sort=False)["entry"]
    losses = {str(band): difference(own.tolist(), whole, request.replicate) for band, own in left_out}
    p = bonferroni([loss.evidence.p if loss.size > 0 else 1 for loss in losses.values()])
    evidence = Evidence(least_p(p))
    if evidence.passes and not (chance := against_chance(whole, 1, context)).passes:
        evidence = chance
    needed = joined(_band_name(band) for band, own in zip(losses, p, strict=True) if own <= ALPHA)
    scope = next((loss.scope for loss in losses.values()), "")
    statement = f"leaving out any one band lowers the score, {scope}"
    return claim(statement, evidence, "", f"the score falls without {needed}, {scope}")
