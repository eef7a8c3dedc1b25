"""A dendrogram that lies on its side, drawn with one path a colour whatever the number of leaves."""

import numpy as np

from ....analysis.methods.clusters.hierarchy import Tree
from ....analysis.text import counted
from ...plotting import theme
from ...plotting.axes import Axes

MANY_LEAVES = 150  # more are drawn finer
MOST_BANDS = 40


def cluster_colour(cluster: int) -> str:
    return theme.PALETTE[(cluster - 1) % len(theme.PALETTE)] if cluster else theme.NEUTRAL


def draw_tree(axes: Axes, tree: Tree, clusters: np.ndarray, cut: float | None, selected: int | None) -> None:
    """`clusters` is in drawing order. Heights are on a square-root axis, which opens up the low forks."""
    rows = tree.positions.astype(float).tolist()
    for one, other in tree.children.tolist():
        rows.append((rows[one] + rows[other]) / 2)
    y, x = np.array(rows, np.float32), np.sqrt(np.r_[np.zeros(tree.leaves), tree.heights], dtype=np.float32)
    forks, (one, other) = np.arange(tree.leaves, len(x)), tree.children.T
    xs, ys = np.c_[x[one], x[forks], x[forks], x[other]], np.c_[y[one], y[one], y[other], y[other]]
    runs = np.cumsum(np.r_[0, np.diff(clusters) != 0])
    first, last = tree.first[forks], tree.first[forks] + tree.size[forks] - 1
    colours = np.array(list(map(cluster_colour, np.where(runs[first] == runs[last], clusters[first], 0))))
    fine = tree.leaves > MANY_LEAVES
    for colour in np.unique(colours).tolist():
        mine = colours == colour
        axes.strokes(xs[mine], ys[mine], colour, 0.8 if fine else 1.5)
    # Forks too small to see would only hide the others.
    large = tree.size[forks] >= tree.leaves / 100
    described = zip(tree.size[forks[large]].tolist(), tree.heights[large], strict=True)
    labels = [f"{counted(size, 'unit')}, joined at {height:.3g}" for size, height in described]
    clickable = {"customdata": forks[large].tolist(), "meta": "fork", "hoverinfo": "text"}
    marker = {"size": 3 if fine else 5}
    axes.points(x[forks[large]], y[forks[large]], None, colours[large].tolist(), labels, marker, **clickable)

    top = float(x.max()) or 1.0
    ticks = [float(f"{(share * top) ** 2:.1g}") for share in (0.35, 0.85)]
    axes.x_axis(
        range=[1.06 * top, -0.11 * top], tickvals=np.sqrt(ticks), ticktext=[f"{tick:g}" for tick in ticks]
    )
    if cut is not None:
        axes.vline(cut**0.5, "cut", dash="dash")
    for run in np.unique(runs[clusters > 0])[:MOST_BANDS]:
        _draw_band(axes, np.flatnonzero(runs == run), clusters)
    if selected is not None:
        upper = float(tree.first[selected]) - 0.5
        outline = {"line": {"color": theme.HIGHLIGHT, "width": 2}, "xref": "paper", "x0": 0, "x1": 1}
        axes.shape("rect", y0=upper, y1=upper + int(tree.size[selected]), **outline)
        ring = {"size": 13, "symbol": "circle-open", "line": {"width": 2}}
        axes.points(x[[selected]], y[[selected]], colour=theme.HIGHLIGHT, marker=ring, hoverinfo="skip")


def _draw_band(axes: Axes, places: np.ndarray, clusters: np.ndarray) -> None:
    cluster, ends = int(clusters[places[0]]), {"y0": places[0] - 0.5, "y1": places[-1] + 0.5}
    fill = {"fillcolor": theme.faded(cluster_colour(cluster), 0.7), "line": {"width": 0}}
    axes.shape("rect", xref=f"{axes.x} domain", x0=0.915, x1=1, **ends, **fill)
    if len(places) >= len(clusters) / 28:
        label = {"xanchor": "center", "yanchor": "middle", "font": {"size": 11, "weight": 600}}
        axes.note(cluster, 0.958, float(places.mean()), yref=axes.y, **label)
