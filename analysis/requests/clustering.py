"""The fields that group units by their activity."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from spikelens.analysis.features.filters import Value
from spikelens.analysis.models.hierarchy import Linkage
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.fields import param
from spikelens.analysis.requests.whole_trial import SmoothedRequest

# A branch is named by two units, as the lowest that holds both. That keeps a meaning when the tree changes.
Branch = tuple[Value, Value]


class ClusteringRequest(SmoothedRequest):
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

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        units = len(request.choose(context.session).units)
        return request.filled(clusters=min(6, max(2, round(units**0.5))), smallest=max(1, units // 100))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        distance = {
            "van_rossum": f"the single-trial van Rossum distance (time constant {self.tau_ms:g} ms)",
            "euclidean": "the Euclidean distance between their trial-averaged rates",
        }.get(self.distance, f"the {self.distance} distance between their trial-averaged rates")
        how = "chosen by hand from" if self.branches else "cut from"
        return (
            f"{super().methods_text(facts)} Units were clustered by {distance} with {self.linkage} linkage, "
            f"and {facts['clusters']} clusters were {how} the tree."
        )
