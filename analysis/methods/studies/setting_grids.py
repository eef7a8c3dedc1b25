"""The grids of smoothing and classifiers that reaction times are decoded with."""

from typing import Any, Literal

from ...features.smoothing import Kernel
from ...text import joined
from .sweep_grids import settings_of

Grid = Literal["quick", "wide", "paper"]

_COSTS = [0.01, 0.1, 1, 10, 100]
_GAMMAS = [0.005, 0.5, 50]  # 1 / 2σ² for σ of 10, 1 and 0.1
# On classes that overlap, a linear SVM with C of 1 or more costs more than all other settings together.
_LINEAR_COSTS = {"quick": _COSTS[:1], "wide": _COSTS[:2], "paper": _COSTS}


def kernels_of(grid: Grid) -> list[Kernel]:
    taus_ms, widths_ms = ([25], [100]) if grid == "quick" else ([5, 25, 50], [10, 50, 100])
    causal = [Kernel("exponential", tau_ms) for tau_ms in taus_ms]
    return [Kernel(), *causal, *(Kernel("gaussian", width_ms) for width_ms in widths_ms)]


def grids_of(grid: Grid, regress: bool) -> list[dict[str, list[Any]]]:
    """The grid as a sweep's `grid_of`, the cheapest classifiers first."""
    whole = grid != "quick"
    rbf: dict[str, list[Any]] = {"kernel": ["rbf"], "gamma": _GAMMAS if whole else _GAMMAS[:1]}
    rbf["C"] = _COSTS if whole else [1]
    families: list[dict[str, list[Any]]] = [
        {"classifier": ["knn"], "k": [10, 3]},
        {"classifier": ["svm"], **rbf},
    ]
    for cost in _LINEAR_COSTS[grid]:
        families.append({"classifier": ["svm"], "kernel": ["linear"], "C": [cost]})
    if regress:
        ridge: dict[str, list[Any]] = {"classifier": ["ridge"], "shrinkage": _COSTS if whole else [0.1, 10]}
        families = [ridge, {"classifier": ["svr"], **rbf}]
    return [
        {"smoothing": [kernel.shape], "smoothing_ms": [kernel.width_ms], **family}
        for family in families
        for kernel in kernels_of(grid)
    ]


def describe_grid(grid: Grid, regress: bool) -> str:
    """Every smoothing and decoder, with the values of its settings, for a paper's methods."""
    values: dict[str, dict[str, None]] = {}
    for setting in settings_of(grids_of(grid, regress)):
        for choice, value in describe_setting(setting).items():
            values.setdefault(choice, {})[value] = None
    kernels = joined(kernel for kernel in kernels_of(grid) if kernel)
    decoders = joined(values.pop("Decoder"))
    own = "; ".join(f"{choice} {joined(tried)}" for choice, tried in values.items() if choice != "Smoothing")
    return f"Spikes were left unsmoothed, or smoothed with {kernels}. The decoders were {decoders} ({own})."


def describe_setting(setting: dict[str, Any]) -> dict[str, str]:
    """A setting's value of each choice that applies to it, in the words of a table."""
    shape, width_ms = setting["smoothing"], setting["smoothing_ms"]
    names = {"knn": "k-NN", "svm": "SVM", "svr": "SVR", "ridge": "Ridge"}
    family = {"linear": "Linear ", "rbf": "RBF "}.get(setting.get("kernel", ""), "")
    family += names[setting["classifier"]]
    choices = {
        "Smoothing": "None" if shape == "none" else f"{shape.title()} {width_ms:g} ms",
        "Decoder": family,
    }
    if "gamma" in setting:
        choices[f"σ of {family}"] = f"{(2 * setting['gamma']) ** -0.5:g}"
    own = (name for name in ("k", "C", "shrinkage") if name in setting)
    return choices | {f"{name} of {family}": f"{setting[name]:g}" for name in own}
