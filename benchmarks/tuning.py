"""Gaussian fits of tuning curves, beside a loop of SciPy's `curve_fit`."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import curve_fit
from timing import Comparison, report, seconds

from spikelens.analysis.methods.tuning.curves import fit_curves
from spikelens.analysis.methods.tuning.gaussian import gaussian

CURVES = 1000


def noisy_curves(x: np.ndarray, seconds_per_stimulus: float, rng: np.random.Generator) -> np.ndarray:
    planted = rng.uniform([5, x[0], 0.05 * np.ptp(x), 1], [60, x[-1], 0.3 * np.ptp(x), 20], (CURVES, 4))
    return rng.poisson(gaussian(planted, x) * seconds_per_stimulus) / seconds_per_stimulus


def curve_fit_loop(x: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Each curve's R², from a start at its highest point; 0 where the fit gives up."""

    def model(x: np.ndarray, a: float, b: float, c: float, d: float) -> np.ndarray:
        return a * np.exp(-(((x - b) / c) ** 2)) + d

    r2 = np.zeros(len(curves))
    for index, y in enumerate(curves):
        try:
            with warnings.catch_warnings(action="ignore"):
                found = curve_fit(model, x, y, [np.ptp(y), x[y.argmax()], np.ptp(x) / 6, y.min()])[0]
        except RuntimeError:
            continue
        r2[index] = 1 - np.mean((y - model(x, *found)) ** 2) / y.var()
    return r2


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    for stimuli, seconds_per_stimulus in ((9, 10), (22, 2), (60, 1)):
        x = np.linspace(0, 7, stimuli)
        curves = noisy_curves(x, seconds_per_stimulus, rng)
        ours, peer = partial(fit_curves, x, curves), partial(curve_fit_loop, x, curves)
        our_r2, peer_r2 = ours()[1], peer()
        as_good = np.mean(our_r2 >= peer_r2 - 0.01)
        yield Comparison(
            f"{CURVES:,} tuning curves of {stimuli} stimuli (mean R² {our_r2.mean():.3f} against "
            f"{peer_r2.mean():.3f}; {as_good:.1%} within 0.01 or better)",
            "a `curve_fit` loop",
            seconds(ours),
            seconds(peer, repeats=2, warm_up=False),
            goal=5,
        )


if __name__ == "__main__":
    report(comparisons())
