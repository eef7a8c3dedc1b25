import numpy as np
import pandas as pd

from ...analysis.core.result import Result
from ...analysis.methods.scalespace.countfit import CountFit
from ...analysis.methods.scalespace.scalespace import ScaleSpace
from ...analysis.text import as_text
from ..components.page import Card, Click, Page
from ..figures.scalespace import scalespace as figures
from ..plotting.panel import Link


def _clicked_cell(result: Result[ScaleSpace], click: Click) -> pd.Series:
    cells = result.tables["population"]
    row = cells[cells["window_ms"] == np.unique(cells["window_ms"])[round(click.y)]]
    return row.iloc[int(np.argmin(np.abs(row["stop_ms"] - click.x)))]


def _open_cell(result: Result[ScaleSpace], click: Click) -> Link:
    cell = _clicked_cell(result, click)
    return Link({"end_ms": float(cell["stop_ms"]), "length_ms": float(cell["window_ms"])})


def _decode_cell(result: Result[ScaleSpace], click: Click) -> Link:
    cell = _clicked_cell(result, click)
    return Link({"start_ms": float(cell["start_ms"]), "stop_ms": float(cell["stop_ms"])}, page="decode")


def _open_unit(result: Result[ScaleSpace], click: Click) -> Link | None:
    unit = figures.gallery_unit(result, click.x, click.y)
    return None if unit is None else Link({"unit": unit, "end_ms": None, "length_ms": None})


def _cell_request(result: Result[ScaleSpace]) -> CountFit:
    unit, cells = figures.opened_unit(result)
    cell = figures.opened_cell(result, cells)
    return result.request.derive(
        CountFit,
        unit=as_text(unit["unit"]),
        distribution="normal" if unit["fit"] == "normal" else "poisson",
        end_ms=cell["stop_ms"],
        length_ms=cell["window_ms"],
    )


PAGE = Page(
    ScaleSpace,
    title="Scale-space",
    icon="grid-4x4",
    section="Decoding",
    order=30,
    cards=[
        Card("unit", figures.unit_map, on_click=_open_cell, width=6, height=250),
        Card("population", figures.population_map, on_click=_decode_cell, width=6, height=250),
        Card("cell", figures.cell_counts, request=_cell_request, width=5, height=280),
        Card("gallery", figures.gallery, on_click=_open_unit, width=7),
        Card("latencies", figures.latencies, height=220),
    ],
)
