"""Tuning: what units prefer, and how finely they tell stimuli apart."""

from ...analysis.core.result import Result
from ...analysis.methods.tuning.discrimination import Discrimination
from ...analysis.methods.tuning.information import Information
from ...analysis.methods.tuning.learning import Learning
from ...analysis.methods.tuning.tuning import Tuning
from ..components.page import Card, Click, Entry, Page
from ..figures.tuning import discrimination, information, learning, tuning
from ..figures.tuning import models as tuning_models
from ..figures.tuning.stimulus import clicked_stimulus
from ..plotting.panel import Link


def _open_row(result: Result[Tuning], click: Click) -> Link:
    rows = tuning.heatmap_rows(result, result.facts["groups"][click.meta])
    return Link({"unit": result.table["name"].iloc[rows[round(click.y)]]})


def _open_point(result: Result[Tuning], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom})


def _keep_level(result: Result[Tuning], click: Click) -> Link:
    level = {str(result.request.second_label): [float(result.arrays["levels"][round(click.y)])]}
    return Link({"where": result.request.parameters().get("where", {}) | level})


def _keep_components(result: Result[Tuning], click: Click) -> Link:
    return Link({"components": round(click.x) or None})


def _has_area(request: Tuning) -> bool:
    return request.second_label not in (None, "none")


TUNING = Page(
    Tuning,
    "Tuning",
    [
        Card("curves", tuning.heatmaps, on_click=_open_row, height=250),
        Card("unit", tuning.unit_curve, when=_has_area, width=6, height=250),
        Card("area", tuning.response_area, on_click=_keep_level, when=_has_area, width=6, height=250),
        Card("unit_alone", tuning.unit_curve, when=lambda request: not _has_area(request), height=250),
        Card("parameters", tuning_models.distributions, height=220),
        Card("correlations", tuning_models.correlations, on_click=_open_point, height=380),
        Card("components", tuning_models.component_shapes, width=6, height=250),
        Card("errors", tuning_models.component_errors, on_click=_keep_components, width=6, height=250),
        Card("synthetic", tuning_models.synthetic_cells, height=260),
    ],
    questions=[
        "Which frequency, orientation or direction does each unit prefer?",
        "How sharp is the tuning (width, OSI, DSI, von Mises fit)?",
    ],
)


def _compare_at(result: Result[Information], click: Click) -> Link:
    return Link({"stimulus": clicked_stimulus(result, click.x)})


INFORMATION = Page(
    Information,
    "Information",
    [
        Card("fisher", information.fisher, on_click=_compare_at, height=280),
        Card("threshold", information.thresholds, on_click=_compare_at, width=6, height=250),
        Card("linear", information.linear_fisher, width=6, height=250),
        Card("chernoff", information.chernoff_maps, on_click=_compare_at, height=270),
        Card("distances", information.chernoff_profile, height=250),
    ],
    questions=[
        "How fine a step can the units tell (Fisher information, threshold)?",
        "Which group of units codes the stimulus best?",
    ],
)


DISCRIMINATION = Page(
    Discrimination,
    "Discrimination",
    [
        Card("size", discrimination.error_by_size, height=260),
        Card("step", discrimination.error_by_step, height=260),
        Card("d_prime", discrimination.d_primes, height=260),
        Card("estimation", discrimination.estimation_by_size, height=260),
        Card("range", discrimination.estimation_by_stimulus, height=260),
    ],
    questions=["How often would an observer of these cells confuse two stimuli (d′, angular error)?"],
)


def _train_at(result: Result[Learning], click: Click) -> Link:
    return Link({"trained": clicked_stimulus(result, click.x)})


LEARNING = Page(
    Learning,
    "Learning",
    [
        Card("information", learning.information, on_click=_train_at, height=210),
        Card("curves", learning.tuning_curves, on_click=_train_at, height=230),
        Card("weights", learning.weight_changes, height=300),
    ],
    questions=["How would perceptual learning change the tuning curves?"],
)

ENTRY = Entry("Tuning", "wave-sine", [TUNING, INFORMATION, DISCRIMINATION, LEARNING])
