"""Clusters: which units respond alike, and whether they drift alike."""

from functools import partial

from ...analysis.core.result import Result
from ...analysis.features.filters import Value
from ...analysis.methods.clusters.association import Association
from ...analysis.methods.clusters.clusters import Clusters
from ..components.page import Card, Click, Entry, Page
from ..figures.clusters import association, clusters
from ..plotting.panel import Link


def select_or_open(result: Result[Clusters], click: Click) -> Link:
    if not result.facts["clusters"]:  # the card lists the units
        return Link({"unit": result.table["unit"].tolist()[click.custom]}, "psth")
    shown = clusters.Dendrogram.of(result)
    if click.meta == "fork":
        return Link({"branch": shown.name(int(click.custom))})
    return Link({"unit": shown.leaves["unit"].tolist()[shown.order[round(click.y)]]}, "psth")


def select_cluster(result: Result[Clusters], click: Click) -> Link:
    shown = clusters.Dendrogram.of(result)
    members = shown.leaves["cluster"] == click.meta
    return Link(
        {
            "branch": shown.name(
                shown.tree.joining(members.to_numpy(bool, na_value=False).nonzero()[0].tolist())
            )
        }
    )


def _listed_units(result: Result[Clusters], rows: list[int]) -> list[Value]:
    shown = clusters.Dendrogram.of(result)
    return list(shown.rows(shown.selected(result.request))["unit"].iloc[rows].tolist())


def _open_member(result: Result[Clusters], click: Click) -> Link:
    return Link({"unit": _listed_units(result, [click.custom])[0]}, "psth")


def _decode_members(result: Result[Clusters], rows: list[int]) -> Link:
    return Link({"units": _listed_units(result, rows)}, "timecourse")


CLUSTERS = Page(
    Clusters,
    "Clusters",
    [
        Card("dendrogram", clusters.dendrogram, on_click=select_or_open, height=470),
        Card("traces", clusters.mean_traces, on_click=select_cluster),
        Card(
            "members",
            clusters.members,
            on_click=_open_member,
            on_rows={"Decode from these units": _decode_members},
            height=230,
        ),
        Card("stability", clusters.stability, when=lambda request: bool(request.resamples), height=200),
    ],
    questions=[
        "Which units respond alike?",
        "Are there types of response (hierarchical clustering, dendrogram)?",
    ],
)


def _open_drift(result: Result[Association], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom}, "drift")


ASSOCIATION = Page(
    Association,
    "Clusters and drift",
    [
        Card("clusters", association.slopes_by_cluster, on_click=_open_drift, height=270),
        Card("rising", partial(association.null_histogram, statistic="rising"), width=6, height=250),
        Card("slopes", partial(association.null_histogram, statistic="slopes"), width=6, height=250),
    ],
    questions=["Do units that respond alike also change alike over the session?"],
)

ENTRY = Entry("Clusters", "binary-tree", [CLUSTERS, ASSOCIATION])
