"""From files to the first PSTH, against loading and counting with pynapple; and listing a large study.

Every run is a new process, which has imported its libraries and used them once on a tiny session.
"""

import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Comparison, report

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

UNITS, TRIALS, SPIKES = 1000, 1000, 20_000_000
RATE, SPACING_S, LENGTH_MS, BIN_MS = 30_000, 3, 1000, 20
SESSIONS = 500
MOST_MB = 1500


def write(folder: Path, units: int, trials: int, spikes: int) -> None:
    import writers

    rng = np.random.default_rng(0)
    # Half a sample off, so that no spike lies on an edge, where the two differ in rounding.
    onsets = 1 + SPACING_S * np.arange(trials) + 0.5 / RATE
    trains = np.sort(rng.integers(0, (trials + 1) * SPACING_S * RATE, (units, spikes // units)))
    made = writers.Recording(pd.DataFrame({"onset": onsets}), dict(enumerate(trains)), RATE)
    for name in ("nwb", "phy"):
        (folder / name).mkdir(parents=True)
        writers.EVERY[name](made, folder / name)
    by_time = np.argsort(trains.ravel(), kind="stable")  # as a sorter leaves them
    for name in ("spike_times.npy", "spike_clusters.npy"):
        np.save(folder / "phy" / name, np.load(folder / "phy" / name)[by_time])


def ours(folder: Path) -> float:
    import spikelens

    request = {"analysis": "psth", "data": folder, "start_ms": 0, "stop_ms": LENGTH_MS, "bin_ms": BIN_MS}
    return float(spikelens.run(request).table["rate_hz"].mean())


def peer(folder: Path) -> float:
    """pynapple's Phy loader needs an NWB file made beforehand, so there it groups the two arrays."""
    import pynapple as nap

    if folder.name == "nwb":
        file = nap.load_file(folder / "recording.nwb")
        group, onsets = file["units"], file["trials"].metadata["stimulus_time"].to_numpy()
    else:
        seconds = np.load(folder / "spike_times.npy").ravel() / RATE
        group = nap.Tsd(seconds, np.load(folder / "spike_clusters.npy")).to_tsgroup()
        onsets = pd.read_csv(folder / "trials.csv")["onset"].to_numpy()
    counts = group.trial_count(nap.IntervalSet(onsets, onsets + LENGTH_MS / 1000), BIN_MS / 1000)
    return float(counts.mean(axis=1).mean()) * 1000 / BIN_MS


def measure(work: Callable[[Path], float], tiny: Path, large: Path) -> tuple[float, float, float]:
    """Seconds, the mean rate, and the process's peak in MB."""
    import resource

    with tempfile.TemporaryDirectory() as cache:
        os.environ["SPIKELENS_CACHE_DIR"] = cache
        work(tiny)
        start = time.perf_counter()
        rate_hz = work(large)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, rate_hz, peak / (1e6 if sys.platform == "darwin" else 1e3)


def apart(function: Callable, *arguments: object) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def listing(folder: Path, session: Path) -> Comparison:
    from spikelens.analysis.data.readers import open_path

    for number in range(SESSIONS):
        shutil.copytree(session, folder / f"day{number}", copy_function=os.link)
    start = time.perf_counter()
    sources = open_path(folder).sources
    listed = time.perf_counter()
    sources[0].read()
    assert len(sources) == SESSIONS
    work = f"Listing {SESSIONS} sessions of 20 million spikes"
    return Comparison(
        work, "reading one of them", listed - start, time.perf_counter() - listed, 1, within=True
    )


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        tiny, large = Path(name) / "tiny", Path(name) / "large"
        apart(write, tiny, 3, 10, 3000)
        apart(write, large, UNITS, TRIALS, SPIKES)
        for kind, title in (("nwb", "NWB"), ("phy", "Phy")):
            ours_s, rate_hz, peak_mb = apart(measure, ours, tiny / kind, large / kind)
            peer_s, peer_rate_hz, _ = apart(measure, peer, tiny / kind, large / kind)
            assert np.isclose(rate_hz, peer_rate_hz, rtol=1e-5) and peak_mb < MOST_MB, (rate_hz, peak_mb)
            work = f"{title}, 20 million spikes, to the first PSTH (peak {peak_mb:,.0f} MB)"
            yield Comparison(work, "pynapple, loading and counting", ours_s, peer_s, 2)
        yield listing(Path(name) / "study", large / "phy")


if __name__ == "__main__":
    report(comparisons())
