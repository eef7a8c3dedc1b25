"""The windows in which a decoder counts spikes: the bins of one range, or a sliding window."""

from typing import Any

from pydantic import BaseModel

from ...features.smoothing import Kernel, Smoothing
from ..params import DURATIONS_MS, param
from .rates import width_param
from .trials import StopEventFields

_DURATION: dict[str, Any] = {"unit": "ms", "ge": 0.1, "le": 86_400_000, "slider": DURATIONS_MS}


def shown_window_param() -> Any:
    return param(
        None,
        "Shown window",
        "Where the window ends whose predictions are shown; the best one by default.",
        unit="ms",
        display=True,
        place="hidden",
    )


class BinFields(StopEventFields):
    """One decoding of the whole range."""

    bin_ms: float | None = param(
        None,
        "Bin",
        "Each unit gives one feature a bin; by default the whole range is one bin.",
        empty="one bin",
        **_DURATION,
    )


class SlidingFields(BaseModel, defer_build=True):
    """One decoding for each position of a window that slides over the range."""

    window_ms: float | None = param(None, "Window length", "How long each window is.", **_DURATION)
    step_ms: float | None = param(None, "Step", "From one window's start to the next.", **_DURATION)
    smoothing: Smoothing = param(
        "none",
        "Smoothing",
        "Spreads each spike before counting. The stated edges of a window include the kernel's reach.",
        place="folded",
    )
    smoothing_ms: float = width_param(50.0, slider=DURATIONS_MS, place="folded")
    history: int = param(
        0, "Preceding windows", "So many earlier windows give features too.", ge=0, le=20, place="folded"
    )
    trial_number: bool = param(
        False, "Trial number as a feature", "Lets the classifier allow for drift.", place="folded"
    )

    @property
    def smoothing_kernel(self) -> Kernel:
        return Kernel(self.smoothing, self.smoothing_ms)
