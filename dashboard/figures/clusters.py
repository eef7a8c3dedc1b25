"""The dendrogram beside its heatmap, and a summary of each cluster."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from spikelens.analysis.features.normalisation import NEUTRAL, SCALE_NAMES
from spikelens.analysis.methods.clusters import Clusters, find_branch
from spikelens.analysis.models.hierarchy import Tree
from spikelens.analysis.requests.clustering import ClusteringRequest
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text, counted, listing
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.drift import FALLING, RISING
from spikelens.dashboard.figures.panel import Link, Panel, words
from spikelens.dashboard.figures.plot import Axes, Plot
from spikelens.dashboard.figures.rates import rate_colours
from spikelens.dashboard.figures.tree import MANY_LEAVES, MOST_BANDS, cluster_colour, draw_tree

_MOST_PANELS = 12
_STABLE = 0.75  # mean Jaccard index


@dataclass(frozen=True)
class Dendrogram:
    """A Result's tree, and its leaves as rows of the main table. `drawn` is a leaf's cluster in this tree."""

    tree: Tree
    leaves: pd.DataFrame

    @classmethod
    def of(cls, result: Result[Clusters]) -> "Dendrogram":
        tree = Tree(*(result.arrays[field.name] for field in fields(Tree)))
        return cls(
            tree, result.table[result.table["status"] != "silent"].assign(drawn=result.arrays["drawn"])
        )

    @property
    def order(self) -> np.ndarray:
        return np.argsort(self.tree.positions)

    @property
    def sizes(self) -> pd.Series:
        """The units of each drawn cluster."""
        return self.leaves["drawn"].value_counts().drop(0, errors="ignore").sort_index()

    def name(self, node: int) -> list[Any]:
        """The branch's first and last unit, which name it in a Request."""
        first = self.tree.first[node]
        return list(self.leaves["unit"].iloc[self.order[[first, first + self.tree.size[node] - 1]]].tolist())


def same_clusters(request: ClusteringRequest) -> dict[str, Any]:
    """The fields that give these clusters on another page."""
    return {
        name: value for name, value in request.parameters().items() if name in ClusteringRequest.model_fields
    }


def dendrogram(result: Result[Clusters]) -> Panel:
    request, shown = result.request, Dendrogram.of(result)
    tree, leaves = shown.tree, shown.leaves.iloc[shown.order]
    clusters = leaves["drawn"].to_numpy()
    drifts = "slope_hz_per_trial" in leaves
    plot = Plot(1, 2 + drifts, widths=[0.27, 0.7, 0.03][: 2 + drifts], gaps=(0.006, 0), share_y=True)
    selected = request.branch and find_branch(tree, shown.leaves["unit"].to_numpy(), request.branch)
    draw_tree(plot[0, 0], tree, clusters, result.facts["cut"], selected)
    plot[0, 0].x_axis(f"{words(request.distance).replace('rossum', 'Rossum')} distance (√ axis)")

    activity, bins = result.arrays["activity"][shown.order], request.bins
    colours = rate_colours(activity, request.normalisation)
    hover = "%{x} ms: %{z}<extra></extra>"
    plot[0, 1].heatmap(
        activity, (bins.start_ms + bins.stop_ms) / 2, meta="unit", hovertemplate=hover, **colours
    )
    plot[0, 1].time_axis(result, range=list(request.range_ms))
    borders = np.flatnonzero(np.diff(clusters)) + 0.5
    if len(borders) <= MOST_BANDS:
        across = np.tile([*request.range_ms, np.nan], len(borders))
        plot[0, 1].line(across, np.repeat(borders, 3), colour="#1F2533", width=1, hoverinfo="skip")
    if drifts:
        _draw_drift(plot[0, 2], leaves)
    for axes in plot.cells:
        axes.axis["y"].update(range=[tree.leaves - 0.5, -0.5], visible=False)
    plot.layout["margin"] = {**theme.LAYOUT["margin"], "l": 12}
    plot.layout["legend"] = {**theme.LAYOUT["legend"], "y": 1.04, "itemsizing": "constant"}
    sizes = shown.sizes
    clustered = f"{sizes.sum():,} of " if sizes.sum() < len(result.table) else ""
    return Panel(
        f"{clustered}{counted(len(result.table), 'unit')} fall into {counted(len(sizes), 'cluster')} "
        f"({listing(sizes)})",
        plot,
        caption="Click a fork to select its branch, or a row to open that unit."
        + " The strip marks each unit's drift over the session." * drifts
        + (_halves(leaves) if result.facts["held_out"] else ""),
        links=_links(result, shown, selected),
    )


def _halves(leaves: pd.DataFrame) -> str:
    moved = int((leaves["cluster"].where(leaves["status"] == "member", 0) != leaves["drawn"]).sum())
    table = f" The table uses all trials, and places {counted(moved, 'unit')} differently." * bool(moved)
    return f" The tree is from half of the trials, and the activity from the other half.{table}"


def _draw_drift(axes: Axes, leaves: pd.DataFrame) -> None:
    slopes = leaves["slope_hz_per_trial"].to_numpy()
    for name, colour, sign, symbol in (("Rising", RISING, 1, "up"), ("Falling", FALLING, -1, "down")):
        rows = np.flatnonzero(sign * slopes > 0)
        pairs = zip(leaves["unit"].iloc[rows], slopes[rows], strict=True)
        labels = [f"Unit {as_text(unit)}: {100 * slope:+.2g} Hz per 100 trials" for unit, slope in pairs]
        marker: dict[str, Any] = {"symbol": f"triangle-{symbol}", "size": 8}
        if len(slopes) > MANY_LEAVES:
            marker = {"symbol": "line-ew-open", "size": 6, "line": {"width": 0.5}}
        axes.points(
            np.full(len(rows), sign), rows, name, colour, labels, marker, meta="unit", hoverinfo="text"
        )
    axes.x_axis(range=[-2.5, 2.5], visible=False)


def _links(result: Result[Clusters], shown: Dendrogram, selected: int | None) -> list[tuple[str, Link]]:
    request, links = result.request, []
    if selected is not None:
        units = shown.leaves["unit"][shown.tree.holds(selected)].tolist()
        links.append(
            (f"Decode from this branch ({counted(len(units), 'unit')})", Link({"units": units}, "timecourse"))
        )
        kept = set(result.arrays["branches"].tolist()) if result.facts["cut"] is None else set()
        branches = [shown.name(node) for node in sorted(kept ^ {selected})]
        action = "Dissolve this cluster" if selected in kept else "Make this branch a cluster"
        links.append((action, Link({"branches": branches or None, "branch": None})))
    if request.branches:
        links.append(("Back to the cut", Link({"branches": None})))
    elif request.distance != "correlation" and shown.sizes.max() > 0.7 * shown.tree.leaves:
        links.append(("One cluster dominates: compare shapes only", Link({"distance": "correlation"})))
    if "rising" in result.tables["clusters"]:
        links.append(("Test clusters against drift", Link(same_clusters(request), "association")))
    return links


def mean_traces(result: Result[Clusters]) -> Panel:
    request, traces = result.request, result.tables["traces"].groupby("cluster")
    sizes = Dendrogram.of(result).sizes.nlargest(_MOST_PANELS).sort_index()
    columns = min(3, len(sizes))
    rows = -(-len(sizes) // columns)
    titles = [f"Cluster {cluster} · {counted(units, 'unit')}" for cluster, units in sizes.items()]
    plot = Plot(rows, columns, titles=titles, share_x=True, gaps=(0.05, 0.3 / rows))
    events = [
        time for time in result.facts["events_ms"].values() if request.start_ms < time < request.stop_ms
    ]
    swings = {}
    for axes, cluster in zip(plot.cells, sizes.index, strict=False):
        trace, colour = traces.get_group(cluster), cluster_colour(cluster)
        times, mean = (trace["start_ms"] + trace["stop_ms"]) / 2, trace["mean"].astype(np.float32)
        axes.band(times, mean - trace["standard_error"], mean + trace["standard_error"], colour=colour)
        axes.line(times, mean, colour=colour, width=1.6, meta=int(cluster))
        axes.x_axis(f"Time after {request.align} (ms)")
        for time_ms in events:
            axes.vline(time_ms)
        if request.normalisation in NEUTRAL:
            axes.hline(NEUTRAL[request.normalisation])
        swings[cluster] = (np.ptp(mean), mean.min(), mean.max())
    for axes in plot.cells[::columns]:
        axes.y_axis(SCALE_NAMES[request.normalisation])
    for axes in plot.cells[len(sizes) :]:
        axes.axis["x"]["visible"] = axes.axis["y"]["visible"] = False
    most = max(swings, key=swings.__getitem__)
    _, low, high = swings[most]
    hidden = f" The {_MOST_PANELS} largest are drawn." if len(traces) > _MOST_PANELS else ""
    return Panel(
        f"Cluster {most} changes most over the trial, between {low:.3g} and {high:.3g}",
        plot,
        caption=f"Mean and standard error over units. Click a trace to select its cluster.{hidden}",
        height=70 + 140 * rows,
    )


def stability(result: Result[Clusters]) -> Panel:
    summary = result.tables["clusters"]
    if "stability" not in summary:
        return Panel("Resampling the trials…" if result.partial else "Stability needs two or more trials")
    plot, clusters = Plot(bargap=0.5), summary["cluster"].tolist()
    plot.axes.bars(range(len(clusters)), summary["stability"], colour=list(map(cluster_colour, clusters)))
    plot.axes.hline(_STABLE, "stable")
    plot.axes.x_axis("Cluster", names=clusters)
    plot.axes.y_axis("Overlap (Jaccard index)", range=[0, 1.02])
    stable = int((summary["stability"] >= _STABLE).sum())
    return Panel(
        f"Stable when the trials are resampled: {stable} of {counted(len(clusters), 'cluster')}",
        plot,
        caption=f"Mean overlap with the best match in {result.request.resamples} bootstrap resamples.",
    )
