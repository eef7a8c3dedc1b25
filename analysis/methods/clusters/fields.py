"""The fields that group units by their activity, their defaults and their description."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from ...core.context import Context
from ...core.fields.rates import TraceFields
from ...core.fields.trials import TrialFields
from ...core.params import param
from ...core.request import Request
from ...core.trials import choose_trials, describe_trials
from ...core.whole_trial import describe_traces, resolve_whole_trial, trace_bin_ms
from ...features.filters import Value
from ...features.windows import Windows
from .hierarchy import Linkage

AnyClustering = TypeVar("AnyClustering", bound="ClusteringRequest")
# Two units name the lowest branch that holds both. Unlike a node's number, this stays valid in another tree.
Branch = tuple[Value, Value]


class ClusteringRequest(TraceFields, TrialFields, Request):
    """What every clustering needs: the distance between units, the linkage, and where the tree is cut."""

    clusters: int | None = param(
        None,
        "Clusters",
        "How many clusters the tree is cut into.",
        ge=1,
        le=10_000,
        slider=(2, 3, 4, 5, 6, 7, 8, 10, 12),
        when={"branches": (None,), "cut": (None,)},
    )
    cut: float | None = param(
        None,
        "Cut at distance",
        "Cuts the tree at this height, in place of a number of clusters.",
        ge=0,
        empty="none",
        when={"branches": (None,)},
        place="folded",
    )
    smallest: int | None = param(
        None,
        "Smallest cluster",
        "Units in smaller branches are outliers. By default 1, or a hundredth of the units if that is more.",
        ge=1,
        le=10_000,
        slider=(1, 2, 3, 5, 10, 20, 50),
        when={"branches": (None,)},
        place="folded",
    )
    branches: Annotated[tuple[Branch, ...], Field(min_length=1, max_length=100)] | None = param(
        None,
        "Branches",
        "Clusters chosen by hand, in place of a cut: each is the lowest branch that holds two given units.",
        filters="units",
        place="hidden",
    )
    distance: Literal["cosine", "correlation", "euclidean", "van_rossum"] = param(
        "cosine", "Distance", "Between mean rates over time; van Rossum compares spikes, trial by trial."
    )
    tau_ms: float = param(
        200,
        "Time constant",
        "How far apart two spikes can be and still count as alike.",
        unit="ms",
        ge=0.1,
        le=10_000,
        slider=(2, 5, 10, 25, 50, 100, 200, 500),
        when={"distance": ("van_rossum",)},
    )
    linkage: Linkage = param(
        "average", "Linkage", "Two clusters are as far apart as their mean, farthest or nearest pair."
    )
    held_out: bool = param(
        True,
        "Show held-out trials",
        "Draws the tree of half of the trials beside the other half, where noise cannot pass for a type.",
        place="folded",
    )

    @property
    def bins(self) -> Windows:
        assert self.bin_ms is not None, "resolve the request first"
        return Windows.bins(*self.range_ms, self.bin_ms)


def resolve_clustering(request: AnyClustering, context: Context) -> AnyClustering:
    """The Request with its range, its bin, and the number and least size of its clusters filled in."""
    request = resolve_whole_trial(request, context.session)
    units = estimate_unit_count(request, context)
    return request.filled(
        bin_ms=trace_bin_ms(request, context.session),
        clusters=min(6, max(2, round(units**0.5))),
        smallest=max(1, units // 100),
    )


def estimate_unit_count(fields: TrialFields, context: Context) -> int:
    """How many units are clustered. For a study it is estimated from the first session, to read no other."""
    sessions = len(context.study.sources)
    if sessions == 1:
        return len(choose_trials(fields, context.session).units)
    if isinstance(fields.units, tuple):
        return len(fields.units)
    return len(context.session.units) * sessions


def describe_clustering(request: ClusteringRequest, facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the trials, the rates, the distance and the cut."""
    distance = {
        "van_rossum": f"the single-trial van Rossum distance (time constant {request.tau_ms:g} ms)",
        "euclidean": "the Euclidean distance between their trial-averaged rates",
    }.get(request.distance, f"the {request.distance} distance between their trial-averaged rates")
    how = "chosen by hand from" if request.branches else "cut from"
    return (
        f"{describe_trials(request, facts)} {describe_traces(request)} Units were clustered by {distance} "
        f"with {request.linkage} linkage, and {facts['clusters']} clusters were {how} the tree."
    )
