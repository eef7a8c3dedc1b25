"""The LFP of an NWB file, read from disk a slice at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import choose_from, listing
from ..description import state
from ..fingerprint import file_stamp
from ..lfp import Lfp
from ..snapshot import unchanged
from .files import check_unpacked, left_out_if_bad, open_hdf5, opening, shown

_FASTEST_LFP_HZ = 10_000
Blank = tuple[int, int, list[int]]  # from a sample up to another, these channels were not recorded


@dataclass(frozen=True, eq=False)
class Volts:
    """[sample, channel]. The file is open only while a slice is read, so others can replace it."""

    path: Path
    stamp: str  # of the file when it was opened
    dataset: str
    shape: tuple[int, int]
    gains: np.ndarray  # [channel]
    offset: float
    blanks: Sequence[Blank] = ()

    def __getitem__(self, key: slice | tuple[slice, Any]) -> np.ndarray:
        samples, channels = key if isinstance(key, tuple) else (key, slice(None))
        check_unpacked(self.path, 8 * len(range(self.shape[0])[samples]) * self.shape[1])
        with (
            unchanged(shown(self.path), self.stamp, lambda: file_stamp([self.path])),
            open_hdf5(self.path, "NWB") as file,
        ):
            stored = file[self.dataset][samples].reshape(-1, self.shape[1])
        volts = stored[:, channels] * self.gains[channels] + self.offset
        for first, stop, struck in self.blanks:
            rows = np.arange(*samples.indices(self.shape[0]))
            is_struck = np.isin(np.arange(self.shape[1])[channels], struck)
            volts[np.logical_and.outer((first <= rows) & (rows < stop), is_struck)] = np.nan
        return volts


def read_lfp(
    path: Path, every: Mapping[str, Any], chosen: str | None, invalid: pd.DataFrame, notes: list[str]
) -> Lfp | None:
    """From the file's ElectricalSeries by name: the chosen one, else one filed as LFP, else any slow one."""
    from pynwb.ecephys import LFP, FilteredEphys, SpikeEventSeries

    usable = {}
    for name, series in every.items():
        with left_out_if_bad(f"the series {name}", notes), opening(path, "NWB"):
            if not isinstance(series, SpikeEventSeries) and _is_a_signal(series, path):
                usable[name] = (series, _rate_hz(series))
    if chosen is not None and chosen not in every:
        raise InputError(f"{shown(path)} has no ElectricalSeries '{chosen}'. {choose_from(chosen, usable)}")
    filed = [name for name, (series, _) in usable.items() if isinstance(series.parent, LFP)]
    bands = [name for name, (series, _) in usable.items() if isinstance(series.parent, FilteredEphys)]
    slow = [name for name, (_, rate_hz) in usable.items() if rate_hz <= _FASTEST_LFP_HZ]
    candidates = [chosen] if chosen else filed or sorted(slow, key=lambda name: name in bands)
    lfp, tried = None, []
    for name in filter(usable.__contains__, candidates):
        tried.append(name)
        with left_out_if_bad(f"the LFP {name}", notes), opening(path, "NWB"):
            lfp = _lazy(path, usable[name][0], invalid)
            if name in bands:
                notes.append(f"The LFP is read from {name}, which the file marks as filtered to a band.")
            elif not chosen and (not filed or len(every) > 1):
                notes.append(f"The LFP is read from {name}.")
            break
    if chosen is None and (others := [other for other in usable if other not in tried]):
        notes.append(
            f"Not read as LFP: {listing(others)}. One can be chosen. " + state(f'lfp = "{others[0]}"')
        )
    elif chosen and not tried:
        notes.append(f"Left out the LFP {chosen}, which is no signal of [sample, channel].")
    return lfp


def _is_a_signal(series: Any, path: Path) -> bool:
    if not hasattr(series.data, "file"):
        raise InputError(f"{shown(path)} lacks its samples. If they are in another file, put that beside it.")
    return len(series.data.shape) < 3 and len(series.data) > 1


def _rate_hz(series: Any) -> float:
    if series.timestamps is None:
        return float(series.rate)
    steps = np.diff(np.asarray(series.timestamps[:10_000], np.float64))
    # The mean of the usual steps, since single ones carry the rounding of the timestamps.
    usual = steps[steps <= 1.5 * np.nanmedian(steps)]
    return float(f"{1 / usual.mean():.9g}")


def _lazy(path: Path, series: Any, invalid: pd.DataFrame) -> Lfp:
    data, timestamps = series.data, None
    shape = (len(data), data.shape[1] if len(data.shape) > 1 else 1)
    per_channel = (
        1.0 if series.channel_conversion is None else np.asarray(series.channel_conversion[:], np.float64)
    )
    gains = np.full(shape[1], float(series.conversion)) * per_channel
    if series.timestamps is not None:
        check_unpacked(path, 8 * len(series.timestamps))
        timestamps = np.asarray(series.timestamps[:], np.float64)
        if len(timestamps) != shape[0] or not (np.diff(timestamps) > 0).all():
            raise InputError(
                f"{shown(path)}: {series.name} needs a rising timestamp for each sample. "
                "Export the file again."
            )
    holder = Path(data.file.filename)  # another file, if the series is linked
    rate_hz = _rate_hz(series)
    start_s = float(series.starting_time or 0) if timestamps is None else float(timestamps[0])
    blanks = []
    for *ends_s, probes in invalid.itertuples(index=False):
        if probes and (struck := _channels_on(probes, series)):
            first, stop = (
                np.ceil((np.array(ends_s) - start_s) * rate_hz).clip(0, shape[0])
                if timestamps is None
                else np.searchsorted(timestamps, ends_s)
            )
            blanks.append((int(first), int(stop), struck))
    volts = Volts(holder, file_stamp([holder]), data.name, shape, gains, float(series.offset), blanks)
    stamp = volts.stamp + data.name + repr(blanks)
    return Lfp(volts, rate_hz, start_s, timestamps, unit="V", stamp=stamp)


def _channels_on(probes: list[str], series: Any) -> list[int]:
    groups = series.electrodes.table["group"].data[:]
    return [channel for channel, row in enumerate(series.electrodes.data[:]) if groups[row].name in probes]
