"""Scale-space: how early, and from how short a window, a unit can be read."""

import numpy as np
import pandas as pd

from ...analysis.core.result import Result
from ...analysis.methods.scalespace.countfit import CountFit
from ...analysis.methods.scalespace.joint import Joint
from ...analysis.methods.scalespace.scalespace import ScaleSpace
from ...analysis.methods.scalespace.signatures import Signatures
from ...analysis.text import as_text
from ..components.page import Card, Click, Entry, Page
from ..figures.scalespace import joint, scalespace, signatures
from ..plotting.panel import Link


def _clicked_window(result: Result[ScaleSpace], click: Click) -> pd.Series:
    windows = result.tables["population"]
    row = windows[windows["window_ms"] == np.unique(windows["window_ms"])[round(click.y)]]
    return row.iloc[int(np.argmin(np.abs(row["stop_ms"] - click.x)))]


def _show_window(result: Result[ScaleSpace], click: Click) -> Link:
    window = _clicked_window(result, click)
    return Link({"end_ms": float(window["stop_ms"]), "length_ms": float(window["window_ms"])})


def _decode_window(result: Result[ScaleSpace], click: Click) -> Link:
    window = _clicked_window(result, click)
    return Link({"start_ms": float(window["start_ms"]), "stop_ms": float(window["stop_ms"])}, page="decode")


def _show_gallery_unit(result: Result[ScaleSpace], click: Click) -> Link | None:
    unit = scalespace.gallery_unit(result, click.x, click.y)
    return None if unit is None else Link({"unit": unit, "end_ms": None, "length_ms": None})


def _count_fit_request(result: Result[ScaleSpace]) -> CountFit:
    unit, windows = scalespace.opened_unit(result)
    window = scalespace.opened_window(result, windows)
    return result.request.recast(
        CountFit,
        unit=as_text(unit["unit"]),
        distribution="normal" if unit["fit"] == "normal" else "poisson",
        end_ms=window["stop_ms"],
        length_ms=window["window_ms"],
    )


SCALESPACE = Page(
    ScaleSpace,
    "Each unit",
    [
        Card("unit", scalespace.unit_map, on_click=_show_window, width=6, height=250),
        Card("population", scalespace.population_map, on_click=_decode_window, width=6, height=250),
        Card("cell", scalespace.window_counts, request=_count_fit_request, width=5, height=280),
        Card("gallery", scalespace.gallery, on_click=_show_gallery_unit, width=7),
        Card("latencies", scalespace.latencies, height=220),
    ],
    questions=[
        "How early, and from how short a window, can one unit be read (latency, time scale)?",
        "Which unit tells the label best (Bayes' rule, ROC, mutual information)?",
    ],
)


def _list_units(result: Result[Signatures], click: Click) -> Link:
    return Link({"combination": click.custom, "unit": None})


def _show_listed_unit(result: Result[Signatures], click: Click) -> Link:
    return Link({"unit": as_text(signatures.listed_units(result)["unit"].iloc[click.custom])})


SIGNATURES = Page(
    Signatures,
    "Two labels",
    [
        Card("unit", signatures.unit_maps, height=250),
        Card("onsets", signatures.onsets, height=170),
        Card("combinations", signatures.combinations, on_click=_list_units, width=6, height=260),
        Card("units", signatures.unit_list, on_click=_show_listed_unit, width=6, height=260),
        Card("latencies", signatures.latencies, height=250),
    ],
    questions=[
        "Is one label signalled before another (onset, latency)?",
        "Is a unit's information transient or sustained (signatures)?",
    ],
)


def _show_added_unit(result: Result[Joint], click: Click) -> Link:
    return Link({"unit": as_text(result.table["unit"].iloc[round(click.x)])})


JOINT = Page(
    Joint,
    "Units together",
    [
        Card("map", joint.joint_map, width=6, height=250),
        Card("added", joint.added_unit, width=6, height=250),
        Card("gains", joint.gains, on_click=_show_added_unit, height=340),
    ],
    questions=["What does each added unit gain or cost (joint map, naive Bayes)?"],
)

ENTRY = Entry("Scale-space", "grid-4x4", [SCALESPACE, SIGNATURES, JOINT])
