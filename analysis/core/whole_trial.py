"""Requests that look at the whole trial, whatever its label."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from ..data.session import Session
from ..errors import InputError
from ..features.defaults import default_range_ms, round_duration_ms
from ..features.epochs import whole_trial_stop_ms
from ..features.normalisation import Normalisation
from ..features.smoothing import Smoothing
from .context import Context
from .params import param
from .rates import RatesRequest, bin_param, smoothing_param, width_param
from .trials import TrialRequest

_NORMALISED = {
    "none": "",
    "baseline": ", and divided by each unit's baseline",
    "change": ", and divided by each unit's baseline, minus 1",
    "zscore": ", and z-scored over time",
    "peak": ", and divided by each unit's peak",
}


def require_order(session: Session) -> None:
    if not session.ordered:
        raise InputError(
            f"data: the order of the trials of {session.name} is unknown, so it has no drift to measure. "
            "Choose a session whose trials are in recorded order."
        )


class WholeTrialRequest(TrialRequest):
    label_use: ClassVar[Literal["classes", "none"]] = "none"

    def resolve(self, context: Context) -> Self:
        request, session = super().resolve(context), context.session
        if self.stop_ms is None and request.stop_ms == default_range_ms(session, request.align)[1]:
            return request.replace(stop_ms=whole_trial_stop_ms(session, request.align))
        return request


class SmoothedRequest(WholeTrialRequest, RatesRequest):
    smoothing: Smoothing = smoothing_param("gaussian")
    smoothing_ms: float = width_param(50)
    normalisation: Normalisation = param(
        "baseline", "Normalisation", "Divide by the pre-stimulus rate; `change` also subtracts 1."
    )
    bin_ms: float | None = bin_param("The spacing of the samples.", place="folded")

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        about_ms = max(request.span_ms / 600, min(10, request.span_ms / 50))
        return request.filled(bin_ms=round_duration_ms(context.session, about_ms))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{super().methods_text(facts)} Rates were computed in {self.bin_ms:g} ms bins with "
            f"{self.kernel}{_NORMALISED[self.normalisation]}."
        )
