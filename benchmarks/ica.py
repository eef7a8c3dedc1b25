"""Independent components of the simulated MT pair's 15 conditions, beside scikit-learn's FastICA."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.decomposition import FastICA
from timing import Comparison, report, seconds

import spikelens
from spikelens.analysis.methods.ica.components import demix


def fast_ica_loop(conditions: np.ndarray) -> None:
    with warnings.catch_warnings(action="ignore"):
        for curves in conditions:
            FastICA(random_state=0).fit(curves.T)


def potts_loop(conditions: np.ndarray) -> None:
    for curves in conditions:
        demix(curves)


def comparisons() -> Iterator[Comparison]:
    for bin_ms in (10, 1):
        request = {"analysis": "ica", "data": "demo-mt", "bin_ms": bin_ms}
        analysis = partial(spikelens.run, request, cache=False)
        conditions = analysis().tables["curves"]["rate_hz"].to_numpy().reshape(15, 2, -1)
        peer_s, size = (
            seconds(partial(fast_ica_loop, conditions)),
            f"15 conditions of {conditions.shape[2]:,} bins",
        )
        ours_s = seconds(partial(potts_loop, conditions))
        yield Comparison(f"PottsICA, {size}", "`FastICA` on the same curves", ours_s, peer_s, 10, within=True)
        work = f"The whole `ica` analysis, {size}, with binning, splines and 19 surrogates each"
        yield Comparison(work, "those 15 `FastICA` fits alone", seconds(analysis), peer_s, 10, within=True)


if __name__ == "__main__":
    report(comparisons())
