"""A simulated session of any size, with the columns that every analysis needs."""

import numpy as np
import pandas as pd

import spikelens
from spikelens.analysis.data.simulate.spiking import poisson_train


def made_up_tables(trials, units, seed, classes=2):
    rng = np.random.default_rng(seed)
    kind, level = rng.permutation(np.arange(trials) % classes), rng.permutation(np.arange(trials) % 9)
    correct = rng.random(trials) < 0.85
    table = pd.DataFrame(
        {
            "onset": 3 + 1.3 * np.arange(trials),
            "offset_time": 3.3 + 1.3 * np.arange(trials) + np.arange(trials) % 3 / 10,
            "stimulus": np.char.add("s", kind.astype(str)),
            "level": 10 * level,
            "response": np.char.add("s", np.where(correct, kind, (kind + 1) % classes).astype(str)),
            "correct": correct,
            "reaction_ms": rng.gamma(9, 50, trials).round(),
            "context": np.where(np.arange(trials) < trials / 2, "passive", "behaving"),
        }
    )
    edges_s, trains = np.array([-0.3, 0.04, 0.25, 1.0]), []
    for unit in range(units):
        rates_hz = np.full((trials, 3), rng.lognormal(2, 0.6))
        rates_hz[:, 1] *= 1 + 0.5 * (kind == unit % classes) + 2 * np.exp(-(((level - unit % 9) / 2) ** 2))
        trains.append(
            pd.DataFrame(
                {"unit": unit, "time": poisson_train(rates_hz, table.onset.to_numpy(), edges_s, rng)}
            )
        )
    areas = pd.DataFrame({"unit": range(units), "area": rng.choice(["A", "B", "C"], units)})
    return table, pd.concat(trains), areas


def made_up_session(trials, units, seed):
    table, spikes, _ = made_up_tables(trials, units, seed)
    return spikelens.from_spikes(table, spikes)


def write_made_up(folder, trials, units, seed, classes=2):
    folder.mkdir()
    for name, table in zip(
        ("trials", "spikes", "units"), made_up_tables(trials, units, seed, classes), strict=True
    ):
        table.to_parquet(folder / f"{name}.parquet", index=False)
    lfp = np.random.default_rng(seed).normal(size=(int(500 * (5 + 1.3 * trials)), 4)).astype(np.float32)
    np.savez(folder / "lfp.npz", data=lfp, rate=500.0, start=0.0)
    (folder / "session.toml").write_text('subject = "m"\ndate = "2026-01-05"\nsimulated = true\n')
    return folder


class RepeatedNoise:
    """A signal that is read in slices, like one on disk."""

    def __init__(self, samples, channels):
        self.shape = samples, channels
        self._noise = np.random.default_rng(0).standard_normal((100_003, channels), np.float32)

    def __getitem__(self, rows):
        return self._noise.take(np.arange(*rows.indices(self.shape[0])), axis=0, mode="wrap")


def long_lfp(trials=2000, channels=384, rate_hz=2500, seconds=3 * 3600):
    table = made_up_tables(trials, 1, 0)[0].assign(onset=np.linspace(3, seconds - 3, trials))
    lfp = spikelens.Lfp(RepeatedNoise(seconds * rate_hz, channels), rate_hz, stamp="simulated")
    return spikelens.from_spikes(table, None, lfp=lfp)
