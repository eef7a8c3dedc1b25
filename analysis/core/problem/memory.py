"""Claiming the memory that a decoding needs."""

from ... import settings
from ...data.session import Session
from ...features.lfp import lfp_of
from ...features.spectra import FEWER_FEATURES
from ...work import THREADS
from ..fields.decoding import DecodingRequest
from ..fields.windows import SlidingFields
from .reading import counted_windows
from .trials import choose_decoded

_WORKING_COPIES = 3  # of a window that is being fitted: its training trials, scaled, and its test trials


def claim_for_fits(shape: tuple[int, ...], value_bytes: int, mend: str) -> None:
    """For features [window, trial, feature], the copies that fits make, and their square matrices."""
    windows, trials, width = shape
    fit = _WORKING_COPIES * (trials * width + min(trials, width) ** 2)
    values = windows * trials * width + min(windows, THREADS) * fit
    settings.MEMORY_MB.check(values * value_bytes / 1e6, "Decoding these features", mend)


def claim_for_fourier(request: DecodingRequest, session: Session) -> None:
    """All Fourier coefficients are as many as the samples, so this can refuse them before any is read."""
    if request.features != "fourier" or request.bands:
        return
    lfp, windows = lfp_of(session), counted_windows(request)
    is_sliding = isinstance(request, SlidingFields)
    samples = int(lfp.rate_hz * (windows.length_s[0] if is_sliding else request.span_ms / 1000))
    width = len(request.channels or range(lfp.channel_count)) * min(samples, lfp.sample_count)
    shape = len(windows) if is_sliding else 1, len(choose_decoded(request, session).rows), width
    claim_for_fits(shape, 8, FEWER_FEATURES)
