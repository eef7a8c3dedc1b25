"""Population: the structure of the units' joint activity."""

from ...analysis.core.result import Result
from ...analysis.methods.ica.ica import Ica
from ...analysis.methods.population.trajectories import Trajectories
from ..components.page import Card, Click, Entry, Page, set_window
from ..figures.ica import ica
from ..figures.population import trajectories
from ..plotting.panel import Link

TRAJECTORIES = Page(
    Trajectories,
    "Trajectories (PCA)",
    [
        Card("paths", trajectories.paths, width=6, height=380),
        Card("distance", trajectories.distance, on_range=set_window, width=6, height=380),
        Card("components", trajectories.components, height=220),
        Card("tree", trajectories.tree, height=240),
    ],
    presets=lambda request, context: [
        ("Two dimensions", Link({"components": 2})),
        ("Three dimensions", Link({"components": 3})),
    ],
    questions=[
        "How does the population move through its principal components (PCA, state space)?",
        "When do the classes part, and which are alike (distance, dendrogram)?",
    ],
)


def _pick_condition(result: Result[Ica], click: Click) -> Link | None:
    return None if click.custom is None else Link({"condition": result.facts["classes"][click.custom]})


def _set_separation(result: Result[Ica], start_ms: float, stop_ms: float) -> Link | None:
    window = set_window(result, start_ms, stop_ms)
    return window and Link({f"separation_{end}": value for end, value in window.fields.items()})


ICA = Page(
    Ica,
    "Independent sources",
    [
        Card("dependency", ica.dependency, on_click=_pick_condition, height=250),
        Card("sources", ica.sources, on_range=_set_separation, height=370),
        Card("separation", ica.separation, height=230),
        Card("joint", ica.joint, width=6, height=220),
        Card("convergence", ica.convergence, width=6, height=220),
    ],
    questions=["Are the units' rates mixtures of independent sources (ICA)?"],
)

ENTRY = Entry("Population", "arrows-split", [TRAJECTORIES, ICA])
