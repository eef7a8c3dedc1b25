"""What figures of firing rates share: maps and their colours, curves, and a unit's name."""

from typing import Any

import numpy as np
import pandas as pd

from ...analysis.errors import InputError
from ...analysis.features.normalisation import NEUTRAL, SCALE_NAMES, Normalisation
from ...analysis.features.windows import Windows
from ...analysis.text import as_sentence, as_text
from ...analysis.wording.units import unit_text
from . import theme
from .axes import Axes
from .resolution import MOST_ROWS, averaged


def unit_name(unit: object) -> str:
    """A unit's name in a sentence: "Unit 7". An id such as "neuron_7" gets no prefix."""
    return as_sentence(unit_text(unit))


def row_of(units: pd.DataFrame, wanted: object) -> int:
    """Where a table lists the unit that a picker names."""
    if not len(rows := np.flatnonzero(units["unit"].map(as_text) == as_text(wanted))):
        raise InputError(f"unit: '{wanted}' is not among the units shown. Click a row of the heatmap.")
    return int(rows[0])


def unit_hover(units: int) -> str:
    """Hover text for a heatmap of units × time. It names the unit unless rows are averaged."""
    unit = "%{y}<br>" if units <= MOST_ROWS else ""
    return unit + "%{x} ms: %{z}<extra></extra>"


def draw_rates(axes: Axes, values: np.ndarray, bins: Windows, **look: Any) -> None:
    """A heatmap of [row, bin]. `look` goes to `Axes.heatmap`."""
    axes.heatmap(values, (bins.start_ms + bins.stop_ms) / 2, **look)
    if len(bins) == 1:  # Plotly cannot tell a lone column's width from its centre
        axes.plot.traces[-1]["x"] = np.r_[bins.start_ms, bins.stop_ms]


def draw_rate_curve(axes: Axes, curve: pd.DataFrame, name: object, colour: str, width: float = 1.8) -> None:
    """`rate_hz` ± `error_hz` at the bins' middles: a line in a band, or a point with a bar for one bin."""
    x, rate, error = (curve["start_ms"] + curve["stop_ms"]) / 2, curve["rate_hz"], curve["error_hz"]
    if len(curve) == 1:
        bar = {"array": error.fillna(0).to_numpy(), "color": colour, "thickness": 1.3}
        axes.points(x, rate, name, colour, error_y=bar)
        return
    if error.notna().all():
        axes.band(x, rate - error, rate + error, colour=colour)
    axes.line(x, rate, name, colour, width)


def rate_colours(values: np.ndarray, how: Normalisation) -> dict[str, Any]:
    """For `Axes.heatmap` of [..., unit, bin]. The top 1% saturate, so that a loud unit fades no other."""
    centre, values = NEUTRAL.get(how), averaged(values, MOST_ROWS, -2)
    distances = np.abs(values[np.isfinite(values)] - (centre or 0))
    reach = float((distances.any() and (np.quantile(distances, 0.99) or distances.max())) or 1)
    if centre is None:
        return {"title": SCALE_NAMES[how], "limits": (0, reach)}
    # A rate cannot fall by more than its baseline, so the blue half of the scale ends there.
    below = reach if how == "zscore" else min(reach, 1)
    stops = np.interp([stop for stop, _ in theme.DIVERGING], [0, 0.5, 1], [0, below / (below + reach), 1])
    scale = [[stop, colour] for stop, (_, colour) in zip(stops.tolist(), theme.DIVERGING, strict=True)]
    return {"title": SCALE_NAMES[how], "limits": (centre - below, centre + reach), "colorscale": scale}
