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
from ...features.normalisation import Normalisation
from ...features.windows import Windows
from ...text import counted
from ...wording.literature import cite
from ...wording.options import written
from .hierarchy import Linkage
from .profiles import FALSE_DISCOVERY_RATE

AnyClustering = TypeVar("AnyClustering", bound="ClusteringRequest")
# Two units name the lowest branch that holds both. Unlike a node's number, this stays valid in another tree.
Branch = tuple[Value, Value]


class ClusteringRequest(TraceFields, TrialFields, Request):
    """What every clustering needs: the distance between units, the linkage, and where the tree is cut."""

    preset: Literal["none", "thesis"] = param(
        "none",
        "Preset",
        "The defaults of Martšenko (2014): all units, rates over baseline, cosine distance, average linkage.",
        resets=("normalisation", "distance", "linkage", "responsive_only", "cut", "branches"),
    )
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
    responsive_only: bool | None = param(
        None, "Responsive units only", "Sets aside units whose time course does not repeat between trials."
    )
    normalisation: Normalisation | None = param(
        None,
        "Normalisation",
        "By default z-scores for the Euclidean distance, and else the rate divided by the pre-stimulus rate.",
    )
    distance: Literal["euclidean", "cosine", "correlation", "van_rossum"] | None = param(
        None,
        "Distance",
        "Between mean rates over time, Euclidean by default; van Rossum compares spikes, trial by trial.",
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
    linkage: Linkage | None = param(
        None,
        "Linkage",
        "Ward's, the default for the Euclidean distance, merges the clusters that add least variance. The "
        "others compare their mean, farthest or nearest pair.",
    )
    held_out: bool = param(
        False,
        "Show held-out trials",
        "Clusters half of the trials, and draws the tree beside the other half.",
        place="folded",
    )

    @property
    def scale(self) -> Normalisation:
        assert self.normalisation is not None, "resolve the request first"
        return self.normalisation

    @property
    def bins(self) -> Windows:
        assert self.bin_ms is not None, "resolve the request first"
        return Windows.bins(*self.range_ms, self.bin_ms)


def resolve_clustering(request: AnyClustering, context: Context) -> AnyClustering:
    """The Request with its range, bin and method, and its clusters' number and least size, filled in."""
    request = resolve_whole_trial(request, context.session)
    units = estimate_unit_count(request, context)
    is_thesis = request.preset == "thesis"
    request = request.filled(distance="cosine" if is_thesis else "euclidean", responsive_only=not is_thesis)
    is_ward = not is_thesis and request.distance == "euclidean"
    return request.filled(
        normalisation="zscore" if is_ward else "baseline",
        linkage="ward" if is_ward else "average",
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
    sentences = [describe_trials(request, facts), describe_traces(request, request.scale)]
    if request.preset == "thesis":
        sentences.append(
            f"The clustering follows that of a short-term memory study {cite('Martšenko, 2014')}."
        )
    if facts["unresponsive"] is not None:
        sentences.append(
            "A unit counted as responsive if its time course repeated between groups of trials, by a "
            f"sign-flip test at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%} "
            f"{cite('Benjamini and Hochberg, 1995')}. "
            f"This set aside {counted(facts['unresponsive'], 'unit')}."
        )
    if facts["silent"]:
        sentences.append(f"We excluded {counted(facts['silent'], 'unit')} with no spike in the range.")
    if not facts["clusters"]:
        return " ".join([*sentences, "Too few units were left to cluster."])
    distance = f"the {written(request.distance)} distance between their trial-averaged rates"
    if request.distance == "van_rossum":
        distance = f"a single-trial spike distance with a time constant of {request.tau_ms:g} ms"
        distance += f" {cite('van Rossum, 2001')}"
    linkage = (
        f"Ward's linkage {cite('Ward, 1963')}" if request.linkage == "ward" else f"{request.linkage} linkage"
    )
    trials = " on half of the trials" if facts["held_out"] else ""
    clusters = counted(facts["clusters"], "cluster")
    cut = f"{clusters} were chosen by hand" if facts["cut"] is None else f"the tree was cut into {clusters}"
    sentences.append(f"Units were clustered{trials} by {distance} with {linkage}, and {cut}.")
    if facts["outliers"]:
        sentences.append(f"The clusters leave out {counted(facts['outliers'], 'outlying unit')}.")
    return " ".join(sentences)
