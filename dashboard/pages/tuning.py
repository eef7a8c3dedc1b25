from ...analysis.core.result import Result
from ...analysis.methods.tuning.tuning import Tuning
from ..components.page import Card, Click, Page
from ..figures.tuning import models as tuning_models
from ..figures.tuning import tuning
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


PAGE = Page(
    Tuning,
    title="Tuning",
    icon="wave-sine",
    section="Coding",
    order=4,
    cards=[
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
)
