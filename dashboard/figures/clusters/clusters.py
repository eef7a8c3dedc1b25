"""The dendrogram beside its heatmap, and a summary of each cluster."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.features.normalisation import NEUTRAL, SCALE_NAMES
from ....analysis.methods.clusters.clustering import find_branch
from ....analysis.methods.clusters.clusters import Clusters
from ....analysis.methods.clusters.fields import ClusteringRequest
from ....analysis.methods.clusters.hierarchy import Tree
from ....analysis.methods.clusters.summaries import DOMINANT
from ....analysis.text import counted
from ....analysis.wording.numbers import rounded
from ....analysis.wording.options import words, written
from ...plotting import theme
from ...plotting.axes import Axes, event_name
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.rates import rate_colours, unit_hover, unit_name
from ..activity.drift import FALLING, RISING
from .tree import MANY_LEAVES, MOST_BANDS, cluster_colour, draw_tree

_MOST_PANELS = 12
_SCALE_ENDINGS = {"none": " Hz", "baseline": " × baseline", "zscore": " SD", "peak": " of its peak"}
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
    has_drift = "slope_hz_per_trial" in leaves
    widths = [0.27, 0.7, 0.03] if has_drift else [0.27, 0.7]
    plot = Plot(1, len(widths), widths=widths, gaps=(0.006, 0), share_y=True)
    selected = request.branch and find_branch(tree, shown.leaves["unit"].to_numpy(), request.branch)
    draw_tree(plot[0, 0], tree, clusters, result.facts["cut"], selected)
    plot[0, 0].x_axis(f"{words(written(request.distance))} distance (√ axis)")

    activity, bins = result.arrays["activity"][shown.order], request.bins
    colours = rate_colours(activity, request.normalisation)
    hover = unit_hover(tree.leaves)
    plot[0, 1].heatmap(
        activity, (bins.start_ms + bins.stop_ms) / 2, meta="unit", hovertemplate=hover, **colours
    )
    plot[0, 1].time_axis(result, range=list(request.range_ms))
    borders = np.flatnonzero(np.diff(clusters)) + 0.5
    if len(borders) <= MOST_BANDS:
        plot[0, 1].strokes([request.range_ms], borders[:, None], theme.INK)
    if has_drift:
        _draw_drift(plot[0, 2], leaves)
    for axes in plot.all_axes:
        axes.y_axis(range=[tree.leaves - 0.5, -0.5], visible=False)
    plot[0, 1].y_axis(names=list(map(unit_name, leaves["unit"])), visible=True, showline=False, tickvals=[])
    plot.layout["margin"] = {**theme.LAYOUT["margin"], "l": 12}
    caption = "Click a fork to select its branch, or a row to open that unit."
    if has_drift:
        caption += " On the right, blue marks a rate that falls over the session, and orange one that rises."
    if result.facts["held_out"]:
        caption += f" {_halves_text(leaves)}"
    return Panel(
        _sizes_text(shown.sizes, len(result.table)),
        plot,
        caption=caption,
        links=_links(result, shown, selected),
    )


def _sizes_text(sizes: pd.Series, units: int) -> str:
    clustered = counted(units, "unit")
    if sizes.sum() < units:
        clustered = f"{sizes.sum():,} of {clustered}"
    if len(sizes) < 2:
        return f"{clustered} form {counted(len(sizes), 'cluster')}"
    each = f"{sizes.min():,} to {sizes.max():,}" if sizes.min() < sizes.max() else f"{sizes.max():,}"
    if sizes.max() > DOMINANT * sizes.sum():
        return f"{clustered} fall into {len(sizes)} clusters, one of which holds {sizes.max():,}"
    return f"{clustered} fall into {len(sizes)} clusters of {each}"


def _halves_text(leaves: pd.DataFrame) -> str:
    moved = int((leaves["cluster"].where(leaves["status"] == "member", 0) != leaves["drawn"]).sum())
    text = "The tree is from half of the trials, and the activity from the other half."
    if moved:
        text += f" The table uses all trials, and places {counted(moved, 'unit')} differently."
    return text


def _draw_drift(axes: Axes, leaves: pd.DataFrame) -> None:
    slopes = leaves["slope_hz_per_trial"].to_numpy()
    for colour, sign, symbol in ((RISING, 1, "up"), (FALLING, -1, "down")):
        rows = np.flatnonzero(sign * slopes > 0)
        if len(slopes) > MANY_LEAVES:
            axes.strokes([[sign - 0.8, sign + 0.8]], rows[:, None], colour, 0.5)
            continue
        pairs = zip(leaves["unit"].iloc[rows], slopes[rows], strict=True)
        labels = [f"{unit_name(unit)}: {100 * slope:+.2g} Hz per 100 trials" for unit, slope in pairs]
        marker = {"symbol": f"triangle-{symbol}", "size": 8}
        axes.points(
            np.full(len(rows), sign), rows, None, colour, labels, marker, meta="unit", hoverinfo="text"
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
    elif request.normalisation == "baseline" and shown.sizes.max() > DOMINANT * shown.tree.leaves:
        links.append(("One cluster dominates: subtract the baseline", Link({"normalisation": "change"})))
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
    for axes, cluster in zip(plot.all_axes, sizes.index, strict=False):
        trace, colour = traces.get_group(cluster), cluster_colour(cluster)
        times, mean = (trace["start_ms"] + trace["stop_ms"]) / 2, trace["mean"].astype(np.float32)
        if (error := trace["standard_error"]).any():
            axes.band(times, mean - error, mean + error, colour=colour)
        axes.line(times, mean, colour=colour, width=1.6, meta=int(cluster))
        axes.x_axis(f"Time after {event_name(request.align)} (ms)", range=request.range_ms)
        for time_ms in events:
            axes.vline(time_ms)
        if request.normalisation in NEUTRAL:
            axes.hline(NEUTRAL[request.normalisation])
        swings[cluster] = (np.ptp(mean), mean.min(), mean.max())
    for axes in plot.all_axes[::columns]:
        axes.y_axis(SCALE_NAMES[request.normalisation])
    plot.hide_after(len(sizes))
    most = max(swings, key=swings.__getitem__)
    _, low, high = swings[most]
    scale = _SCALE_ENDINGS.get(request.normalisation, "")
    hidden = f" The {_MOST_PANELS} largest are drawn." if len(traces) > _MOST_PANELS else ""
    return Panel(
        f"Cluster {most} changes most over the trial: from {rounded(low, 2)} to {rounded(high, 2)}{scale}",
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
    plot.axes.hline(_STABLE)
    plot.axes.x_axis("Cluster", names=clusters)
    plot.axes.y_axis("Overlap (Jaccard)", range=[0, 1.02], tickformat=".0%")
    stable = int((summary["stability"] >= _STABLE).sum())
    verb = "comes" if stable == 1 else "come"
    return Panel(
        f"{stable} of {counted(len(clusters), 'cluster')} {verb} back when the trials are resampled",
        plot,
        caption="The share of units that a cluster has in common with its best match, over "
        f"{result.request.resamples} bootstrap resamples. Above the dashed line it counts as stable.",
    )
