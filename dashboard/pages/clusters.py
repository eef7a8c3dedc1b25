from ...analysis.core.result import Result
from ...analysis.methods.clusters.clusters import Clusters
from ..components.page import Card, Click, Page
from ..figures.clusters import clusters as figures
from ..plotting.panel import Link


def select_or_open(result: Result[Clusters], click: Click) -> Link:
    shown = figures.Dendrogram.of(result)
    if click.meta == "fork":
        return Link({"branch": shown.name(int(click.custom))})
    return Link({"unit": shown.leaves["unit"].tolist()[shown.order[round(click.y)]]}, "psth")


def select_cluster(result: Result[Clusters], click: Click) -> Link:
    shown = figures.Dendrogram.of(result)
    members = shown.leaves["drawn"] == click.meta
    return Link({"branch": shown.name(shown.tree.joining(members.to_numpy().nonzero()[0].tolist()))})


PAGE = Page(
    Clusters,
    "Clusters",
    "binary-tree",
    "Activity",
    3,
    [
        Card("dendrogram", figures.dendrogram, on_click=select_or_open, height=470),
        Card("traces", figures.mean_traces, on_click=select_cluster),
        Card("stability", figures.stability, when=lambda request: bool(request.resamples), height=200),
    ],
)
