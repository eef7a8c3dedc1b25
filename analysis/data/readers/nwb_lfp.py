"""The LFP of an NWB file, read from disk a slice at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...text import choose_from, listing
from ..description import state
from ..fingerprint import file_stamp
from ..lfp import Lfp
from .files import check_unpacked, open_hdf5, shown

_FASTEST_LFP_HZ = 10_000


@dataclass(frozen=True, eq=False)
class Volts:
    """[sample, channel]. The file is open only while a slice is read, so others can replace it."""

    path: Path
    dataset: str
    shape: tuple[int, int]
    gains: np.ndarray  # [channel]
    offset: float

    def __getitem__(self, key: slice | tuple[slice, Any]) -> np.ndarray:
        samples, channels = key if isinstance(key, tuple) else (key, slice(None))
        check_unpacked(self.path, 8 * len(range(self.shape[0])[samples]) * self.shape[1])
        with open_hdf5(self.path, "NWB") as file:
            stored = file[self.dataset][samples].reshape(-1, self.shape[1])
        return stored[:, channels] * self.gains[channels] + self.offset


def read_lfp(path: Path, every: Mapping[str, Any], chosen: str | None) -> tuple[Lfp | None, list[str]]:
    """From the file's ElectricalSeries by name: the chosen one, else one filed as LFP, else any slow one."""
    usable = {
        name: series
        for name, series in every.items()
        if type(series).__name__ != "SpikeEventSeries" and len(series.data.shape) < 3 and len(series.data) > 1
    }
    if chosen is not None and chosen not in usable:
        raise InputError(f"{shown(path)} has no ElectricalSeries '{chosen}'. {choose_from(chosen, usable)}")
    filed = [name for name, series in usable.items() if type(series.parent).__name__ == "LFP"]
    slow = [name for name, series in usable.items() if _rate_hz(series) <= _FASTEST_LFP_HZ]
    name = chosen or next(iter(filed or slow), None)
    notes = []
    if chosen is None and (others := [other for other in usable if other != name]):
        notes.append(
            f"Not read as LFP: {listing(others)}. One can be chosen. " + state(f'lfp = "{others[0]}"')
        )
    return (None if name is None else _lazy(path, usable[name])), notes


def _rate_hz(series: Any) -> float:
    if series.timestamps is None:
        return float(series.rate)
    steps = np.diff(np.asarray(series.timestamps[:10_000], np.float64))
    # The mean of the usual steps, since single ones carry the rounding of the timestamps.
    return float(f"{1 / steps[steps <= 1.5 * np.median(steps)].mean():.9g}")


def _lazy(path: Path, series: Any) -> Lfp:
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
    return Lfp(
        Volts(holder, data.name, shape, gains, float(series.offset)),
        _rate_hz(series),
        float(series.starting_time or 0) if timestamps is None else float(timestamps[0]),
        timestamps,
        unit="V",
        stamp=file_stamp([holder]) + data.name,
    )
