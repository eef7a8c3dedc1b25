"""Writing one simulated recording in each format, as that format's own tools lay it out."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pandas as pd

import spikelens
from spikelens.analysis.data import memory
from spikelens.analysis.data.references import open_data

FIRST_MS, LAST_MS = -200, 1000  # what the formats that are cut into trials keep


@dataclass
class Recording:
    trials: pd.DataFrame  # onset in seconds, and labels
    trains: dict  # each unit's spikes, in samples
    rate: float = 30_000.0
    bounds: dict = field(default_factory=dict)  # start_time or stop_time, where not the usual ones

    @property
    def onsets(self):
        return self.trials["onset"].to_numpy()

    @property
    def labels(self):
        return self.trials.drop(columns="onset")

    def bounded(self):
        placed = np.nan_to_num(self.onsets)
        usual = {"start_time": placed + FIRST_MS / 1000, "stop_time": placed + LAST_MS / 1000}
        return self.trials.assign(**usual | self.bounds)

    def flat(self):
        """Each spike's unit and sample."""
        units = np.repeat(list(self.trains), list(map(len, self.trains.values())))
        return units, np.concatenate(list(self.trains.values())).astype(np.int64)

    def counts(self, first_ms=FIRST_MS, last_ms=LAST_MS, bin_ms=1):
        """The slow reference, [trial, unit, bin], in whole samples."""
        edges = np.arange(first_ms, last_ms + 1, bin_ms) * self.rate / 1000
        anchors = np.rint(self.onsets * self.rate)[:, None]
        totals = [np.searchsorted(np.sort(train), anchors + edges) for train in self.trains.values()]
        return np.diff(np.stack(totals, axis=1))


def recording(seed=0, trials=24, units=3, first_sample=30_000, rate=30_000.0):
    """Unit 0 fires more for `side` left. A third of the spikes lie exactly on edges of 20 ms bins."""
    rng = np.random.default_rng(seed)
    onsets = first_sample + np.cumsum(rng.integers(45_000, 60_000, trials))
    sides = rng.permutation(np.resize(["left", "right"], trials))
    trains = {}
    for unit in range(units):
        anywhere = rng.integers(first_sample, onsets[-1] + 40_000, 8 * trials)
        on_edges = np.repeat(onsets, 4) + 600 * rng.integers(-10, 51, 4 * trials)
        evoked = np.repeat(onsets[sides == "left"], 3 * (unit == 0))
        trains[unit] = np.unique(np.r_[anywhere, on_edges, evoked + rng.integers(3_000, 9_000, len(evoked))])
    return Recording(pd.DataFrame({"onset": onsets / rate, "side": sides}), trains, rate)


def save_table(frame, path):
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, index=False, sep="\t" if ".tsv" in path.name else ",")


def tables(made, folder, suffix=".csv"):
    units, samples = made.flat()
    save_table(made.bounded(), folder / f"trials{suffix}")
    save_table(pd.DataFrame({"unit": units, "time": samples / made.rate}), folder / f"spikes{suffix}")
    save_table(pd.DataFrame({"unit": list(made.trains)}), folder / f"units{suffix}")
    return folder


def trial_clocks(made, folder):
    """Each trial's clock starts half a second before its onset."""
    units, samples = made.flat()
    since = samples - np.rint(made.onsets * made.rate)[:, None]
    trial, spike = np.nonzero((since >= FIRST_MS * made.rate / 1000) & (since < LAST_MS * made.rate / 1000))
    spikes = pd.DataFrame(
        {"trial": trial, "unit": units[spike], "time": 0.5 + since[trial, spike] / made.rate}
    )
    bounds = {"start_time": 0.5 + FIRST_MS / 1000, "stop_time": 0.5 + LAST_MS / 1000}
    save_table(made.labels.assign(trial=range(len(since)), onset=0.5, **bounds), folder / "trials.csv")
    save_table(spikes, folder / "spikes.csv")
    save_table(pd.DataFrame({"unit": list(made.trains)}), folder / "units.csv")
    return folder


def binned(made, folder):
    edges = np.arange(FIRST_MS, LAST_MS + 1, 10) / 1000
    np.savez_compressed(folder / "counts.npz", counts=made.counts(bin_ms=10), edges=edges)
    save_table(made.bounded(), folder / "trials.csv")
    return folder


def nwb_file(made, intervals=("trials",), observed=None):
    from hdmf.common import VectorData, VectorIndex
    from pynwb import NWBFile
    from pynwb.epoch import TimeIntervals
    from pynwb.misc import Units

    def ragged(name, rows):
        values = VectorData(name=name, description="", data=np.concatenate(rows))
        return [
            values,
            VectorIndex(name=f"{name}_index", data=np.cumsum(list(map(len, rows))), target=values),
        ]

    file = NWBFile("simulated", "id", datetime(2024, 5, 6, tzinfo=UTC))
    columns = ragged("spike_times", [train / made.rate for train in made.trains.values()])
    columns += ragged("obs_intervals", observed) if observed else []
    file.units = Units(name="units", id=list(made.trains), columns=columns)
    for name in intervals:
        frame = made.bounded().rename(columns={"onset": "stimulus_time"})
        frame = frame.fillna(dict.fromkeys(frame.select_dtypes("str"), ""))
        columns = [
            VectorData(name=key, description="", data=values.tolist()) for key, values in frame.items()
        ]
        table = TimeIntervals(name=name, description="", columns=columns)
        setattr(file, name, table) if name == "trials" else file.add_time_intervals(table)
    return file


def save_nwb(file, folder):
    from pynwb import NWBHDF5IO

    with NWBHDF5IO(folder / "recording.nwb", "w") as io:
        io.write(file, cache_spec=False)
    (folder / "session.toml").write_text('[columns]\nonset = "stimulus_time"\n')
    return folder


def nwb(made, folder):
    return save_nwb(nwb_file(made), folder)


def phy(made, folder, dtype=np.uint64, shape=(-1, 1)):
    units, samples = made.flat()
    np.save(folder / "spike_times.npy", samples.astype(dtype).reshape(shape))
    np.save(folder / "spike_clusters.npy", units.astype(np.int32))
    (folder / "params.py").write_text(f"dat_path = 'C:\\Users\\x.bin'\nsample_rate = {made.rate}\n")
    save_table(made.bounded(), folder / "trials.csv")
    return folder


def alf(made, folder):
    units, samples = made.flat()
    np.save(folder / "spikes.times.npy", samples[:, None] / made.rate)
    np.save(folder / "spikes.clusters.npy", units[:, None].astype(np.uint32))
    np.save(folder / "clusters.depths.npy", 20.0 * np.arange(max(made.trains) + 1))
    np.save(folder / "trials.intervals.npy", made.bounded()[["start_time", "stop_time"]].to_numpy())
    np.save(folder / "trials.visualStim_times.npy", made.onsets[:, None])
    for name, values in made.labels.items():
        np.save(
            folder / f"trials.{name}.npy",
            values.fillna("").to_numpy(str) if values.dtype == "str" else values,
        )
    return folder


def _sites(made):
    """Each site's name, counts and facts, and the labels as MATLAB holds them."""
    labels = {
        name: values.fillna("").to_numpy(object) if values.dtype == "str" else values.to_numpy(float)
        for name, values in made.labels.items()
    }
    for unit, counts in zip(made.trains, made.counts().transpose(1, 0, 2), strict=True):
        yield f"{unit}_raster_data", counts, {"session_ID": 7, "alignment_event_time": 1 - FIRST_MS}, labels


def raster_mat(made, folder):
    from scipy.io import savemat

    for name, counts, info, labels in _sites(made):
        content = {"raster_data": counts.astype(np.uint8), "raster_labels": labels, "raster_site_info": info}
        savemat(folder / f"{name}.mat", content, do_compression=True)
    return folder


def raster_mat73(made, folder):
    """HDF5 behind MATLAB's header: arrays transposed, text as UTF-16 numbers, cells as references."""
    import h5py

    def put(group, name, value):
        if isinstance(value, dict):
            item, kind = group.create_group(name), "struct"
            for key, member in value.items():
                put(item, key, member)
        elif isinstance(value, str):
            codes = np.array([ord(letter) for letter in value], np.uint16)[:, None]
            item, kind = group.create_dataset(name, data=codes if value else np.zeros(2, np.uint64)), "char"
            item.attrs.update({"MATLAB_int_decode": 2} if value else {"MATLAB_empty": 1})
        elif np.asarray(value).dtype == object:
            store = group.file.require_group("#refs#")
            cells = [[put(store, f"{name}{index}", cell).ref] for index, cell in enumerate(value)]
            item, kind = group.create_dataset(name, data=cells, dtype=h5py.ref_dtype), "cell"
        else:
            item, kind = group.create_dataset(name, data=np.atleast_2d(value).astype(float).T), "double"
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        return item

    for name, counts, info, labels in _sites(made):
        with h5py.File(folder / f"{name}.mat", "w", userblock_size=512) as file:
            for key, value in {
                "raster_data": counts,
                "raster_labels": labels,
                "raster_site_info": info,
            }.items():
                put(file, key, value)
        with (folder / f"{name}.mat").open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return folder


def raster_csv(made, folder):
    names = [f"time.{ms}_{ms + 20}" for ms in range(FIRST_MS, LAST_MS, 20)]
    about = made.labels.add_prefix("labels.").assign(**{"site_info.session_ID": 7}).reset_index(drop=True)
    for unit, counts in zip(made.trains, made.counts(bin_ms=20).transpose(1, 0, 2), strict=True):
        save_table(about.join(pd.DataFrame(counts, columns=names)), folder / f"{unit}_raster_data.csv")
    return folder


def arrays(made, folder):
    return memory.from_spikes(
        made.bounded(), {unit: train / made.rate for unit, train in made.trains.items()}
    )


def _whole_span(made):
    seconds = np.r_[made.flat()[1] / made.rate, made.onsets]
    return np.nanmin(seconds) - 2, np.nanmax(seconds) + 2


def pynapple(made, folder):
    import pynapple as nap

    trains = {unit: nap.Ts(np.sort(train) / made.rate) for unit, train in made.trains.items()}
    return memory.from_pynapple(made.bounded(), nap.TsGroup(trains, nap.IntervalSet(*_whole_span(made))))


def neo(made, folder):
    import neo

    start_ms, stop_ms = 1000 * np.array(_whole_span(made))
    trains = [
        neo.SpikeTrain(train / made.rate * 1000, stop_ms, "ms", t_start=start_ms, name=str(unit))
        for unit, train in made.trains.items()
    ]
    return memory.from_neo(made.bounded(), trains)


TABLES = {suffix: partial(tables, suffix=f".{suffix}") for suffix in ("csv", "tsv.gz", "parquet", "xlsx")}
ONE_CLOCK = {**TABLES, "kilosort4": partial(phy, dtype=np.int64, shape=-1)}
ONE_CLOCK |= {write.__name__: write for write in (nwb, phy, alf, arrays, pynapple, neo)}
CUT = {write.__name__: write for write in (trial_clocks, binned, raster_mat, raster_mat73, raster_csv)}
EVERY = ONE_CLOCK | CUT


def load(data):
    return open_data(data).load()


def counts_of(data, first_ms=FIRST_MS, last_ms=LAST_MS, bin_ms=20):
    """[trial, unit, bin], by the way that every analysis takes."""
    from spikelens.analysis.features.selection import select
    from spikelens.analysis.features.windows import Windows

    return select(load(data)).recorded_over(first_ms, last_ms).counts(Windows.bins(first_ms, last_ms, bin_ms))


def scores_of(data, **fields):
    request = {"analysis": "timecourse", "label": "side", "classifier": "prototype", "permutations": 0}
    request |= {"start_ms": 0, "stop_ms": 400, "window_ms": 200, "step_ms": 100}
    return spikelens.run({**request, "data": data, **fields}, cache=False)
