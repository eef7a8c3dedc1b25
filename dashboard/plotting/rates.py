"""What figures of firing rates share: the colours of a heatmap, and the words for a unit and a peak."""

from typing import Any

import numpy as np

from ...analysis.core.result import Result
from ...analysis.features.normalisation import NEUTRAL, SCALE_NAMES, Normalisation
from ...analysis.text import as_text
from ...analysis.wording.columns import named
from ...analysis.wording.numbers import rounded
from . import theme
from .axes import event_name
from .resolution import MOST_ROWS, averaged


def unit_name(unit: object) -> str:
    """A unit's name in a sentence: "Unit 7". An id such as "neuron_7" gets no prefix."""
    text = as_text(unit)
    return text if text.lower().startswith(("unit", "neuron", "cell", "lfp")) else f"Unit {text}"


def unit_hover(units: int) -> str:
    """Hover text for a heatmap of units × time. It names the unit unless rows are averaged."""
    unit = "%{y}<br>" if units <= MOST_ROWS else ""
    return unit + "%{x} ms: %{z}<extra></extra>"


def peak_text(result: Result[Any], rate_hz: float, time_ms: float, name: object) -> str:
    """Such as "peaks at 30 Hz, 210 ms after onset (choice left)", where `name` is the class."""
    when = f"{abs(time_ms):,g} ms {'before' if time_ms < 0 else 'after'} {event_name(result.request.align)}"
    which = f" ({named(result.request.label, name)})" if len(result.facts["classes"]) > 1 else ""
    return f"peaks at {rounded(rate_hz)} Hz, {when}{which}"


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
