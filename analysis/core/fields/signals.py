"""The fields that choose what is read: spikes, field potentials or both."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, Field

from ...features.lfp import lfp_of
from ...features.spectra import Band
from ..context import Context
from ..params import Values, param

_AS_LIST = get_args(Values)[1:]
Bands = Annotated[tuple[Band, ...], Field(max_length=50), *_AS_LIST]
Channels = Annotated[tuple[Annotated[int, Field(ge=0)], ...], *_AS_LIST]
WITH_LFP: dict[str, Any] = {"when": {"features": ["fourier", "bands", "both"]}, "empty": "all"}


def channel_options(request: Any, context: Context) -> list[int]:
    return list(range(lfp_of(context.session).channel_count))


class SignalFields(BaseModel, defer_build=True):
    """The signal that gives a decoder its features."""

    features: Literal["spikes", "fourier", "bands", "both"] | None = param(
        None,
        "Features",
        "Spike counts; the LFP's Fourier coefficients; their means in bands; or both spikes and bands. "
        "Spikes by default; for a session that has none, fourier, or bands if its LFP is large.",
    )
    bands: Bands | None = param(
        None,
        "Bands",
        "The LFP's bands to keep: DC, delta (1–4 Hz), theta (4–8), alpha (8–13), beta (13–30), gamma30 to "
        "gamma90 (10 Hz each) and high (from 100).",
        **WITH_LFP,
    )
    channels: Channels | None = param(
        None,
        "LFP channels",
        "The LFP's channels to keep, numbered from 0.",
        options=channel_options,
        place="folded",
        **WITH_LFP,
    )

    @property
    def reads_spikes(self) -> bool:
        return self.features in (None, "spikes", "both")

    @property
    def reads_lfp(self) -> bool:
        return self.features not in (None, "spikes")
