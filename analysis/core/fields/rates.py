"""The fields of mean rates over time: their bins and their smoothing."""

from typing import Any

from pydantic import BaseModel

from ...features.smoothing import Kernel, Smoothing
from ..params import DURATIONS_MS, param


def bin_param(help: str = "The width of each bin.", **picker: Any) -> Any:
    return param(None, "Bin", help, unit="ms", gt=0, le=1e7, **{"slider": DURATIONS_MS, **picker})


def smoothing_param(default: Smoothing) -> Any:
    return param(
        default, "Smoothing", "Spreads each spike: both ways, or only forwards in time (exponential)."
    )


def width_param(default_ms: float, **picker: Any) -> Any:
    return param(
        default_ms,
        "Kernel width",
        "A Gaussian's full width at half maximum, or an exponential's time constant.",
        unit="ms",
        ge=0,
        le=10_000,
        when={"smoothing": ("gaussian", "exponential")},
        **{"slider": (5, 10, 20, 25, 30, 50, 100, 200, 500), **picker},
    )


class SmoothingFields(BaseModel, defer_build=True):
    """The kernel that spreads each spike over time; none by default."""

    smoothing: Smoothing = smoothing_param("none")
    smoothing_ms: float = width_param(30)

    @property
    def kernel(self) -> Kernel:
        return Kernel(self.smoothing, self.smoothing_ms)


class TraceFields(SmoothingFields):
    """Smooth rates over the whole trial."""

    bin_ms: float | None = bin_param("The spacing of the samples.", place="folded")
    smoothing: Smoothing = smoothing_param("gaussian")
    smoothing_ms: float = width_param(50)
