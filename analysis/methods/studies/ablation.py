"""Which frequency bands of the LFP carry the label."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...errors import InputError
from ...features.lfp import lfp_of, samples_in
from ...features.spectra import BANDS_HZ, band_members, empty_bands_note
from ...stats.paired import t_test
from .summaries import mean_scores
from .survey import Survey
from .sweep import Sweep
from .sweeping import value_text

_KEYS = ["kept", "band", "with_dc", "group"]


@register
class Ablation(Survey):
    """Which bands of the LFP carry the label: each alone and each left out, with and without DC."""

    analysis = "ablation"
    scope = "any"
    usual_split = ()

    features: Literal["fourier", "bands"] = param(
        "bands", "Features", "Each band's mean Fourier coefficient, or all its coefficients."
    )

    def _resolution(self, context: Context) -> tuple[int, float, bool]:
        """The samples in the window, their rate, and whether there are spikes to compare with."""
        rate_hz, bins = lfp_of(context.session).rate_hz, self.bins(self.bin_ms)
        return samples_in(bins.length_s.sum(), rate_hz), rate_hz, context.session.activity is not None

    def compute(self, context: Context) -> Result[Self]:
        samples, rate_hz, has_spikes = self.from_first_suitable(context, self._resolution)
        members = band_members(samples, rate_hz)
        asked = [band for band in BANDS_HZ if band in (self.bands or BANDS_HZ)]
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

        def reduce(swept: Result[Sweep]) -> Result[Self]:
            points = arms.merge(swept.tables["points"].drop(columns="features", errors="ignore"), on="bands")
            means = mean_scores(points, _KEYS).merge(_changes(points), how="left", on=_KEYS)
            tables = {"bands": means, "points": points, "remarks": swept.tables["remarks"]}
            facts = {**swept.facts, "bands": asked, "empty_bands": empty}
            return Result(self, tables, [*notes, *swept.notes], facts)

        return self.derive(Sweep, grid_of=grids).resolve(context).sweep(context, reduce)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = " Decoding was repeated with each band alone and with each left out, both with and without DC."
        if facts.get("sessions", 0) > 1:
            text += " The loss from leaving a band out was tested by a paired t test, Bonferroni-corrected."
        return super().methods_text(facts) + text


def _arms(bands: list[str]) -> pd.DataFrame:
    """What is decoded. DC alone and DC left out are rows of the series with DC."""
    waves, rows = [band for band in bands if band != "DC"], []
    for base in (["DC"], []) if "DC" in bands else ([],):
        every = [*base, *waves]
        rows.append(("all", "", bool(base), every))
        for band in every:
            rows.append(("alone", band, bool(base), list(dict.fromkeys([*base, band]))))
            rows.append(("without", band, bool(base), [other for other in every if other != band]))
    return pd.DataFrame([(*row[:3], tuple(row[3])) for row in rows if row[3]], columns=[*_KEYS[:3], "bands"])


def _changes(points: pd.DataFrame) -> pd.DataFrame:
    """For each band left out: the mean change from all bands, and its p corrected over bands."""
    alike = ["session", "group", "with_dc"]
    whole = points.loc[points["kept"] == "all", [*alike, "score"]]
    pairs = points[points["kept"] == "without"].merge(whole, on=alike, suffixes=("", "_all"))
    changes = pairs.assign(change=pairs["score"] - pairs["score_all"]).groupby(_KEYS, sort=False)["change"]
    table = changes.agg(change="mean", p=lambda each: t_test(each.to_numpy())[1]).reset_index()
    tests = table.groupby(["with_dc", "group"])["p"].transform("size")
    return table.assign(p=np.minimum(table["p"] * tests, 1))
