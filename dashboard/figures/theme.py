"""One look for every figure. Colours are mid-tones that read on light and dark; CSS recolours the text."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from plotly.colors import sample_colorscale

from spikelens.analysis.features.filters import Value
from spikelens.analysis.requests.result import Result

# Okabe and Ito's colour-blind-safe palette, its blue lightened, and without its yellow and black.
PALETTE = ("#1F7FC4", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8E7CC3", "#999933")
ACCENT = PALETTE[0]
HIGHLIGHT = PALETTE[4]
NEUTRAL = "#8A93A3"
INK = "#1F2533"  # for marks on a map, whose colours are the same in light and dark
SEQUENTIAL = "Viridis"
SHARES = [[0, "#F4F4F2"], [0.4, "#9CC1E4"], [0.7, "#3570B4"], [1, "#143C78"]]  # numbers read well on it
DIVERGING = [[0, "#1B4F9C"], [0.25, "#74A5D4"], [0.5, "#F4F4F2"], [0.75, "#E38F6B"], [1, "#A61C2B"]]

FONT = {"family": "Inter, system-ui, sans-serif", "size": 12, "color": "#3B4354"}
AXIS = {
    "automargin": True,
    "gridcolor": "rgba(138,147,163,0.16)",
    "linecolor": "rgba(138,147,163,0.6)",
    "tickcolor": "rgba(138,147,163,0.6)",
    "showline": True,
    "ticks": "outside",
    "ticklen": 4,
    "zeroline": False,
}
LAYOUT: dict[str, Any] = {
    "font": FONT,
    "colorway": PALETTE,
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "margin": {"l": 56, "r": 16, "t": 28, "b": 44},
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": INK, "bordercolor": INK, "font": {**FONT, "color": "#FFFFFF"}},
    "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
}


def colours(names: Sequence[Value]) -> list[str]:
    """One colour a name: from the palette, or along a ramp for many, or for three or more numbers."""
    ordinal = len(names) > 2 and not any(isinstance(name, str) for name in names)
    if len(names) <= len(PALETTE) and not ordinal:
        return list(PALETTE[: len(names)])
    return list(_ramp(len(names)))


@cache
def _ramp(length: int) -> tuple[str, ...]:
    """Without the scale's ends, which vanish on a dark and on a light page."""
    return tuple(sample_colorscale(SEQUENTIAL, [0.25 + 0.58 * step / (length - 1) for step in range(length)]))


def class_colours(result: Result) -> list[str]:
    """A colour for each of the result's classes, the same on every page and whichever others are kept."""
    classes = result.facts["classes"]
    every = result.facts.get("all_classes", classes)
    by_class = dict(zip(every, colours(every), strict=True))
    return [by_class[name] for name in classes]


def faded(colour: str, opacity: float) -> str:
    channels = ",".join(map(str, bytes.fromhex(colour[1:]))) if colour[0] == "#" else colour[4:-1]
    return f"rgba({channels},{opacity})"
