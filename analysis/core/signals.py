"""The fields that choose what is read: spikes, field potentials or both."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import Field

from ..data.session import Session
from ..errors import InputError
from ..features.lfp import LfpSelection, cut_range_ms, lfp_of
from ..features.matrix import Features, as_one_cell, side_by_side, spike_features
from ..features.selection import Selection
from ..features.smoothing import Kernel
from ..features.spectra import Band, band_range, lfp_features
from ..features.windows import Windows
from ..text import counted, listing
from .classifier import ClassifierRequest
from .context import Context
from .params import Values, param
from .trials import TrialRequest

_AS_LIST = get_args(Values)[1:]
Bands = Annotated[tuple[Band, ...], Field(max_length=50), *_AS_LIST]
Channels = Annotated[tuple[Annotated[int, Field(ge=0)], ...], *_AS_LIST]
WITH_LFP: dict[str, Any] = {"when": {"features": ["fourier", "bands", "both"]}, "empty": "all"}


def channel_options(request: Any, context: Context) -> list[int]:
    return list(range(lfp_of(context.session).channel_count))


def within_lfp(resolved: Any, asked: TrialRequest, session: Session) -> Any:
    """The resolved Request, with the ends that were not asked for inside LFP that came cut into trials."""
    lfp = lfp_of(session)
    if lfp.is_continuous or resolved.align != "onset":
        return resolved
    (start_ms, stop_ms), (first, last) = resolved.range_ms, cut_range_ms(lfp)
    start_ms = max(start_ms, first) if asked.start_ms is None else start_ms
    stop_ms = min(stop_ms, last) if asked.stop_ms is None else stop_ms
    return resolved.replace(start_ms=start_ms, stop_ms=stop_ms) if start_ms < stop_ms else resolved


def without_units(selection: Selection) -> Selection:
    return selection.keep_units(np.zeros(len(selection.units), bool))


class SignalRequest(ClassifierRequest):
    features: Literal["spikes", "fourier", "bands", "both"] | None = param(
        None,
        "Features",
        "Spike counts; the LFP's Fourier coefficients; their means in bands; or both spikes and bands. "
        "Spikes by default, and fourier for a session that has none.",
    )
    bands: Bands | None = param(
        None,
        "Bands",
        "The LFP's bands to keep: DC, delta (1–4 Hz), theta (4–8), alpha (8–13), beta (13–30), gamma30 to "
        "gamma90 (10 Hz each) and high (from 100).",
        **WITH_LFP,
    )
    channels: Channels | None = param(
        None,
        "LFP channels",
        "The LFP's channels to keep, numbered from 0.",
        options=channel_options,
        place="folded",
        **WITH_LFP,
    )

    @property
    def reads_spikes(self) -> bool:
        return self.features in (None, "spikes", "both")

    @property
    def reads_lfp(self) -> bool:
        return self.features not in (None, "spikes")

    def resolve(self, context: Context) -> Self:
        request, session = super().resolve(context), context.session
        request = request.filled(features="fourier" if session.activity is None else "spikes")
        if not request.reads_lfp:
            return request
        if request.scale == "baseline":
            raise InputError("scale: the LFP has no baseline rate to divide by. Choose zscore.")
        if session.lfp is None and len(context.study.sources) > 1:
            return request  # the others may have some
        return within_lfp(request, self, session)

    def select(self, session: Session, before_ms: float = 0, after_ms: float = 0) -> Selection:
        if not self.reads_lfp:
            return super().select(session, before_ms, after_ms)
        if self.reads_spikes:
            chosen = super().select(session, before_ms, after_ms)
        else:
            chosen = without_units(self.choose(session))
            if self.units:
                note = "The choice of units does not apply to the LFP; choose its channels instead."
                chosen = replace(chosen, notes=(*chosen.notes, note))
        start_ms, stop_ms = self.range_ms
        return LfpSelection.of(chosen, self.channels, start_ms - before_ms, stop_ms + after_ms)

    def read_features(self, selection: Selection, windows: Windows, kernel: Kernel | None = None) -> Features:
        """One cell a window. Only spikes are smoothed."""
        spikes = spike_features(selection, windows, kernel) if self.reads_spikes else None
        return self._with_lfp(spikes, selection, windows)

    def read_bins(self, selection: Selection, bins: Windows) -> Features:
        """One cell: each unit's count in each bin, and the transform of the LFP over all the bins at once."""
        spikes = as_one_cell(spike_features(selection, bins)) if self.reads_spikes else None
        return self._with_lfp(spikes, selection, Windows(bins.starts[:1], bins.stops[-1:]))

    def _with_lfp(self, spikes: Features | None, selection: Selection, windows: Windows) -> Features:
        if not isinstance(selection, LfpSelection):
            assert spikes is not None
            return spikes
        lfp = lfp_features(selection, windows, self.bands, averaged=self.features != "fourier")
        if spikes is None:
            return lfp
        return replace(side_by_side([spikes, lfp]), units=np.r_[spikes.units, lfp.units])

    def describe_features(self, facts: Mapping[str, Any]) -> list[str]:
        """A sentence for a paper's methods, unless the features are spike counts."""
        if not self.reads_lfp:
            return []
        channels = counted(facts["channels"], "LFP channel") if "channels" in facts else "each LFP channel"
        averaged = "" if self.features == "fourier" else ", averaged in frequency bands"
        kept = f" ({listing(map(band_range, self.bands), 13)} only)" if self.bands else ""
        spikes = "spike counts and " * self.reads_spikes
        return [
            f"The features were {spikes}the real and imaginary Fourier coefficients of {channels}"
            f"{averaged}{kept}."
        ]
