"""The bin and the smoothing at which a session's spikes give a readable mean rate."""

import numpy as np

from ...core.fields.trials import TrialFields
from ...core.trials import select_trials
from ...data.session import Session
from ...errors import InputError
from ...features.defaults import round_duration_ms
from ...features.smoothing import Kernel
from ...features.windows import Windows

_SPIKES = 20  # in one kernel's width, on half of a class's trials: the rate then varies by about a fifth
_SAMPLED = 60  # trials, and units
_MOST_BINS_WIDE = 25


def readable_ms(fields: TrialFields, session: Session) -> float:
    """How long the median unit takes to fire enough spikes for a steady rate."""
    # Wider kernels would flatten responses: 100 ms, but from a thirtieth to a fifth of the range.
    widest_ms = float(np.clip(100, fields.span_ms / 30, fields.span_ms / 5))
    try:
        selection = select_trials(fields.model_copy(update={"drop_silences": False}), session)
        trials_in_half = np.median(np.bincount(selection.codes)) / 2
        every_trial, every_unit = (
            np.arange(size) % -(-size // _SAMPLED) == 0 for size in selection.observed.shape
        )
        sample = selection.keep_trials(every_trial).keep_units(every_unit)
        counts = sample.counts(Windows.single(*fields.range_ms))[..., 0]
    except InputError:  # in a study, the chosen trials or units may be in other sessions
        return widest_ms
    means = counts.sum(axis=0, where=sample.observed) / sample.observed.sum(axis=0).clip(min=1)
    if not means.any():
        return widest_ms
    return float(min(widest_ms, _SPIKES * fields.span_ms / (np.median(means[means > 0]) * trials_in_half)))


def default_bin_ms(fields: TrialFields, session: Session) -> float:
    """A sixtieth of the range, or longer where spikes are few, if whole bins then still fill the range."""
    finest_ms = round_duration_ms(session, fields.span_ms / 60)
    coarser_ms = round_duration_ms(session, readable_ms(fields, session) / 4)
    fills = (
        Windows.single(*fields.range_ms).stops[0]
        == Windows.bins(*fields.range_ms, min(coarser_ms, fields.span_ms)).stops[-1]
    )
    return coarser_ms if coarser_ms > finest_ms and fills else finest_ms


def figure_kernel(fields: TrialFields, session: Session, bin_ms: float) -> Kernel:
    """A Gaussian of whole bins; none if single bins hold enough spikes."""
    bins_wide = min(round(readable_ms(fields, session) / bin_ms), _MOST_BINS_WIDE)
    return Kernel("gaussian", round(bins_wide * bin_ms, 6)) if bins_wide > 1 else Kernel()
