"""Reaction-time histograms, and the animals' skill."""

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.activity.behaviour import Behaviour
from ....analysis.methods.studies.inclusion import Inclusion
from ...plotting import theme
from ...plotting.marks import spread
from ...plotting.panel import Panel
from ...plotting.plot import Plot

_MOST_PANELS = 24


def histograms(result: Result[Behaviour]) -> Panel:
    table, request, facts = result.table, result.request, result.facts
    medians = result.tables["groups"].set_index("group")["median_ms"].sort_values()
    parts = dict(list(table.groupby("group")))
    panels = [(f"{group}: median {median:.0f} ms", parts[group], median) for group, median in medians.items()]
    if len(panels) > 1:
        pooled = table.groupby(["start_ms", "stop_ms"], as_index=False)["reactions"].sum()
        panels.insert(0, (f"All: median {facts['median_ms']:.0f} ms", pooled, facts["median_ms"]))
    panels = panels[:_MOST_PANELS]
    columns = min(len(panels), 4)
    rows = -(-len(panels) // columns)
    titles = [title for title, *_ in panels] if len(panels) > 1 else []
    plot = Plot(rows, columns, titles=titles, gaps=(0.06, 0.44 / rows), bargap=0.05)
    first, last = table["start_ms"].min(), table["stop_ms"].max()
    for index, (axes, (_, part, median)) in enumerate(zip(plot.all_axes, panels, strict=False)):
        colour = theme.PALETTE[2] if len(panels) > 1 and not index else theme.ACCENT
        axes.bars((part["start_ms"] + part["stop_ms"]) / 2, part["reactions"], colour=colour)
        axes.vline(median)
        axes.shade(*(facts["align_ms"] + end_ms for end_ms in request.range_ms))
        axes.x_axis("Reaction time (ms)" if index >= len(panels) - columns else "", range=[first, last])
        axes.y_axis("Reactions" if index % columns == 0 else "")
    plot.hide_after(len(panels))
    caption = "Times are from onset. The window is shaded at its usual place, and the median dotted. "
    caption += "A decoder whose window holds reactions may read movement."
    hidden = [f"The first {_MOST_PANELS} panels are drawn."] if len(medians) >= _MOST_PANELS else []
    height = 100 + 140 * rows if rows > 1 else None
    return Panel(result.finding, plot, table, caption, height=height, caveats=hidden)


def skill(result: Result[Behaviour]) -> Panel:
    table, plot = result.tables["sessions"].dropna(subset="skill"), Plot()
    if table.empty:
        raise InputError(
            "The animal's skill cannot be scored: that needs a response column with the same values as the "
            "column of right answers. Name it under [columns] in session.toml."
        )
    groups, axes = list(dict.fromkeys(table["group"])), plot.axes
    within = table.groupby("group")["skill"]
    x = table["group"].map(groups.index) + spread(within.cumcount(), within.transform("size"))
    axes.points(x, table["skill"], labels=table["session"].tolist(), hoverinfo="text+y")
    axes.hline(Inclusion.min_skill)
    axes.x_axis("", groups, range=[-0.6, len(groups) - 0.4])
    axes.y_axis("Peirce skill score", range=[min(0, table["skill"].min()) - 0.05, 1.05])
    return Panel(
        result.findings["skill"],
        plot,
        table,
        caption="One point a session: hit rate minus false-alarm rate, for two classes. "
        "The Houck preset leaves out sessions under the dashed line.",
    )
