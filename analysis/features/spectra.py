"""Fourier coefficients of field potentials as features, singly or averaged in bands."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from .. import settings
from ..errors import InputError
from ..text import listing
from ..work import advance
from .lfp import LfpSelection, samples_in
from .matrix import Features
from .windows import Windows

Band = Literal[
    "DC", "delta", "theta", "alpha", "beta",
    "gamma30", "gamma40", "gamma50", "gamma60", "gamma70", "gamma80", "gamma90", "high",
]  # fmt: skip
# The lower edge is included and the upper is not.
BANDS_HZ: dict[str, tuple[float, float]] = {
    "DC": (0, 1e-6),
    "delta": (1, 4),
    "theta": (4, 8),
    "alpha": (8, 13),
    "beta": (13, 30),
    **{f"gamma{low}": (low, low + 10) for low in range(30, 100, 10)},
    "high": (100, np.inf),
}
FEWER_FEATURES = "Set features to bands, use fewer channels or windows"


def band_range(band: str) -> str:
    """Such as "4–8 Hz"."""
    low, high = BANDS_HZ[band]
    return band if band == "DC" else f"≥ {low:g} Hz" if high == np.inf else f"{low:g}–{high:g} Hz"


def band_members(samples: int, rate_hz: float) -> dict[str, np.ndarray]:
    """For each band, the indices of its coefficients in the Fourier transform of `samples` samples."""
    # Rounded, so that a frequency on an edge is in the upper band whatever the last digit of the rate.
    hz = np.round(np.arange(samples // 2 + 1) * rate_hz / samples, 6)
    return {band: np.flatnonzero((hz >= low) & (hz < high)) for band, (low, high) in BANDS_HZ.items()}


def empty_bands_note(bands: Sequence[str], samples: int, rate_hz: float) -> str:
    names = listing((f"{band} ({band_range(band)})" for band in bands), len(BANDS_HZ))
    return (
        f"Empty bands: {names}. A window of {1000 * samples / rate_hz:g} ms has a Fourier coefficient every "
        f"{rate_hz / samples:.3g} Hz, up to {samples // 2 * rate_hz / samples:.4g} Hz."
    )


def lfp_features(
    selection: LfpSelection, windows: Windows, bands: Sequence[str] | None, averaged: bool
) -> Features:
    """The real and imaginary Fourier coefficients of each channel, as features.

    No taper is applied, and the coefficients are divided by the number of samples.

    Parameters
    ----------
    selection : LfpSelection
        The trials and channels.
    windows : Windows
        Of one length, in rising order.
    bands : sequence of str, or None
        The names of the bands to keep, from `BANDS_HZ`; None for all.
    averaged : bool
        Whether each band's coefficients are averaged into one.

    Returns
    -------
    Features
        Each channel counts as one unit, numbered after the selection's own units.
    """
    from scipy.fft import rfft

    rate_hz = selection.lfp.rate_hz
    samples = samples_in(windows.length_s[0], rate_hz)
    members = {
        band: own for band, own in band_members(samples, rate_hz).items() if band in (bands or BANDS_HZ)
    }
    empty = [band for band, own in members.items() if not len(own)] if averaged or bands else []
    note = empty_bands_note(empty, samples, rate_hz)
    if len(empty) == len(members):
        raise InputError(f"bands: {note} Lengthen the window, or choose other bands.")

    groups = [own for own in members.values() if len(own)]
    if not averaged:
        groups = list((np.concatenate(groups) if bands else np.arange(samples // 2 + 1))[:, None])
    indices, sizes = np.concatenate(groups), np.array([len(group) for group in groups], np.float32)
    firsts = (np.cumsum(sizes) - sizes).astype(np.int64)
    # At 0 Hz and at half the sampling rate a coefficient has no imaginary part.
    is_complex = np.logical_or.reduceat((indices > 0) & (2 * indices < samples), firsts)
    parts = np.flatnonzero(np.c_[np.ones_like(is_complex), is_complex])

    shape = len(windows), len(selection.rows), len(selection.channels) * len(parts)
    settings.CELLS.check(math.prod(shape), "Trials × LFP features × windows", FEWER_FEATURES)
    values = np.empty(shape, np.float32)
    for trials, cut in selection.cut(windows):
        coefficients = rfft(cut, norm="forward").take(indices, axis=-1)
        if averaged:
            coefficients = np.add.reduceat(coefficients, firsts, axis=-1) / sizes
        values[:, trials] = coefficients.view(np.float32).take(parts, axis=-1).reshape(*cut.shape[:2], -1)
        advance(0.0)
    units = len(selection.units) + np.repeat(np.arange(len(selection.channels)), len(parts))
    band_at = {index: band for band, own in members.items() for index in own}
    names = np.tile(
        [band_at.get(index, "") for index in indices[firsts[parts // 2]]], len(selection.channels)
    )
    return Features(values, units, are_counts=False, notes=(note,) if empty else (), bands=names)
