"""Clusters against drift: the data, and each test among its permutations."""

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.clusters.association import Association
from ....analysis.stats.trends import Statistic
from ....analysis.wording.numbers import p_text
from ...plotting import theme
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ..activity.drift import slopes_per_100, strips
from .clusters import same_clusters

_AXES = {"rising": "Standard deviation over clusters", "slopes": "Variance explained"}


def slopes_by_cluster(result: Result[Association]) -> Panel:
    links = [("See these clusters", Link(same_clusters(result.request), "clusters"))]
    if not result.facts["clusters"]:
        everyone = ("Cluster all units anyway", Link({"responsive_only": False}))
        return Panel(result.finding, links=[everyone])
    groups = [group for _, group in result.tables["units"].groupby("cluster")]
    plot = Plot()
    strips(plot, [slopes_per_100(group) for group in groups], [group["unit"] for group in groups])
    summary = result.tables["clusters"].itertuples()
    names = [f"{row.cluster} ({row.rising}/{row.units})" for row in summary]
    plot.axes.x_axis("Cluster (units that rise / all its units)", names)
    caption = "One point a unit; bars are means. Click a point for that unit's rate over the session."
    return Panel(result.finding, plot, result.tables["units"], caption, links)


def null_histogram(result: Result[Association], statistic: Statistic) -> Panel | None:
    if not result.facts["tested"]:
        return None
    tests = result.table[result.table["statistic"] == statistic]
    nulls, observed = result.arrays["nulls"][tests.index], tests["observed"].iloc[0]
    edges = np.linspace(0, 1.03 * max(float(nulls.max()), observed) or 1, 36)
    middles, plot = (edges[1:] + edges[:-1]) / 2, Plot(bargap=0.06, showlegend=len(tests) > 1)
    for place, test in enumerate(tests.itertuples()):
        counts, name = np.histogram(nulls[place], edges)[0], f"{test.shuffled.capitalize()}: {p_text(test.p)}"
        if place:
            plot.axes.line(middles, counts, name, theme.PALETTE[1], 1.5)
        else:
            plot.axes.bars(middles, counts, name, theme.NEUTRAL)
    plot.axes.vline(observed, "observed", theme.HIGHLIGHT, "solid")
    plot.axes.x_axis(_AXES[statistic], tickformat="~%", rangemode="tozero")
    plot.axes.y_axis("Shuffles", rangemode="tozero")
    return Panel(
        result.findings[statistic],
        plot,
        caption="Units on one electrode are not independent, so the p that counts moves them together."
        if len(tests) > 1
        else f"{result.request.permutations:,} shuffles of the units among clusters of the same sizes.",
    )
