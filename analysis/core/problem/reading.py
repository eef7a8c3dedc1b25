"""The features that a decoder reads: spike counts in bins or sliding windows, and spectra of the LFP."""

from dataclasses import replace

import numpy as np

from ...data.clock import ms_to_ticks
from ...data.session import Session
from ...features.lfp import LfpSelection
from ...features.matrix import (
    Features,
    as_one_window,
    side_by_side,
    spike_features,
    with_covariate,
    with_history,
)
from ...features.selection import Selection
from ...features.smoothing import Kernel
from ...features.spectra import lfp_features
from ...features.windows import Windows
from ..fields.decoding import DecodingRequest
from ..fields.signals import SignalFields
from ..fields.trials import TrialFields
from ..fields.windows import BinFields, SlidingFields


def range_bins(fields: TrialFields, bin_ms: float | None) -> Windows:
    """The range cut into whole bins; with no `bin_ms`, the range as one bin."""
    return Windows.single(*fields.range_ms) if bin_ms is None else Windows.bins(*fields.range_ms, bin_ms)


def unused_time_notes(fields: TrialFields, windows: Windows) -> list[str]:
    """A note, if whole bins or windows do not fill the range."""
    (start_ms, stop_ms), end_ms = fields.range_ms, windows.stop_ms[-1]
    if windows.stops[-1] == Windows.single(start_ms, stop_ms).stops[0]:
        return []
    noun = "windows" if isinstance(fields, SlidingFields) else "bins"
    return [
        f"Whole {noun} of {end_ms - windows.start_ms[-1]:g} ms from {start_ms:g} ms end at {end_ms:g} ms, so "
        f"the time from there to {stop_ms:g} ms is not used."
    ]


def counted_windows(request: DecodingRequest) -> Windows:
    """The windows in which spikes are counted: the positions of a sliding window, or the range's bins."""
    if isinstance(request, SlidingFields):
        assert request.window_ms is not None and request.step_ms is not None, "resolve the request first"
        return Windows.sliding(*request.range_ms, request.window_ms, request.step_ms)
    return range_bins(request, request.bin_ms if isinstance(request, BinFields) else None)


def reach_ms(request: DecodingRequest, session: Session) -> tuple[float, float]:
    """How far smoothing and history extend a window: before its start, and after its end."""
    if not isinstance(request, SlidingFields):
        return 0, 0
    before_ms, after_ms = request.smoothing_kernel.reach_ms(session)
    return before_ms + request.history * (request.step_ms or 0), after_ms


def stated_windows(request: DecodingRequest, session: Session) -> Windows:
    """The windows as tables give them: widened by their reach, so that they cover every spike they use."""
    return counted_windows(request).widened(*reach_ms(request, session))


def read_features(request: DecodingRequest, selection: Selection) -> Features:
    """A set of features for each sliding window, or one set of units × bins for the whole range."""
    windows = counted_windows(request)
    if not isinstance(request, SlidingFields):
        return read_bins(request, selection, windows)
    earlier = windows.starts[0] - ms_to_ticks([request.step_ms or 0]) * np.arange(request.history, 0, -1)
    starts = np.r_[earlier, windows.starts]
    windows = Windows(starts, starts + windows.stops[0] - windows.starts[0])
    features = with_history(
        read_windows(request, selection, windows, request.smoothing_kernel), request.history
    )
    if request.trial_number:
        features = with_covariate(features, selection.rows / len(selection.session.trials))
    return features


def read_windows(
    fields: SignalFields, selection: Selection, windows: Windows, kernel: Kernel | None = None
) -> Features:
    """A set of features for each window. Only spikes are smoothed."""
    spikes = spike_features(selection, windows, kernel) if fields.reads_spikes else None
    return _with_lfp(fields, spikes, selection, windows)


def read_bins(fields: SignalFields, selection: Selection, bins: Windows) -> Features:
    """One set of features: each unit's count in each bin, and the LFP's transform over all the bins."""
    spikes = as_one_window(spike_features(selection, bins)) if fields.reads_spikes else None
    return _with_lfp(fields, spikes, selection, Windows(bins.starts[:1], bins.stops[-1:]))


def _with_lfp(
    fields: SignalFields, spikes: Features | None, selection: Selection, windows: Windows
) -> Features:
    if not isinstance(selection, LfpSelection):
        assert spikes is not None
        return spikes
    lfp = lfp_features(selection, windows, fields.bands, averaged=fields.features != "fourier")
    if spikes is None:
        return lfp
    return replace(side_by_side([spikes, lfp]), units=np.r_[spikes.units, lfp.units])
