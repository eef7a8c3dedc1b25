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
from ....analysis.methods.clusters.summaries import DOMINANT, STABLE
from ....analysis.stats.finding import UNFINISHED, described
from ....analysis.text import counted, listing
from ....analysis.wording.options import words, written
from ...plotting import theme
from ...plotting.axes import Axes, event_name
from ...plotting.fitting import plain
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.rates import draw_rates, rate_colours, unit_hover, unit_name
from ..activity.drift import FALLING, RISING
from .tree import MANY_LEAVES, MOST_BANDS, cluster_colour, draw_tree

_MOST_PANELS = 12
_MOST_NAMED_ROWS = 30
# From Paul Tol's muted scheme, so that an area is not taken for the cluster of its colour.
_AREA_COLOURS = ("#CC6677", "#332288", "#DDCC77", "#117733", "#88CCEE", "#882255", "#44AA99", "#AA4499")


@dataclass(frozen=True)
class Dendrogram:
    """A Result's tree, and its leaves as rows of the main table."""

    tree: Tree
    leaves: pd.DataFrame

    @classmethod
    def of(cls, result: Result[Clusters]) -> "Dendrogram":
        tree = Tree(*(result.arrays[field.name] for field in fields(Tree)))
        return cls(tree, result.table[result.table["status"].isin(["member", "outlier"])])

    @property
    def order(self) -> np.ndarray:
        return np.argsort(self.tree.positions)

    def selected(self, request: Clusters) -> int | None:
        """The node of the selected branch."""
        return (
            find_branch(self.tree, self.leaves["unit"].to_numpy(), request.branch) if request.branch else None
        )

    def rows(self, node: int | None = None) -> pd.DataFrame:
        """The units of a branch, or of the whole tree, from the top of the figure down."""
        first, size = (0, self.tree.leaves) if node is None else (self.tree.first[node], self.tree.size[node])
        return self.leaves.iloc[self.order[first : first + size]].drop(columns="nearest")

    def name(self, node: int) -> list[Any]:
        """The branch's first and last unit, which name it in a Request."""
        first = self.tree.first[node]
        return list(self.leaves["unit"].iloc[self.order[[first, first + self.tree.size[node] - 1]]].tolist())


def same_clusters(request: ClusteringRequest) -> dict[str, Any]:
    """What a link between the two pages must name: the settings that each page could default otherwise."""
    return {name: getattr(request, name) for name in ("start_ms", "stop_ms", "where")}


def dendrogram(result: Result[Clusters]) -> Panel:
    if not result.facts["clusters"]:
        everyone = ("Cluster all units anyway", Link({"responsive_only": False}))
        return Panel(result.finding, table=result.table, links=[everyone], height=230)
    request, shown = result.request, Dendrogram.of(result)
    tree, rows, selected = shown.tree, shown.rows(), shown.selected(result.request)
    clusters = rows["cluster"].to_numpy(int, na_value=0)
    has_areas, has_drift = "area" in rows and rows["area"].nunique() > 1, "slope_hz_per_trial" in rows
    widths = [0.25, 0.66] + [0.025] * has_areas + [0.03] * has_drift
    plot = Plot(1, len(widths), widths=widths, gaps=(0.006, 0), share_y=True, showlegend=has_areas)
    draw_tree(plot[0, 0], tree, clusters, result.facts["cut"], selected)
    distance = "Ward's" if request.linkage == "ward" else words(written(request.distance))
    plot[0, 0].x_axis(f"{distance} distance (√ axis)")

    activity = result.arrays["activity"][shown.order]
    look = rate_colours(activity, request.scale) | {"hovertemplate": unit_hover(tree.leaves)}
    draw_rates(plot[0, 1], activity, request.bins, meta="unit", **look)
    plot[0, 1].time_axis(result, range=list(request.range_ms))
    borders = np.flatnonzero(np.diff(clusters)) + 0.5
    if len(borders) <= MOST_BANDS:
        plot[0, 1].strokes([request.range_ms], borders[:, None], theme.INK)
    if has_areas:
        _draw_areas(plot[0, 2], rows)
    if has_drift:
        _draw_drift(plot.all_axes[-1], rows)
    _name_rows(plot, list(map(unit_name, rows["unit"])))
    caption = "Click a fork to list its units, or a row to open that unit."
    if has_drift:
        caption += " On the right, blue marks a rate that falls over the session, and orange one that rises."
    halves = ["The clusters are from half of the trials, and the activity from the other half."]
    return Panel(
        result.finding,
        plot,
        rows,
        caption,
        _links(result, shown, selected),
        caveats=halves if result.facts["held_out"] else [],
    )


def _name_rows(plot: Plot, names: list[str]) -> None:
    """Of many rows, evenly spaced ones are named."""
    for axes in plot.all_axes:
        axes.y_axis(range=[len(names) - 0.5, -0.5], visible=False)
    plot[0, 1].y_axis(names=names, visible=True, showline=False, tickvals=[])
    rows = list(range(0, len(names), -(-len(names) // _MOST_NAMED_ROWS)))
    ticks: dict[str, Any] = {
        "tickvals": rows,
        "ticktext": [plain(names[row]) for row in rows],
        "tickfont": {"size": 10},
    }
    plot.axes.y_axis(visible=True, showline=False, showgrid=False, ticks="", **ticks)


def _draw_areas(axes: Axes, rows: pd.DataFrame) -> None:
    """A strip in each unit's area's colour. Past the palette's size, the smallest areas share grey."""
    named = rows["area"].value_counts().index[: len(_AREA_COLOURS)]
    areas = rows["area"].where(rows["area"].isin(named), "other areas")
    colours = dict(zip(sorted(named), _AREA_COLOURS, strict=False)) | {"other areas": theme.NEUTRAL}
    for area, colour in colours.items():
        if len(own := np.flatnonzero(areas == area)):
            labels = [f"{unit_name(unit)}: {name}" for unit, name in rows[["unit", "area"]].to_numpy()[own]]
            bars = {"orientation": "h", "width": 1, "marker": {"color": colour, "line": {"width": 0}}}
            axes.bars(np.ones(len(own)), own, area, colour, labels, meta="unit", hoverinfo="text", **bars)
    axes.plot.layout["barmode"] = "overlay"
    axes.plot.layout["legend"] = {**theme.LAYOUT["legend"], "title": {"text": "Area"}}
    axes.x_axis(range=[0, 1], visible=False)


def members(result: Result[Clusters]) -> Panel | None:
    if not result.facts["clusters"]:
        return None
    shown = Dendrogram.of(result)
    rows = shown.rows(selected := shown.selected(result.request))
    whose, cluster = "the tree" if selected is None else "the selected branch", rows["cluster"].iloc[0]
    if set(rows.index) == set(shown.leaves.index[shown.leaves["cluster"].eq(cluster).fillna(False)]):
        whose = f"cluster {cluster}"
    title = f"{counted(len(rows), 'unit')} in {whose}"
    if "area" in rows:
        title += (
            f": {listing((f'{area} ({size:,})' for area, size in rows['area'].value_counts().items()), 5)}"
        )
    return Panel(
        described(title),
        table=rows.reset_index(drop=True),
        caption="In the order of the figure. Click a row to open that unit.",
        links=[] if selected is None else [("List all units", Link({"branch": None}))],
    )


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
    elif (
        request.normalisation == "baseline"
        and result.tables["clusters"]["units"].max() > DOMINANT * shown.tree.leaves
    ):
        links.append(("One cluster dominates: subtract the baseline", Link({"normalisation": "change"})))
    if "rising" in result.tables["clusters"]:
        links.append(("Test clusters against drift", Link(same_clusters(request), "association")))
    return links


def mean_traces(result: Result[Clusters]) -> Panel | None:
    if not result.facts["clusters"]:
        return None
    request, traces = result.request, result.tables["traces"].groupby("cluster")
    sizes = result.tables["clusters"].set_index("cluster")["units"].nlargest(_MOST_PANELS).sort_index()
    columns = min(3, len(sizes))
    rows = -(-len(sizes) // columns)
    titles = [f"Cluster {cluster} · {counted(units, 'unit')}" for cluster, units in sizes.items()]
    plot = Plot(rows, columns, titles=titles, share_x=True, gaps=(0.05, 0.3 / rows))
    events = [
        time for time in result.facts["events_ms"].values() if request.start_ms < time < request.stop_ms
    ]
    for axes, cluster in zip(plot.all_axes, sizes.index, strict=False):
        trace, colour = traces.get_group(cluster), cluster_colour(cluster)
        times, mean = (trace["start_ms"] + trace["stop_ms"]) / 2, trace["mean"].astype(np.float32)
        if (error := trace["standard_error"]).any():
            axes.band(times, mean - error, mean + error, colour=colour)
        axes.line(times, mean, colour=colour, width=1.6, meta=int(cluster))
        axes.x_axis(f"Time after {event_name(request.align)} (ms)", range=request.range_ms)
        for time_ms in events:
            axes.vline(time_ms)
        if request.scale in NEUTRAL:
            axes.hline(NEUTRAL[request.scale])
    for axes in plot.all_axes[::columns]:
        axes.y_axis(SCALE_NAMES[request.scale])
    plot.hide_after(len(sizes))
    return Panel(
        result.findings["traces"],
        plot,
        result.tables["traces"],
        "Mean and standard error over units. Click a trace to select its cluster.",
        height=70 + 140 * rows,
        caveats=[f"The {_MOST_PANELS} largest are drawn."] if len(traces) > _MOST_PANELS else [],
    )


def stability(result: Result[Clusters]) -> Panel | None:
    summary = result.tables["clusters"]
    if "stability" not in summary:
        return Panel(UNFINISHED) if result.partial else None
    plot, clusters = Plot(bargap=0.5), summary["cluster"].tolist()
    colours = [
        theme.faded(cluster_colour(cluster), 1 if is_stable else 0.3)
        for cluster, is_stable in zip(clusters, summary["stable"], strict=True)
    ]
    plot.axes.bars(range(len(clusters)), summary["stability"], colour=colours)
    plot.axes.hline(STABLE)
    plot.axes.x_axis("Cluster", names=clusters)
    plot.axes.y_axis("Overlap (Jaccard)", range=[0, 1.02], tickformat=".0%")
    return Panel(
        result.findings["stability"],
        plot,
        summary,
        "The share of units that a cluster has in common with its best match, over "
        f"{result.request.resamples} bootstrap resamples.",
        caveats=["Solid bars are stable: above the dashed line, and unlike every other cluster in shape."],
    )
