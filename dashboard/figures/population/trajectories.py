"""The classes' paths through the principal components, their distance over time, and their tree."""

from typing import Any

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.population.trajectories import Trajectories
from ....analysis.stats.finding import described
from ....analysis.stats.onsets import significant_runs
from ....analysis.wording.columns import axis_title
from ...plotting import theme
from ...plotting.fitting import plain
from ...plotting.marks import class_key
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from .decode import mark_significant, untested_links

_MOST_OVER_TIME = 4  # components


def _paths(result: Result[Trajectories]) -> tuple[np.ndarray, np.ndarray]:
    """The bins' ends, and the values [class, bin, component]."""
    time_ms = result.tables["distance"]["stop_ms"].to_numpy()
    return time_ms, result.table["value"].to_numpy().reshape(len(result.facts["classes"]), len(time_ms), -1)


def _component_titles(result: Result[Trajectories]) -> list[str]:
    unit = ", Hz" if result.request.scale == "none" else ""
    return [
        f"PC {row.component} ({row.variance_share:.0%}{unit})"
        for row in result.tables["components"].itertuples()
    ]


def paths(result: Result[Trajectories]) -> Panel | None:
    (time_ms, values), titles, plot = _paths(result), _component_titles(result), Plot()
    if len(titles) < 2:
        return None
    axes, in_depth = plot.axes, len(titles) > 2
    event = int(np.argmax(time_ms > 0))
    sizes = np.where(np.arange(len(time_ms)) == event, 11, 4 if len(values) <= 8 else 0)
    symbols = ["circle"] * (len(time_ms) - 1) + ["diamond"]
    sizes[-1] = 9
    for name, path, colour in zip(result.facts["classes"], values, theme.class_colours(result), strict=True):
        look: dict[str, Any] = {
            "mode": "lines+markers",
            "marker": {"size": sizes, "symbol": symbols, "color": colour, "opacity": 1, "line": {"width": 0}},
            "hovertext": [f"{plain(name)}, {time:g} ms" for time in time_ms],
            "hoverinfo": "text",
        }
        if in_depth:
            place = dict(zip("xyz", np.ascontiguousarray(path.T), strict=False))
            trace = axes.trace("scatter3d", name, **place, line={"color": colour, "width": 4}, **look)
            del trace["xaxis"], trace["yaxis"]
        else:
            axes.line(path[:, 0], path[:, 1], name, colour, **look)
    if in_depth:
        plot.hide_after(0)
        look = {"color": theme.NEUTRAL, "gridcolor": theme.faded(theme.NEUTRAL, 0.4), "nticks": 5}
        scene = {
            f"{which}axis": {"title": {"text": title}, **look}
            for which, title in zip("xyz", titles, strict=False)
        }
        camera = {"eye": {"x": 1.9, "y": 1.9, "z": 1.1}}  # far enough that a narrow card shows the titles
        plot.layout.update(
            scene={**scene, "aspectmode": "cube", "camera": camera}, margin={"l": 0, "r": 0, "t": 20, "b": 0}
        )
    else:
        axes.x_axis(titles[0])
        axes.y_axis(titles[1])
    class_key(axes, result)
    caption = (
        f"Axes from one half of the trials, paths from the other. Large dot: {time_ms[event]:g} ms; diamond: "
        f"{time_ms[-1]:g} ms."
    )
    return Panel(
        result.findings["paths"], plot, result.table, caption + (" Drag to turn." if in_depth else "")
    )


def distance(result: Result[Trajectories]) -> Panel:
    table, plot = result.tables["distance"], Plot(hovermode="x")
    axes, time_ms = plot.axes, table["stop_ms"].to_numpy()
    caption = "Cross-validated, so noise gives zero on average; the mean over pairs of classes."
    if (known := table["threshold"].notna().to_numpy()).any():
        axes.band(time_ms[known], 0, table["threshold"][known], "not significant", theme.NEUTRAL)
        caption += " Above the band p ≤ 0.05, corrected over bins."
    axes.hline(0)
    axes.line(time_ms, table["distance"], mode="lines" if len(table) > 12 else "lines+markers")
    runs = time_ms[significant_runs(table["p"].to_numpy())]
    mark_significant(axes, runs, result.request.bin_ms or 0, 1.1 * table["distance"].max())
    axes.time_axis(result, "Bin's end", range=[table["start_ms"].iloc[0], time_ms[-1]])
    axes.y_axis(f"Squared distance per unit{' (Hz²)' if result.request.scale == 'none' else ''}")
    return Panel(result.finding, plot, table, caption, untested_links(result))


def components(result: Result[Trajectories]) -> Panel:
    (time_ms, values), titles = _paths(result), _component_titles(result)[:_MOST_OVER_TIME]
    plot = Plot(1, len(titles), titles=titles, share_y=True, gaps=(0.04, 0))
    for index, axes in enumerate(plot.all_axes):
        for name, path, colour in zip(
            result.facts["classes"], values, theme.class_colours(result), strict=True
        ):
            axes.line(
                time_ms, path[:, index], name, colour, 1.5, mode="lines" if len(time_ms) > 1 else "markers"
            )
        axes.time_axis(result, "Bin's end")
        axes.y_axis("Projection")
    class_key(plot.axes, result)
    return Panel(described("each component over time, on the held-out half"), plot, result.table)


def tree(result: Result[Trajectories]) -> Panel:
    from scipy.cluster.hierarchy import dendrogram

    drawn, plot = dendrogram(result.arrays["linkage"], no_plot=True), Plot()
    axes, order, heights = plot.axes, drawn["leaves"], np.array(drawn["dcoord"])
    axes.strokes((np.array(drawn["icoord"]) - 5) / 10, heights, theme.NEUTRAL, 1.5)  # SciPy's leaves: 5, 15…
    names, colours = (
        [each[leaf] for leaf in order] for each in (result.facts["classes"], theme.class_colours(result))
    )
    axes.points(np.arange(len(order)), np.zeros(len(order)), None, colours, names, hoverinfo="text")
    top = heights.max() or 1
    axes.x_axis(axis_title(result.request.label), names, range=[-0.6, len(order) - 0.4])
    axes.y_axis("Distance per unit", range=[-0.05 * top, 1.05 * top])
    caption = f"Average linkage, from {result.facts['tree_start_ms']:g} ms on."
    return Panel(
        result.findings["tree"],
        plot,
        result.tables["pairs"],
        caption,
        caveats=["The branches are not tested."],
    )
